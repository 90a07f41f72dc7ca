#include "normalizer.hpp"

#include "pgconc/sql/harmless_text.hpp"

namespace pgconc::sql {
namespace {

using Lexed = Token::Kind;
using View = Normalizer::View;

/// False for an escape by number, which is left as it was typed.
bool decode_string(std::string_view typed, std::string& text) {
  text.clear();
  if (typed[0] == '$') {
    const std::size_t tag = typed.find('$', 1) + 1;
    text = typed.substr(tag, typed.size() - 2 * tag);
    return true;
  }
  const bool escapes = typed[0] != '\'';
  for (std::size_t at = escapes ? 2 : 1; at + 1 < typed.size(); ++at) {
    if (typed[at] == '\'') {
      ++at;
    } else if (escapes && typed[at] == '\\') {
      const char c = typed[++at];
      if (is_digit(c) || c == 'x' || c == 'u' || c == 'U') return false;
      if (const std::size_t named = std::string_view("bfnrt").find(c); named != std::string::npos) {
        text += "\b\f\n\r\t"[named];
        continue;
      }
    }
    text += typed[at];
  }
  return true;
}

/// After any other word, a string is a literal of the type that the word names.
bool takes_operand(const View& word) {
  return word.is_any({"and",      "or",        "select",  "like",      "ilike",    "then",
                      "else",     "when",      "between", "limit",     "offset",   "not",
                      "where",    "from",      "to",      "for",       "in",       "on",
                      "case",     "by",        "having",  "returning", "distinct", "first",
                      "next",     "escape",    "both",    "leading",   "trailing", "placing",
                      "variadic", "symmetric", "similar"});
}

/// Those for which `TYPE 'text'` and `'text'::TYPE` mean the same.
bool is_type(const View& word) {
  return word.is_any({"date",    "time",    "timestamp", "timestamptz", "interval", "uuid",
                      "json",    "jsonb",   "jsonpath",  "xml",         "text",     "varchar",
                      "citext",  "bytea",   "inet",      "cidr",        "macaddr",  "int",
                      "integer", "bigint",  "numeric",   "decimal",     "money",    "boolean",
                      "point",   "tsquery", "tsvector"});
}

}  // namespace

void Normalizer::read(const Lexeme* first, const Lexeme* last, const Parameters& parameters,
                      std::string& packed) {
  first_ = next_ = first;
  last_ = last;
  parameters_ = &parameters;
  packed_ = &packed;
  parts_.clear();
  lacks_parameter_ = false;
  depth_ = 0;
  ordering_depth_.reset();
  if (peek().is("declare")) {
    // A cursor stands for its query: its name changes, and it may outlive its transaction.
    while (next_ != last_ && !peek().is("for")) ++next_;
    next_ = last_ - next_ > 1 ? next_ + 1 : first;
  }
  if (!peek().is_any(
          {"select", "update", "insert", "delete", "with", "merge", "values", "call", "("})) {
    return read_utility();
  }
  while (next_ != last_) {
    if (!read_plain_part() && !read_value()) read_part();
  }
}

View Normalizer::peek(std::size_t ahead) const {
  if (ahead >= static_cast<std::size_t>(last_ - next_)) return {};
  const Lexed kind = *next_[ahead].kind;
  return {kind == Lexed::word          ? View::Kind::word
          : kind == Lexed::symbol      ? View::Kind::symbol
          : kind == Lexed::quoted_name ? View::Kind::quoted_name
                                       : View::Kind::constant,
          !touches_previous(ahead), next_[ahead].text};
}

View Normalizer::back(std::size_t distance) const {
  return distance <= parts_.size() ? parts_[parts_.size() - distance] : View();
}

bool Normalizer::touches_previous(std::size_t ahead) const {
  if (ahead >= static_cast<std::size_t>(last_ - next_)) return false;
  const Lexeme* const at = next_ + ahead;
  return at == first_ || at[-1].text.data() + at[-1].text.size() == at->text.data();
}

std::string_view Normalizer::take_text(std::size_t count) {
  const char* const start = next_->text.data();
  next_ += count;
  return {start, static_cast<std::size_t>(next_[-1].text.data() - start) + next_[-1].text.size()};
}

/// The server takes no parameters in these, so their literals are part of their form. The
/// exceptions are a savepoint's name, a notification's payload, an application's own setting, and
/// other text that SET LOCAL gives to a setting.
void Normalizer::read_utility() {
  while (next_ + 1 != last_) read_part();
  const View verb = parts_.empty() ? View() : parts_.front();
  const bool names_savepoint =
      verb.is_any({"savepoint", "release"}) ||
      (verb.is_any({"rollback", "abort"}) && back().is_any({"to", "savepoint"}));
  const bool sets = verb.is("set") && back().is_any({"=", "to"});
  const bool sets_own =
      sets && (back(3).is(".") || (back(2).is_name() && contains(back(2).text, '.')));
  const bool sets_text = sets && back(3).is("local") && next_->kind == Lexed::string &&
                         !is_servers_vocabulary(next_->text) && !back(2).is("search_path") &&
                         to_lower(back(2).text).find("transaction_") == std::string::npos;
  std::optional<InputValue> value;
  if (names_savepoint || (sets_own && peek().is_name() && !peek().is("default"))) {
    std::string_view name = take_text(1);
    decoded_ = take(name, "\"") ? name.substr(0, name.size() - 1) : to_lower(name);
    value = {InputValue::Kind::string, decoded_};
  } else if (sets_own || sets_text || (verb.is("notify") && back().is(","))) {
    value = take_value();
  }
  if (!value) return read_part();
  pack(*packed_, {InputValue::Kind::string, value->text});
  parts_.push_back({View::Kind::value, true});
}

/// Most parts are names and signs that need no second look.
bool Normalizer::read_plain_part() {
  const std::string_view text = next_->text;
  View::Kind kind = View::Kind::quoted_name;
  if (next_->kind == Lexed::word) {
    // IN, ARRAY, NULL, TRUE, FALSE and BY.
    const char first = static_cast<char>(text[0] | 0x20);
    if (text.size() <= 5 && (first == 'i' || first == 'a' || first == 'n' || first == 't' ||
                             first == 'f' || first == 'b')) {
      return false;
    }
    kind = View::Kind::word;
  } else if (next_->kind == Lexed::symbol) {
    const bool qualifies = text[0] == '.' && next_ + 1 != last_ && next_[1].kind != Lexed::number;
    if (text[0] != ',' && text[0] != '=' && !qualifies) return false;
    kind = View::Kind::symbol;
  } else if (next_->kind != Lexed::quoted_name) {
    return false;
  }
  View& part = parts_.emplace_back();
  part.kind = kind;
  part.is_spaced = !touches_previous(0);
  part.text = text;
  ++next_;
  return true;
}

void Normalizer::read_part() {
  const View part = parts_.emplace_back(peek());
  ++next_;
  if (part.kind == View::Kind::symbol) {
    if (part.text[0] == '(') ++depth_;
    if (part.text[0] == ')' && depth_-- == ordering_depth_) ordering_depth_.reset();
  } else if (part.is("by")) {
    ordering_depth_ = depth_;
  }
}

bool Normalizer::read_value() {
  const View part = peek();
  if (part.is("in")) return read_list(View::Kind::in_list, "(", ")");
  if (part.is("array")) return read_list(View::Kind::array, "[", "]");
  const Lexed kind = *next_->kind;
  bool is_typed = false;
  if (kind == Lexed::word) {
    if (!part.is_any({"null", "true", "false"}) || back().is_any({"is", "not", ".", "as"}))
      return false;
  } else if (kind == Lexed::symbol) {
    if ((part.text != "-" && part.text != ".") || !expects_operand()) return false;
  } else if (kind == Lexed::number) {
    if (is_structural_number() || back().is(".")) return false;
  } else if (kind == Lexed::string && !expects_operand()) {
    respell_type();
    is_typed = (is_type(back()) || back().is("bpchar")) &&
               !peek(1).is_any({"year", "month", "day", "hour", "minute", "second"}) &&
               !back(2).is(".");
    if (!is_typed) return false;
  } else if (kind == Lexed::string && (back().is("&") && !part.is_spaced && back(2).is("u"))) {
    return false;
  }
  const std::optional<InputValue> value = take_value();
  if (!value) return false;
  pack(*packed_, *value);
  if (is_typed) {
    parts_.back().kind = View::Kind::value;
  } else {
    parts_.push_back({View::Kind::value, part.is_spaced});
  }
  return true;
}

/// Gives the type of the literal that comes next a name of one word.
void Normalizer::respell_type() {
  if (back().is("n") && touches_previous(0)) parts_.back().text = "bpchar";
  if (!back().is("zone") || !back(4).is("timestamp")) return;
  const bool has_zone = back(3).is("with");
  parts_.resize(parts_.size() - 3);
  if (has_zone) parts_.back().text = "timestamptz";
}

bool Normalizer::expects_operand() const {
  const View before = back();
  if (before.kind == View::Kind::symbol) return !before.is_any({")", "]"});
  return takes_operand(before) || (before.is("zone") && back(3).is("at"));
}

/// A column's position, or the length or precision of a type.
bool Normalizer::is_structural_number() const {
  if (ordering_depth_ == depth_ && back().is_any({"by", ","})) return true;
  std::size_t distance = 1;
  while (back(distance).is(",") && back(distance + 1).kind == View::Kind::constant) distance += 2;
  if (!back(distance).is("(")) return false;
  return back(distance + 2).is("::") ||
         back(distance + 1)
             .is_any({"varchar", "char", "character", "varying", "numeric", "decimal", "timestamp",
                      "timestamptz", "time", "bit", "float", "on", "current_timestamp",
                      "localtimestamp", "vector"});
}

bool Normalizer::read_list(View::Kind kind, std::string_view open, std::string_view close) {
  if (!peek(1).is(open)) return false;
  const Lexeme* const start = next_;
  next_ += 2;
  list_ = "{";
  std::optional<InputValue> value;
  std::string_view cast;
  bool all_numbers = true;
  for (std::size_t count = 1; (value = take_value()); ++count) {
    const std::string_view own_cast = take_cast();
    if (count > 1 && own_cast != cast) break;
    cast = own_cast;
    all_numbers = all_numbers && value->kind == InputValue::Kind::number;
    append_element(list_, *value);
    const bool ends = peek().is(close);
    if (!ends && !peek().is(",")) break;
    ++next_;
    list_ += ends ? '}' : ',';
    if (!ends) continue;
    const InputValue list{all_numbers ? InputValue::Kind::number_list : InputValue::Kind::list,
                          list_};
    pack(*packed_, count == 1 ? *value : list);
    parts_.push_back({kind, true, cast});
    return true;
  }
  next_ = start;
  return false;
}

std::string_view Normalizer::take_cast() {
  if (!peek().is("::")) return {};
  std::size_t count = 1;
  while (peek(count).is_name() || peek(count).is(".")) ++count;
  return take_text(count);
}

/// The value may point into `decoded_`.
std::optional<InputValue> Normalizer::take_value() {
  if (next_ == last_) return std::nullopt;
  if (next_->kind == Lexed::string) return take_string();
  if (next_->kind == Lexed::parameter) {
    const auto index = static_cast<std::size_t>(to_integer(take_text(1).substr(1)).value_or(0) - 1);
    lacks_parameter_ = lacks_parameter_ || index >= parameters_->size();
    if (index >= parameters_->size() || !(*parameters_)[index]) return InputValue();
    return InputValue{InputValue::Kind::parameter, *(*parameters_)[index]};
  }
  const View word = peek();
  if (word.kind != View::Kind::word) return take_number();
  if (!word.is_any({"null", "true", "false"})) return std::nullopt;
  ++next_;
  if (word.is("null")) return InputValue();
  return InputValue{InputValue::Kind::boolean, word.is("true") ? "true" : "false"};
}

std::optional<InputValue> Normalizer::take_string() {
  // Two strings in a row are one.
  const bool is_continued = next_ + 1 != last_ && next_[1].kind == Lexed::string;
  if (is_continued || !decode_string(next_->text, decoded_)) return std::nullopt;
  ++next_;
  return InputValue{InputValue::Kind::string, decoded_};
}

/// The lexer gives a sign, a point and an exponent as tokens of their own.
std::optional<InputValue> Normalizer::take_number() {
  std::size_t count = peek().is("-") ? 1 : 0;
  const auto sees = [&](Lexed kind) {
    return count == 0 ? next_->kind == kind : touches_previous(count) && next_[count].kind == kind;
  };
  const auto skip = [&](bool matches) { return matches && ++count > 0; };
  bool has_digits = skip(sees(Lexed::number));
  if (skip(sees(Lexed::symbol) && peek(count).is("."))) has_digits |= skip(sees(Lexed::number));
  if (!has_digits) return std::nullopt;
  if (sees(Lexed::word)) {
    std::string_view exponent = peek(count++).text;
    // Anything else is a number in another base, or with underscores.
    if (!take(exponent, "e") && !take(exponent, "E")) return std::nullopt;
    if (exponent.empty() ? !(skip(sees(Lexed::symbol)) && skip(sees(Lexed::number)))
                         : !to_integer(exponent)) {
      return std::nullopt;
    }
  }
  return InputValue{InputValue::Kind::number, take_text(count)};
}

}  // namespace pgconc::sql
