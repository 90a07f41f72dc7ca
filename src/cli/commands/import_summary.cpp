#include "import_summary.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "pgconc/report/printable.hpp"

namespace pgconc::cli {
namespace {

using Shares = std::vector<import::Benchmark::Share>;

/// The rest of the lines are indented as far as `head` is long.
std::string hanging(std::string head, const std::string& text, std::size_t width) {
  std::string lines;
  for (const std::string& line :
       report::wrap(text, std::max(width, head.size() + 30) - head.size())) {
    lines += head + line + "\n";
    head.assign(head.size(), ' ');
  }
  return lines;
}

std::int64_t total_of(const Shares& shares) {
  std::int64_t total = 0;
  for (const import::Benchmark::Share& share : shares) total += share.transactions;
  return total;
}

/// Only none is 0%, and only all is 100%.
std::string share_text(std::int64_t part, std::int64_t whole) {
  const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  if (part == whole) return "100%";
  return percent < 0.1 ? "<0.1%" : fmt::format("{:.1f}%", std::min(percent, 99.9));
}

/// The rate has three significant digits, so one with a comma is whole.
std::string rate_text(std::optional<double> rate) {
  if (!rate) return "unknown rate (the log's timestamps do not give one)";
  return (*rate < 1000 ? fmt::format("{}", *rate) : with_commas(*rate)) + " transactions a second";
}

std::string share_table(const char* title, const Shares& shares, std::int64_t whole,
                        std::size_t width) {
  if (shares.empty()) return {};
  std::string table = fmt::format("\n{:>6}  {:>12}  {}\n", "share", "transactions", title);
  for (const auto& [name, count] : shares) {
    table += hanging(fmt::format("{:>6}  {:>12}  ", share_text(count, whole),
                                 with_commas(static_cast<double>(count))),
                     name, width);
  }
  return table;
}

std::string bullet_list(const char* title, const Strings& sentences, std::size_t width) {
  std::string list = sentences.empty() ? "" : fmt::format("\n{}\n", title);
  for (const std::string& sentence : sentences) list += hanging("- ", sentence, width);
  return list;
}

}  // namespace

std::string import_summary(const import::Benchmark& benchmark, const std::string& folder,
                           const std::string& data, std::size_t width) {
  const std::int64_t covered = total_of(benchmark.scripts);
  const std::int64_t all = covered + total_of(benchmark.left_out);
  std::string text = hanging(
      "Log      ",
      fmt::format("{} in {} MB{}", counted(benchmark.statements, "statement"),
                  with_commas(static_cast<double>(benchmark.bytes) / 1e6, 1),
                  benchmark.rate ? ", over " + with_commas(benchmark.seconds, 1) + " s" : ""),
      width);
  text += hanging("Load     ",
                  fmt::format("{}, from up to {} at once", rate_text(benchmark.rate),
                              counted(benchmark.clients, "session")),
                  width);
  text +=
      hanging("Covered  ",
              fmt::format("{} of {}, by {}", share_text(covered, all), counted(all, "transaction"),
                          counted(static_cast<std::int64_t>(benchmark.scripts.size()), "script")),
              width);
  Strings ignored;
  if (benchmark.retries > 0)
    ignored.push_back(counted(benchmark.retries, "try", "tries") +
                      " that ended in a conflict or were retried");
  if (benchmark.chatter > 0)
    ignored.push_back(counted(benchmark.chatter, "statement") + " sent by drivers and poolers");
  if (!ignored.empty()) text += hanging("Ignored  ", join(ignored, ", and "), width);
  const import::Benchmark::Inferences& inferred = benchmark.inferences;
  text +=
      hanging("Inferred ",
              fmt::format("{} of several transactions, {} from a read to a write, and {}",
                          counted(inferred.joins, "script"), counted(inferred.flows, "data flow"),
                          counted(inferred.guards, "guard")),
              width);
  if (!benchmark.rehearsal.empty()) text += hanging("Start    ", benchmark.rehearsal, width);
  text += share_table("script", benchmark.scripts, all, width);
  text += share_table("not covered, because they", benchmark.left_out, all, width);
  if (!benchmark.untested.empty()) {
    text += "\n" +
            hanging("",
                    fmt::format(
                        "{} lists {} with no script. pgconc explore reports each as untested until "
                        "you delete its line.",
                        (std::filesystem::path(folder) / import::left_out_name).string(),
                        counted(static_cast<std::int64_t>(benchmark.untested.size()), "operation")),
                    width);
  }
  text += bullet_list("Keys", benchmark.keys, width);
  Strings warnings = {
      "The CSV files hold real data from the log. Only you can read them; take care when you share "
      "them.",
      "A log shows the application's SQL, and not its logic. Check the lines marked \"inferred\" "
      "in the scripts."};
  warnings.insert(warnings.end(), benchmark.warnings.begin(), benchmark.warnings.end());
  text += bullet_list("Warnings", warnings, width);
  const std::string config = shell_quoted(std::filesystem::path(folder) / import::config_name);
  return text + report::printable(fmt::format(
                    "\nNext, find the lowest level that each script needs, and each level's cost:\n"
                    "  pgconc explore --config {0}{1}\n"
                    "  pgconc --config {0}{1}\n",
                    config, data));
}

}  // namespace pgconc::cli
