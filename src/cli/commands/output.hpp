#pragma once

#include <functional>

#include "commands.hpp"
#include "pgconc/report/report.hpp"

namespace pgconc::cli {

/// Where `--format` and `-o` send a report.
class Output {
 public:
  using Render = std::function<std::string(report::Format, const report::Terminal&)>;

  /// Proves that every file could be written, and that none is among `inputs` or those that the
  /// options name, except to refresh the file of --accept. Throws `UsageError`.
  explicit Output(const Request& request, Strings inputs = {});
  /// Of the formats that only some results have, those that the command can write. Throws
  /// `UsageError` if another is asked for.
  void allow_only(const std::vector<report::Format>& formats) const;

  /// For a command whose standard output is taken.
  void print_on_standard_error() { is_aside_ = true; }

  /// Tries every destination whatever happens to the others, and prints why one failed.
  Exit write(const Render& render, bool holds_values = false) const;
  Exit write(const results::Results& results) const;

  /// Standard output alone.
  void print(const Render& render) const;

  /// Whether standard output is for people to read.
  bool prints_text() const { return format_ == report::Format::table; }

  Strings paths(report::Format format) const;

 private:
  /// For a file. Details have more columns than a summary.
  report::Terminal plain() const { return {false, details_ ? 100U : 80U, details_}; }

  report::Format format_;
  bool details_;
  bool is_aside_ = false;
  std::vector<std::pair<std::string, report::Format>> files_;
};

/// The file that holds the last run, in the user's state directory. Throws `RunError` if there is
/// no such directory to name.
std::string last_run_path();

/// Assessed, also if the file was saved midway. Throws `UsageError`.
results::Results read_results(const std::string& path);

}  // namespace pgconc::cli
