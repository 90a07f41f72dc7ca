#pragma once

#include <charconv>

#include "rules.hpp"

namespace pgconc::workloads::tpcc {

/// Appends fields in COPY's text format. None of its characters needs an escape.
class RowWriter {
 public:
  RowWriter(std::string& rows, std::uint64_t seed) : rows_(rows), random_(seed) {}

  Random& random() { return random_; }

  RowWriter& word(std::string_view text) {
    rows_.append(text).push_back('\t');
    return *this;
  }
  RowWriter& null() { return word("\\N"); }

  RowWriter& number(int value) {
    std::array<char, 12> digits{};
    const char* const end = std::to_chars(digits.begin(), digits.end(), value).ptr;
    return word({digits.data(), static_cast<std::size_t>(end - digits.data())});
  }
  RowWriter& number(int low, int high) { return number(uniform(random_, low, high)); }

  /// The bounds are in units of the last decimal.
  RowWriter& amount(int low, int high, std::size_t decimals) {
    return word(decimal(uniform(random_, low, high), decimals));
  }

  /// Letters and digits. One draw gives ten of them, since a load is mostly this.
  RowWriter& text(int shortest, int longest) {
    constexpr std::string_view alphabet =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789ae";
    const auto length = static_cast<std::size_t>(uniform(random_, shortest, longest));
    const std::size_t start = rows_.size();
    rows_.resize(start + length + 1, '\t');
    char* const field = &rows_[start];
    for (std::size_t i = 0; i < length;) {
      std::uint64_t bits = random_.next();
      for (const std::size_t stop = std::min(i + 10, length); i < stop; ++i, bits >>= 6U) {
        field[i] = alphabet[bits & 63U];
      }
    }
    return *this;
  }

  /// A tenth of these say ORIGINAL somewhere.
  RowWriter& marked_text() {
    constexpr std::string_view mark = "ORIGINAL";
    const std::size_t start = rows_.size();
    text(26, 50);
    if (chance(random_, 10)) {
      const std::size_t room = rows_.size() - 1 - start - mark.size();
      rows_.replace(start + random_.up_to(room), mark.size(), mark);
    }
    return *this;
  }

  /// `count` characters from `first` to `last`, and then `suffix`.
  RowWriter& code(int count, char first, char last, std::string_view suffix = "") {
    for (int i = 0; i < count; ++i) rows_ += static_cast<char>(uniform(random_, first, last));
    return word(suffix);
  }

  /// Two lines of street, city, state and zip.
  RowWriter& address() {
    return text(10, 20).text(10, 20).text(10, 20).code(2, 'A', 'Z').code(4, '0', '9', "11111");
  }

  void end_row() { rows_.back() = '\n'; }

 private:
  std::string& rows_;
  Random random_;
};

}  // namespace pgconc::workloads::tpcc
