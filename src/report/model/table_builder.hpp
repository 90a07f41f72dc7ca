#pragma once

#include "labels.hpp"
#include "value_formats.hpp"

namespace pgconc::report {

using Blocks = std::vector<Block>;

/// Builds a table row by row. Each value comes with its header, so the two cannot part. Every row
/// must give the same headers in the same order.
class TableBuilder {
 public:
  /// `axes` name the cell of each row.
  explicit TableBuilder(std::string title = {}, Strings axes = {})
      : table_{std::move(title), {}, {}, 0}, axes_(std::move(axes)) {}

  void start_row() { table_.rows.emplace_back(); }
  void start_row(const Cell& cell);
  void labels(const Cell& cell);

  /// These give the column, so that it can be marked.
  Column& label(std::string_view header, Field field);
  Column& label(std::string_view header, std::string words);
  Column& text(std::string_view header, Field field);
  Column& text(std::string_view header, std::string words);
  Column& number(std::string_view header, Field field);
  Column& number(std::string_view header, std::optional<double> value);
  Column& count(std::string_view header, std::optional<std::int64_t> value);
  /// The column is left out if it is empty in every row.
  Column& remark(std::string_view header, Field field);

  /// A column for each of the `values` of `axis`, with what `read` gives for the line's cell there.
  template <typename Read>
  void across(std::string_view axis, const LabelValues& values, const Line& line,
              const Read& read) {
    for (std::size_t i = 0; i < values.size(); ++i)
      number(axis_field(axis, values[i]).text, read(line.cells[i]));
  }

  Table finish();
  /// The same, or nothing if there is no row.
  Blocks blocks() { return table_.rows.empty() ? Blocks() : Blocks{finish()}; }

 protected:
  Field unmeasured_ = number_field(std::nullopt);

 private:
  Table table_;
  Strings axes_;
  std::vector<std::size_t> remarks_;  ///< their columns
};

/// Lists of tables, notes and the like, one after another.
template <typename... Items>
Blocks gathered(std::vector<Items>... lists) {
  Blocks blocks;
  (append(blocks, std::move(lists)), ...);
  return blocks;
}

/// A muted note of those that are not empty, or nothing.
std::vector<Note> small_print(const Strings& sentences);

}  // namespace pgconc::report
