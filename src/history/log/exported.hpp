#pragma once

#include "pgconc/base/csv.hpp"
#include "wrapper.hpp"

namespace pgconc::history {

/// The lines in the records of a log service. Some services give the newest first, and some promise
/// no order, so records wait here to be sorted.
class Exported {
 public:
  using LineSink = std::function<void(const Unwrapped&)>;

  explicit Exported(LineSink sink) : sink_(std::move(sink)) {}

  /// `time` is a date and a time, or milliseconds since 1970. Throws `UsageError` if the newest
  /// come first, and do not fit into memory.
  void add(std::string lines, std::string_view time, std::string_view process = {});
  /// For a source that keeps the order.
  void send(const Unwrapped& line) const { sink_(line); }
  void flush();

 private:
  struct Record {
    std::int64_t microseconds = 0;
    std::string lines;
    std::string process;
  };

  bool is_newest_first() const;
  void send_lines(const Record& record) const;

  LineSink sink_;
  std::vector<Record> records_;
  std::size_t bytes_ = 0;
};

/// With the tab that the server writes after each line break, where a service has dropped it.
std::string indented(std::string_view message);

/// A table of messages, as the consoles of CloudWatch and Cloud SQL download it.
class ExportedTable {
 public:
  explicit ExportedTable(Exported& exported) : exported_(exported) {}

  /// Takes a file's first line for its header, if it is one.
  bool begin(std::string_view line);
  /// False if no table has begun.
  bool read(std::string_view line);
  void end() { text_column_.reset(); }

 private:
  Exported& exported_;
  CsvParser record_{','};
  std::size_t open_bytes_ = 0;
  std::optional<std::size_t> text_column_;
  std::optional<std::size_t> time_column_;
  bool needs_tabs_ = false;
};

}  // namespace pgconc::history
