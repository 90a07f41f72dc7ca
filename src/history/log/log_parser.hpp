#pragma once

#include "csv_log.hpp"
#include "json_log.hpp"
#include "stderr_log.hpp"

namespace pgconc::history {

/// Turns lines into entries. Each line shows its own format, so logs may be joined in a pipe, and
/// other programs' output may come between.
class LogParser {
 public:
  /// Throws `UsageError` for a prefix that cannot serve.
  LogParser(const std::optional<std::string>& line_prefix, EntrySink sink)
      : sink_(std::move(sink)),
        stderr_(line_prefix ? std::vector{LinePrefix(*line_prefix)} : LinePrefix::usual(), sink_) {}

  void read(std::string_view line) {
    if (!csv_.read(line) && !json_.read(line)) stderr_.read(line);
  }
  /// Reads the last line of a file, if that has no line ending. Call it for every file.
  void end_file(std::string_view unfinished_line = {}) {
    const bool in_line = !unfinished_line.empty() && !csv_.read(unfinished_line, false) &&
                         !json_.read(unfinished_line, false);
    if (in_line) stderr_.read(unfinished_line);
    csv_.give_up(Completeness::unfinished);
    stderr_.end_file(in_line);
  }
  /// Sends on the entries that wait for more lines.
  void flush() { stderr_.flush(); }

  const std::string& unknown_prefix() const { return stderr_.unknown_prefix(); }
  bool has_further_lines() const { return stderr_.has_further_lines(); }

 private:
  EntrySink sink_;
  StderrLog stderr_;
  CsvLog csv_{sink_};
  JsonLog json_{sink_};
};

}  // namespace pgconc::history
