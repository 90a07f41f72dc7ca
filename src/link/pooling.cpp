#include "pgconc/link/pooling.hpp"

#include "pgconc/base/text.hpp"

namespace pgconc::link {
namespace {

/// In lower case, with one space around each word and each ';', and a ';' in front.
std::string words_of(std::string_view sql) {
  std::string spaced = "; ";
  for (const char c : to_lower(sql)) {
    const bool in_word = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
    spaced += in_word ? std::string(1, c) : c == ';' ? " ; " : " ";
  }
  spaced.erase(spaced.find_last_not_of("; ") + 1);
  return one_line(spaced) + " ";
}

bool has_any(const std::string& words, std::initializer_list<std::string_view> phrases) {
  return std::any_of(phrases.begin(), phrases.end(), [&](std::string_view phrase) {
    return words.find(phrase) != std::string::npos;
  });
}

}  // namespace

bool may_outlast_transaction(std::string_view sql) {
  std::string words = words_of(sql);
  for (const char* local : {"; set local ", "; set transaction ", "; set constraints "}) {
    words = replace_all(words, local, " ");
  }
  const bool temporary = has_any(words, {"; create temp ", "; create temporary "}) &&
                         !has_any(words, {" on commit drop "});
  return temporary || (has_any(words, {" set_config "}) && has_any(words, {" false "})) ||
         has_any(words, {"; set ", "; reset ", "; prepare ", "; listen ", " pg_advisory_lock",
                         " pg_try_advisory_lock"});
}

bool may_span_transactions(std::string_view sql) {
  const std::string words = words_of(sql);
  const std::string before_last = words.substr(0, words.rfind(';'));
  return has_any(before_last, {" commit ", " end ", " rollback ", " abort "}) ||
         has_any(words, {" and chain "});
}

}  // namespace pgconc::link
