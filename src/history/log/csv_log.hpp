#pragma once

#include "entry.hpp"
#include "pgconc/base/csv.hpp"

namespace pgconc::history {

/// The format "csvlog".
class CsvLog {
 public:
  explicit CsvLog(const EntrySink& sink) : sink_(sink) {}

  /// False if the line is not of this format.
  bool read(std::string_view line, bool is_finished = true);
  /// Whether a record goes on in the next line.
  bool is_open() const { return open_bytes_ > 0; }
  /// On a record that has not ended. Its first line says whose transaction has lost a statement.
  void give_up(Completeness ending);

 private:
  bool send(Completeness ending);

  const EntrySink& sink_;
  CsvParser record_{','};
  std::size_t open_bytes_ = 0;  ///< of a record that goes on in the next line
  std::string first_line_;      ///< of that record
  Entry entry_;
};

}  // namespace pgconc::history
