#include <filesystem>
#include <map>

#include "log_file.hpp"
#include "log_reader.hpp"

namespace pgconc::history {
namespace {

/// What the first lines of a file show.
struct FileStart {
  std::string path;
  std::optional<LogTime> time;
  std::uint64_t hash = 0;
};

FileStart read_opening(const std::string& path, const LogOptions& options) {
  FileStart opening{path};
  LogParser parser(options.line_prefix, [&](const Entry& entry) {
    if (!opening.time) opening.time = entry.time;
  });
  LogFile file(path);
  for (int lines = 0; lines < 1000 && !opening.time; ++lines) {
    const std::optional<std::string_view> line = file.next_line();
    if (!line) break;
    opening.hash = 31 * opening.hash + hash_of(*line);
    parser.read(*line);
  }
  parser.flush();
  return opening;
}

/// Oldest first, since a transaction may go on in the next file, and rotation numbers files
/// backwards. A pipe can be read only once, so with one the order stays as it was given.
Strings in_order(const LogOptions& options) {
  std::vector<FileStart> openings;
  std::set<std::string> paths_seen;
  std::map<std::uint64_t, std::string> by_hash;
  for (const std::string& path : options.paths) {
    std::error_code error;
    if (path == "-" || std::filesystem::is_other(path, error)) return options.paths;
    const FileStart opening = read_opening(path, options);
    if (!paths_seen.insert(std::filesystem::canonical(path, error)).second && !error)
      throw UsageError(path + " is given twice");
    if (const auto [first, is_new] = by_hash.emplace(opening.hash, path); opening.time && !is_new) {
      throw UsageError(path + " begins with the same lines as " + first->second +
                       ", so one log is given twice");
    }
    openings.push_back(opening);
  }
  sort_by(openings, [](const FileStart& each) { return each.time; });
  Strings paths;
  for (const FileStart& each : openings) paths.push_back(each.path);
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
