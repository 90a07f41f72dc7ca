#pragma once

#include "entry.hpp"

namespace pgconc::history {

/// The format "jsonlog".
class JsonLog {
 public:
  explicit JsonLog(const EntrySink& sink) : sink_(sink) {}

  /// False if the line is not of this format.
  bool read(std::string_view line, bool is_finished = true);

 private:
  const EntrySink& sink_;
  std::string line_;  ///< the parser decodes strings in place
  Entry entry_;
};

}  // namespace pgconc::history
