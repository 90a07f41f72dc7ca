#include <fmt/core.h>

#include <filesystem>

#include "pgconc/base/files.hpp"
#include "pgconc/base/scan.hpp"
#include "pgconc/import/import.hpp"

namespace pgconc::import {

File left_out_file(const std::vector<OmittedOperation>& untested) {
  std::string text =
      "# What the application did that no script does: a name, the number of transactions in the\n"
      "# log, and why they were left out. pgconc explore lists each line as untested, and exits\n"
      "# with 1. Delete a line if it does not matter, or if you wrote a script for it.\n";
  std::size_t width = 0;
  for (const OmittedOperation& each : untested) width = std::max(width, character_count(each.name));
  for (const OmittedOperation& each : untested)
    text += fmt::format("{:<{}}  {:>6}  {}\n", each.name, width, each.transactions, each.reason);
  return {left_out_name, text};
}

std::vector<OmittedOperation> read_left_out(const std::string& folder) {
  const std::string path = std::filesystem::path(folder) / left_out_name;
  if (std::error_code error; !std::filesystem::exists(path, error) && !error) return {};
  std::vector<OmittedOperation> untested;
  int number = 0;
  for (const std::string& line : split(read_text_file(path, 1U << 22U), '\n')) {
    ++number;
    std::string_view rest = trim(line);
    if (rest.empty() || rest[0] == '#') continue;
    const std::string name(take_while(rest, [](char c) { return c != ' ' && c != '\t'; }));
    rest = trim(rest);
    const std::optional<std::int64_t> count = to_integer(take_while(rest, is_digit));
    if (!count || *count > 1'000'000'000'000 || rest.empty()) {
      throw UsageError(fmt::format(
          "{}:{}: expected a name, a number of transactions and a reason. A comment begins with #",
          path, number));
    }
    untested.push_back({name, *count, std::string(trim(rest))});
  }
  return untested;
}

}  // namespace pgconc::import
