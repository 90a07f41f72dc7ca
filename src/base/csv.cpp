#include "pgconc/base/csv.hpp"

#include <csv.h>

#include <new>

namespace pgconc {

CsvParser::CsvParser(char delimiter)
    : parser_(std::make_unique<csv_parser>()), delimiter_(delimiter) {
  start();
}

CsvParser::~CsvParser() {
  csv_free(parser_.get());
}

void CsvParser::start() {
  csv_init(parser_.get(), CSV_STRICT | CSV_EMPTY_IS_NULL);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter_));
  csv_set_blk_size(parser_.get(), std::size_t{1} << 16U);
  // By default the library trims spaces, which are part of a value.
  csv_set_space_func(parser_.get(), [](unsigned char) { return 0; });
  in_quotes_ = false;
}

void CsvParser::reset() {
  csv_free(parser_.get());
  start();
}

CsvParser::Progress CsvParser::feed(std::string_view line, std::string_view ending) {
  if (!in_quotes_) {
    if (line.empty()) return Progress::blank;
    text_.clear();
    fields_.clear();
    ended_ = false;
  }
  const auto on_field = [](void* text, std::size_t length, void* context) {
    auto& self = *static_cast<CsvParser*>(context);
    self.fields_.push_back({self.text_.size(), length, text == nullptr});
    if (length > 0) self.text_.append(static_cast<const char*>(text), length);
  };
  const auto on_record = [](int, void* context) {
    static_cast<CsvParser*>(context)->ended_ = true;
  };
  for (const std::string_view part : {line, ending}) {
    if (csv_parse(parser_.get(), part.data(), part.size(), on_field, on_record, this) ==
        part.size()) {
      continue;
    }
    if (csv_error(parser_.get()) != CSV_EPARSE) throw std::bad_alloc();
    reset();
    return Progress::malformed;
  }
  in_quotes_ = !ended_;
  return ended_ ? Progress::record : Progress::in_quotes;
}

std::optional<std::string_view> CsvParser::operator[](std::size_t index) const {
  const Field& field = fields_[index];
  if (field.is_null) return std::nullopt;
  return std::string_view(text_).substr(field.start, field.length);
}

void append_csv_quoted(std::string& csv, std::string_view text) {
  const std::size_t start = csv.size();
  csv.resize(start + 2 * text.size() + 2);
  const char* const source = text.empty() ? "" : text.data();
  csv.resize(start + csv_write(&csv[start], csv.size() - start, source, text.size()));
}

}  // namespace pgconc
