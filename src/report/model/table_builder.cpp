#include "table_builder.hpp"

namespace pgconc::report {

void TableBuilder::start_row(const Cell& cell) {
  start_row();
  labels(cell);
}

void TableBuilder::labels(const Cell& cell) {
  for (const std::string& axis : axes_)
    label(axis_title(axis), axis_field(axis, cell.condition(axis)));
}

Column& TableBuilder::text(std::string_view header, Field field) {
  if (table_.rows.size() == 1) table_.columns.push_back({std::string(header)});
  table_.rows.back().push_back(std::move(field));
  return table_.columns.at(table_.rows.back().size() - 1);
}

Column& TableBuilder::text(std::string_view header, std::string words) {
  return text(header, text_field(std::move(words)));
}

Column& TableBuilder::label(std::string_view header, Field field) {
  table_.label_columns = table_.rows.back().size() + 1;
  return text(header, std::move(field));
}

Column& TableBuilder::label(std::string_view header, std::string words) {
  return label(header, text_field(std::move(words)));
}

Column& TableBuilder::number(std::string_view header, Field field) {
  Column& column = text(header, std::move(field));
  column.numeric = true;
  return column;
}

Column& TableBuilder::number(std::string_view header, std::optional<double> value) {
  return number(header, value ? number_field(value) : unmeasured_);
}

Column& TableBuilder::count(std::string_view header, std::optional<std::int64_t> value) {
  return number(header, value ? count_field(*value) : unmeasured_);
}

Column& TableBuilder::remark(std::string_view header, Field field) {
  add_once(remarks_, table_.rows.back().size());
  return text(header, std::move(field));
}

Table TableBuilder::finish() {
  for (; !remarks_.empty(); remarks_.pop_back()) {
    const auto at = static_cast<std::ptrdiff_t>(remarks_.back());
    if (any_of(table_.rows, [&](const auto& row) { return !row[at].text.empty(); })) continue;
    table_.columns.erase(table_.columns.begin() + at);
    for (std::vector<Field>& row : table_.rows) row.erase(row.begin() + at);
  }
  return std::move(table_);
}

std::vector<Note> small_print(const Strings& sentences) {
  const std::string text = join_given(sentences, " ");
  return text.empty() ? std::vector<Note>() : std::vector<Note>{{"", text, Tone::muted}};
}

}  // namespace pgconc::report
