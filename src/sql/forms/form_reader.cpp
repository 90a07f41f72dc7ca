#include "pgconc/sql/form_reader.hpp"

#include "normalizer.hpp"

namespace pgconc::sql {
namespace {

constexpr std::size_t most_form_bytes = std::size_t{8} << 20U;
constexpr std::size_t most_parts = 20'000;
constexpr std::size_t most_conditions = 20;

SharedForm too_long_form() {
  Form form({{FormPart::Kind::word, false, "select"}}, 0);
  form.kind = Form::Kind::unsupported;
  form.obstacle = Obstacle::too_long;
  return std::make_shared<Form>(std::move(form));
}

/// `word` points into a statement, and is not its first.
bool begins_line(std::string_view word) {
  const char* before = word.data() - 1;
  while (*before == ' ' || *before == '\t') --before;
  return *before == '\n';
}

const char* end_of(std::string_view text) {
  return text.data() + text.size();
}

std::string_view comments_between(const char* start, const char* end) {
  const std::string_view gap(start, end - start);
  return gap.find("/*") == std::string_view::npos ? std::string_view() : gap;
}

}  // namespace

bool is_utf8_text(std::string_view text) {
  // Most text is ASCII, which this loop finds many times faster than a decoder.
  unsigned char unusual = 0;
  for (const char c : text) unusual |= static_cast<unsigned char>(c | (c - 1));
  if (unusual < 0x80) return true;
  return !contains(text, '\0') && valid_utf8_prefix(text) == text.size();
}

FormReader::FormReader() : normalizer_(std::make_unique<Normalizer>()) {}
FormReader::~FormReader() = default;

std::optional<Obstacle> FormReader::open(std::string_view sql, const Parameters& parameters) {
  sql_ = sql;
  parameters_ = &parameters;
  statements_.clear();
  const auto is_text = [](const auto& value) { return is_utf8_text(value.value_or("")); };
  if (!is_utf8_text(sql) || !all_of(parameters, is_text)) return Obstacle::not_utf8;
  if (!lex(sql, lexemes_)) return Obstacle::unreadable;
  split();
  return std::nullopt;
}

void FormReader::split() {
  std::size_t start = 0;
  for (std::size_t i = 0; i <= lexemes_.size(); ++i) {
    // The body of a function or a rule may hold semicolons.
    if (i < lexemes_.size() &&
        (lexemes_[i].text[0] != ';' || to_lower(lexemes_[start].text) == "create"))
      continue;
    if (i > start) statements_.emplace_back(start, i);
    start = i + 1;
  }
}

FormReader::Read FormReader::read(std::size_t index) {
  const auto [first, last] = statements_[index];
  values_.clear();
  normalizer_->read(lexemes_.data() + first, lexemes_.data() + last, *parameters_, values_);
  const std::vector<Normalizer::View>& views = normalizer_->parts();
  if (views.size() > most_parts) return {too_long_form()};
  std::size_t length = views.size();
  for (const Normalizer::View& view : views) length += view.text.size();
  key_.resize(length);
  char* end = key_.data();
  std::vector<std::uint64_t> first_lines;
  const bool changes_rows = views.front().is_any({"update", "delete"});
  for (const Normalizer::View& view : views) {
    if (changes_rows && first_lines.size() < most_conditions && view.is_any({"where", "and"}) &&
        begins_line(view.text))
      first_lines.push_back(hash_of({key_.data(), static_cast<std::size_t>(end - key_.data())}));
    *end++ = static_cast<char>(view.kind);
    const bool folds = view.kind == Normalizer::View::Kind::word || view.holds_value();
    const unsigned capitals = folds ? 26 : 0;
    for (const char c : view.text)
      *end++ = static_cast<char>(static_cast<unsigned>(c - 'A') < capitals ? c - 'A' + 'a' : c);
  }
  if (bytes_ > most_form_bytes) {
    forms_.clear();
    bytes_ = 0;
  }
  const std::uint64_t hash = hash_of(key_);
  SharedForm& form = forms_[hash];
  if (!form) {
    Parts parts;
    parts.reserve(views.size());
    for (const Normalizer::View& view : views)
      parts.push_back(
          {static_cast<FormPart::Kind>(view.kind), view.is_spaced, std::string(view.text)});
    Form made(std::move(parts), hash);
    made.first_lines = std::move(first_lines);
    form = std::make_shared<Form>(std::move(made));
    bytes_ += form->bytes;
  }
  const std::string_view verb = lexemes_[first].text;
  const bool is_final = index + 1 == statements_.size();
  return {
      form,
      values_,
      normalizer_->lacks_parameter(),
      verb.size() == sizeof "declare" - 1 && to_lower(verb) == "declare",
      comments_between(first == 0 ? sql_.data() : end_of(lexemes_[first - 1].text), verb.data()),
      comments_between(end_of(lexemes_[last - 1].text),
                       is_final ? end_of(sql_) : lexemes_[last].text.data())};
}

}  // namespace pgconc::sql
