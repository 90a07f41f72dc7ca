
#include <fmt/core.h>

#include <algorithm>

#include "config.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::cli {
namespace {

constexpr int most_key_parts = 8;

/// The position of the last quote of the string that starts at `at`.
std::size_t end_of_string(std::string_view toml, std::size_t at) {
  const char quote = toml[at];
  const bool is_long = toml.substr(at, 3) == std::string(3, quote);
  const std::string closing(is_long ? 3 : 1, quote);
  for (at += closing.size(); at < toml.size(); ++at) {
    if (quote == '"' && toml[at] == '\\') {
      ++at;
    } else if (starts_with(toml.substr(at), closing)) {
      // A long string may end in quotes of its own.
      return is_long ? std::min(toml.find_first_not_of(quote, at), toml.size()) - 1 : at;
    }
  }
  return toml.size();
}

}  // namespace

void refuse_deep_keys(std::string_view toml, const std::string& file_name) {
  int parts = 1;
  for (std::size_t at = 0; at < toml.size(); ++at) {
    const char next = toml[at];
    if (next == '"' || next == '\'') {
      at = end_of_string(toml, at);
    } else if (next == '#') {
      at = std::min(toml.find('\n', at), toml.size()) - 1;
    } else if (contains(std::string_view("=,\n"), next)) {
      parts = 1;
    } else if (next == '.' && ++parts > most_key_parts) {
      throw UsageError(fmt::format("{}:{}: a key may have at most {} dotted parts", file_name,
                                   std::count(toml.begin(), toml.begin() + at, '\n') + 1,
                                   most_key_parts));
    }
  }
}

}  // namespace pgconc::cli
