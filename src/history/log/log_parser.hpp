#pragma once

#include "csv_log.hpp"
#include "json_log.hpp"
#include "stderr_log.hpp"

namespace pgconc::history {

/// Turns lines into entries. Each line shows its own format, so logs may be joined in a pipe, and
/// other programs' output may come between. Throws `UsageError`.
class LogParser {
 public:
  LogParser(const std::optional<std::string>& line_prefix, EntrySink sink)
      : sink_(std::move(sink)), stderr_(Prefixes(line_prefix), sink_) {}

  void read(std::string_view line) { read_line(line, true); }
  /// Reads the last line of a file, if that has no line ending. Call it for every file.
  void end_file(std::string_view unfinished_line = {});
  /// Sends on the entries that wait for more lines.
  void flush();

  const std::string& unknown_prefix() const { return stderr_.unknown_prefix(); }
  bool has_further_lines() const { return stderr_.has_further_lines(); }

 private:
  /// These return whether the line went to `stderr_`.
  bool read_line(std::string_view line, bool is_finished);
  bool read_unwrapped(Unwrapped unwrapped, std::string_view line, JsonLog& json, bool is_finished);

  EntrySink sink_;
  StderrLog stderr_;
  CsvLog csv_{sink_};
  std::string csv_writer_;  ///< whose wrapper the further lines of an open record have
  Exported exported_{
      [this](const Unwrapped& line) { read_unwrapped(line, line.text, exported_json_, true); }};
  JsonLog json_{sink_, &exported_};
  JsonLog exported_json_{sink_};
  JsonSplitter document_;
  ExportedTable table_{exported_};
  std::string partial_;
  bool is_at_start_ = true;
  bool is_plain_ = false;  ///< this file has had a line of the server's outside any record
};

}  // namespace pgconc::history
