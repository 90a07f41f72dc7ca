#pragma once

#include "entry.hpp"
#include "pgconc/base/csv.hpp"

namespace pgconc::import {

/// The format "csvlog".
class CsvLog {
 public:
  explicit CsvLog(const EntrySink& sink) : sink_(sink) {}

  /// False if the line is not of this format.
  bool read(std::string_view line);

 private:
  bool send();

  const EntrySink& sink_;
  CsvParser record_{','};
  std::size_t open_bytes_ = 0;  ///< of a record that goes on in the next line
  Entry entry_;
};

}  // namespace pgconc::import
