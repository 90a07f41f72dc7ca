#include "harmless_text.hpp"

#include "../log/entry.hpp"

namespace pgconc::import {
namespace {

constexpr std::ptrdiff_t most_digits = 6;

bool is_servers_word(const std::string& word) {
  static const Strings words = split(
      "t f true false on off null "
      "microsecond millisecond second sec minute min hour day week month mon quarter year decade "
      "century ago ms s m h d epoch dow isodow doy now today infinity utc z "
      "yyyy yy iyyy iw ww q mm dd dy hh mi ss us am pm tz of fm yyyymm yyyymmdd "
      "hex base escape utf md sha g i gi simple english",
      ' ');
  return contains(words, word) ||
         (ends_with(word, "s") && contains(words, word.substr(0, word.size() - 1)));
}

template <typename Predicate>
bool is_made_of(std::string_view text, std::size_t longest, Predicate belongs) {
  return text.size() <= longest && std::all_of(text.begin(), text.end(), belongs);
}

}  // namespace

bool is_small_number(std::string_view text) {
  return std::count_if(text.begin(), text.end(), is_digit) <= most_digits;
}

bool is_servers_vocabulary(std::string_view text) {
  if (!is_made_of(text, 40, is_ascii) || !is_small_number(text)) return false;
  // Digits in quotes, with no unit, may be a PIN.
  if (std::none_of(text.begin(), text.end(), is_letter))
    return text.size() <= 8 && std::count_if(text.begin(), text.end(), is_digit) <= 2;
  while (!text.empty()) {
    const std::string word = to_lower(take_while(text, is_letter));
    if (!word.empty() && !is_servers_word(word)) return false;
    take_while(text, [](char c) { return !is_letter(c); });
  }
  return true;
}

bool looks_like_name(std::string_view text) {
  return is_made_of(text, 130, [](char c) {
    return is_letter(c) || is_digit(c) || !is_ascii(c) || contains(std::string_view("_.\""), c);
  });
}

bool looks_like_field(std::string_view text) {
  return is_made_of(text, 24, [](char c) { return is_letter(c) || c == '_'; });
}

}  // namespace pgconc::import
