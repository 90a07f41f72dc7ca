#include <filesystem>

#include "log_file.hpp"
#include "log_reader.hpp"

namespace pgconc::history {
namespace {

std::optional<LogTime> first_time(const std::string& path, const LogOptions& options) {
  std::optional<LogTime> time;
  LogParser parser(options.line_prefix,
                   [&](const Entry& entry) { time = time ? time : entry.time; });
  LogFile file(path);
  for (int lines = 0; lines < 1000 && !time; ++lines) {
    const std::optional<std::string_view> line = file.next_line();
    if (!line) break;
    parser.read(*line);
  }
  parser.flush();
  return time;
}

/// Oldest first, since a transaction may go on in the next file, and rotation numbers files
/// backwards. A pipe can be read only once, so with one the order stays as it was given.
Strings in_order(const LogOptions& options) {
  std::vector<std::pair<LogTime, std::string>> timed;
  for (const std::string& path : options.paths) {
    std::error_code error;
    if (path == "-" || std::filesystem::is_other(path, error)) return options.paths;
    for (const auto& earlier : timed) {
      if (std::filesystem::equivalent(path, earlier.second, error))
        throw UsageError(path + " is given twice");
    }
    timed.emplace_back(first_time(path, options).value_or(0), path);
  }
  std::stable_sort(timed.begin(), timed.end(),
                   [](const auto& one, const auto& other) { return one.first < other.first; });
  Strings paths;
  for (const auto& each : timed) paths.push_back(each.second);
  return paths;
}

}  // namespace

LogSigns read_logs(const LogOptions& options, const EventSink& sink) {
  constexpr std::int64_t progress_step = 10'000'000;
  LogReader reader(options, sink);
  std::int64_t bytes = 0;
  Strings truncated;
  for (const std::string& path : in_order(options)) {
    LogFile file(path);
    std::int64_t reported = 0;
    while (const std::optional<std::string_view> line = file.next_line()) {
      file.ended_in_line() ? reader.end_file(*line) : reader.read(*line);
      if (file.bytes() - reported > progress_step)
        options.progress(bytes + (reported = file.bytes()));
    }
    if (!file.ended_in_line()) reader.end_file();
    bytes += file.bytes();
    if (file.is_truncated()) truncated.push_back(file.name());
  }
  LogSigns signs = reader.finish();
  signs.bytes = bytes;
  signs.truncated_files = truncated;
  return signs;
}

}  // namespace pgconc::history
