#include "pgconc/base/csv.hpp"

#include <cstring>

#include "pgconc/base/text.hpp"

namespace pgconc {

CsvParser::Progress CsvParser::feed(std::string_view line, std::string_view ending) {
  if (!in_quotes_) {
    if (line.empty()) return Progress::blank;
    text_.clear();
    fields_.clear();
  }
  std::size_t at = text_.size();
  text_ += line;
  for (const char* const text = text_.c_str();; ++at) {
    if (in_quotes_ || text[at] == '"') {
      if (!in_quotes_) fields_.push_back({++at, 0, false});
      in_quotes_ = !take_quoted(at, ending);
      if (in_quotes_) return Progress::in_quotes;
    } else {
      const std::size_t start = at;
      while (at < text_.size() && text[at] != delimiter_ && text[at] != '"' && text[at] != '\r')
        ++at;
      fields_.push_back({start, at - start, at == start});
    }
    if (at + (text[at] == '\r' ? 1 : 0) == text_.size()) return Progress::record;
    if (text[at] != delimiter_) return Progress::malformed;
  }
}

bool CsvParser::take_quoted(std::size_t& at, std::string_view ending) {
  // The value moves up within the text, over the second quote of each pair.
  const auto keep_to = [&, &field = fields_.back()](std::size_t end) {
    std::memmove(&text_[field.start + field.length], &text_[at], end - at);
    field.length += end - at;
    at = end + 1;
  };
  for (std::size_t quote = 0; (quote = text_.find('"', at)) != std::string::npos;) {
    const bool is_doubled = text_[quote + 1] == '"';
    keep_to(quote + (is_doubled ? 1 : 0));
    if (!is_doubled) return true;
  }
  keep_to((text_ += ending).size());
  return false;
}

void append_csv_quoted(std::string& csv, std::string_view text) {
  csv.append("\"").append(replace_all(text, "\"", "\"\"")).append("\"");
}

}  // namespace pgconc
