#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/db/session.hpp"
#include "pgconc/history/logs.hpp"

/// From what sessions sent to scripts that make the same load:
///
///   a history's transactions -> a `LoggedMix` of shapes -> a `Benchmark` -> a folder
namespace pgconc::import {

using history::check_line_prefix;
using history::LogOptions;
using history::parse_time;

struct LoggedMix;

/// Its memory does not grow with the logs. Throws `UsageError`, which names the setting or the
/// option to change, if they hold nothing to import.
std::shared_ptr<const LoggedMix> read_logs(const LogOptions& options);

struct Rehearsal;

/// Replays the log's first writes on `copy`, a private copy of the data from before the log, to
/// learn what they found. `has_end` if the result will be compared with data from after the log.
/// Throws `RunError` or `Interrupted`.
std::shared_ptr<const Rehearsal> rehearse(const LoggedMix& mix, db::Session& copy, bool has_end);

struct File {
  std::string name;
  std::string text;
};

/// An operation of the application that is in no script.
struct OmittedOperation {
  std::string name;
  std::int64_t transactions = 0;  ///< 0 if the log does not show them
  std::string reason;             ///< completes "Such transactions ..."
};

struct Benchmark {
  /// A script and its weight, or a reason and the transactions that it leaves out.
  struct Share {
    std::string name;
    std::int64_t transactions = 0;
  };

  /// Each has a comment in its script.
  struct Inferences {
    std::int64_t joins = 0;  ///< scripts of several transactions
    std::int64_t flows = 0;
    std::int64_t guards = 0;
  };

  std::vector<File> files;
  std::vector<Share> scripts;   ///< the most frequent first
  std::vector<Share> left_out;  ///< likewise
  std::vector<OmittedOperation> untested;
  std::int64_t bytes = 0;
  std::int64_t statements = 0;
  std::int64_t retries = 0;  ///< failed tries, which are in no share
  std::int64_t chatter = 0;  ///< statements of drivers and pools, which are in no share
  double seconds = 0;
  std::optional<double> rate;  ///< of the scripts' transactions, if the log has times
  std::int64_t clients = 1;
  Inferences inferences;
  std::string rehearsal;  ///< how well it matched the log; empty if there was none
  Strings keys;           ///< what was done about unique keys and ids, in sentences
  Strings warnings;       ///< likewise, what the user may have to act on
};

inline constexpr const char* config_name = "pgconc.toml";
inline constexpr const char* left_out_name = "left-out.txt";

/// `database` may be null, and is only read. Throws `RunError`, `UsageError` or `Interrupted`.
Benchmark make_benchmark(const LoggedMix& mix, const std::string& name, db::Session* database,
                         const Rehearsal* rehearsal = nullptr);

/// Has the config give `path` to that option, so that later commands need not.
void name_dump(Benchmark& benchmark, const std::string& option, const std::string& path);

/// Throws `UsageError` unless the folder is new, empty, or an earlier import's with no edits.
void check_folder(const std::string& folder);

/// For the owner's eyes alone. Whatever happens, the folder has all of the earlier import or all of
/// this one. Returns whether it replaced an earlier one. Throws `UsageError` or `RunError`.
bool write_folder(const std::string& folder, const std::vector<File>& files);

/// Call it before reading a folder, in case an import was killed while it moved its files into
/// place. Throws `UsageError` or `RunError`.
void finish_folder(const std::string& folder);

/// Whether an import wrote this script, even if it has since been edited or moved.
bool is_imported(const std::string& path, std::string_view text);

File left_out_file(const std::vector<OmittedOperation>& untested);
/// As the user may have edited it. Empty if the folder has no such file. Throws `UsageError`.
std::vector<OmittedOperation> read_left_out(const std::string& folder);

}  // namespace pgconc::import
