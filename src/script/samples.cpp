#include "pgconc/script/samples.hpp"

#include <fmt/core.h>

#include <set>

#include "pgconc/base/csv.hpp"
#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/script/value.hpp"

namespace pgconc::script {
namespace {

/// No variable's name holds one of these, so the first in the header is the delimiter.
char delimiter_of(std::string_view csv) {
  const std::size_t header = csv.find_first_not_of("\r\n");
  const std::size_t first = csv.find_first_of(",;\t\r\n", header);
  return first == std::string_view::npos || csv[first] == '\r' || csv[first] == '\n' ? ','
                                                                                     : csv[first];
}

bool has_decimal_comma(std::string_view text) {
  const std::size_t comma = text.find(',');
  return comma != std::string_view::npos && comma + 1 < text.size() &&
         to_integer(replace_all(text.substr(0, comma), ".", "")) &&
         text.find_first_not_of("0123456789", comma + 1) == std::string_view::npos;
}

}  // namespace

class Samples::Reader {
 public:
  Reader(Samples& samples, char delimiter)
      : samples_(samples), delimiter_(delimiter), record_(delimiter) {}

  void read(std::string_view csv) {
    using Progress = CsvParser::Progress;
    Progress progress = Progress::blank;
    for (int line = 1; !csv.empty(); ++line) {
      if (progress != Progress::in_quotes) line_ = line;
      const std::size_t end = std::min(csv.find_first_of("\r\n"), csv.size());
      const std::string_view ending = csv.substr(end, csv.substr(end, 2) == "\r\n" ? 2 : 1);
      progress = record_.feed(csv.substr(0, end), ending.empty() ? "\n" : ending);
      csv.remove_prefix(end + ending.size());
      if (progress == Progress::malformed) {
        fail(
            "a quote is out of place. Put quotes around the whole value, with no space outside "
            "them, and double each quote inside it");
      }
      // Spreadsheets save rows that only look empty as bare delimiters.
      if (progress != Progress::record || filled_width() == 0 || is_line_of_spaces()) continue;
      samples_.columns_.empty() ? read_header() : read_row();
    }
    if (progress == Progress::in_quotes) fail("this quote is never closed");
    if (samples_.starts_.empty()) {
      line_ = 1;
      fail("the file needs a header that names the variables, and at least one row of values");
    }
  }

 private:
  /// The number of fields, without the empty ones at the end.
  std::size_t filled_width() const {
    std::size_t width = record_.size();
    while (width > 0 && !record_[width - 1]) --width;
    return width;
  }

  /// In a file of one column, that is a value.
  bool is_line_of_spaces() const {
    return samples_.columns_.size() != 1 && record_.size() == 1 && trim(*record_[0]).empty();
  }

  void read_header() {
    std::set<std::string> seen;
    for (std::size_t i = 0, width = filled_width(); i < width; ++i) {
      const std::string name(trim(record_[i].value_or("")));
      if (i > 0 && starts_with(record_[i].value_or(""), " "))
        fail("remove the spaces after the delimiters, since they would be part of the values");
      if (name.empty()) fail(fmt::format("column {} has no name in the header", i + 1));
      if (!is_variable_name(name)) {
        fail(fmt::format(
            "'{}' cannot be a variable's name. The first row must name the columns, with letters, "
            "digits and underscores, and no digit first",
            one_line(name, 40)));
      }
      if (!seen.insert(name).second) fail(fmt::format("two columns are called '{}'", name));
      samples_.columns_.push_back(name);
    }
  }

  void read_row() {
    const std::size_t width = samples_.columns_.size();
    if (record_.size() < width || filled_width() > width) {
      fail(fmt::format("this row has {}, but the header names {}", counted(record_.size(), "value"),
                       counted(static_cast<std::int64_t>(width), "column")));
    }
    for (std::size_t i = 0; i < width; ++i) {
      const std::optional<std::string_view> cell = record_[i];
      samples_.starts_.push_back(cell ? static_cast<std::uint32_t>(samples_.text_.size())
                                      : null_cell);
      if (!cell) continue;
      if (delimiter_ == ';' && has_decimal_comma(*cell)) {
        fail(fmt::format(
            "'{}' looks like a number with a decimal comma, which PostgreSQL does not read. Write "
            "it with a point. If it is text, save the file with commas between the values",
            one_line(*cell, 40)));
      }
      samples_.text_.append(*cell).push_back('\0');
    }
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw UsageError(fmt::format("{}:{}: {}", samples_.name_, line_, message));
  }

  Samples& samples_;
  char delimiter_;
  CsvParser record_;
  int line_ = 1;  ///< where the record began
};

Samples::Samples(std::string name, std::string_view csv) : name_(std::move(name)) {
  Reader(*this, delimiter_of(csv)).read(csv);
}

void append_csv_row(std::string& csv, const std::vector<std::optional<std::string_view>>& cells) {
  for (const std::optional<std::string_view>& cell : cells) {
    if (&cell != cells.data()) csv += ',';
    if (!cell) continue;
    if (cell->empty() || cell->find_first_of(",\"\r\n") != std::string_view::npos) {
      append_csv_quoted(csv, *cell);
    } else {
      csv += *cell;
    }
  }
  csv += '\n';
}

}  // namespace pgconc::script
