#pragma once

#include "csv_log.hpp"
#include "json_log.hpp"
#include "stderr_log.hpp"

namespace pgconc::import {

/// Turns lines into entries. Each line shows its own format, so logs may be joined in a pipe, and
/// other programs' output may come between.
class LogParser {
 public:
  /// Throws `UsageError` for a prefix that cannot serve.
  LogParser(const std::optional<std::string>& line_prefix, EntrySink sink)
      : sink_(std::move(sink)),
        stderr_(line_prefix ? std::vector{LinePrefix(*line_prefix)} : LinePrefix::usual(), sink_) {}

  /// False for a line that is not the server's.
  bool read(std::string_view line) {
    return csv_.read(line) || json_.read(line) || stderr_.read(line);
  }
  /// Sends on the entries that wait for more lines, but for the `kept` latest.
  void flush(std::size_t kept = 0) { stderr_.flush(kept); }

  const std::string& unknown_prefix() const { return stderr_.unknown_prefix(); }

 private:
  EntrySink sink_;
  StderrLog stderr_;
  CsvLog csv_{sink_};
  JsonLog json_{sink_};
};

}  // namespace pgconc::import
