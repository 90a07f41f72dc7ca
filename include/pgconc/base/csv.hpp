#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgconc {

/// Reads CSV records, strictly as RFC 4180 has them, from text that is given line by line.
/// Every byte of a csvlog goes through it.
class CsvParser {
 public:
  enum class Progress {
    record,     ///< the fields are ready, until the next call of `feed`
    blank,      ///< an empty line
    in_quotes,  ///< the record goes on in the next line
    malformed,  ///< a misplaced quote; the record is forgotten
  };

  explicit CsvParser(char delimiter) : delimiter_(delimiter) {}

  /// `line` lacks its `ending`, which belongs to the value if a quote is open.
  Progress feed(std::string_view line, std::string_view ending = "\n");
  /// Forgets an unfinished record.
  void reset() { in_quotes_ = false; }

  std::size_t size() const { return fields_.size(); }
  /// Nothing for an empty field without quotes.
  std::optional<std::string_view> operator[](std::size_t index) const {
    const Field& field = fields_[index];
    if (field.is_null) return std::nullopt;
    return std::string_view(text_.data() + field.start, field.length);
  }

 private:
  struct Field {
    std::size_t start;
    std::size_t length;
    bool is_null;
  };

  /// Moves `at` past the last field's closing quote. False if the line has none.
  bool take_quoted(std::size_t& at, std::string_view ending);

  char delimiter_;
  std::string text_;
  std::vector<Field> fields_;
  bool in_quotes_ = false;
};

/// Appends `text` as one field, in quotes.
void append_csv_quoted(std::string& csv, std::string_view text);

}  // namespace pgconc
