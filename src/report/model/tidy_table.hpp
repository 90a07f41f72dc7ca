#pragma once

#include "pgconc/results/assessment.hpp"
#include "value_formats.hpp"

namespace pgconc::report {

/// Builds rows from named values, so that a header cannot part from its column. Every row must
/// give the same names in the same order. Of a name that is given twice, the first counts.
class TidyTable {
 public:
  void start_row() { table_.rows.emplace_back().reserve(table_.columns.size()); }
  Table finish() { return std::move(table_); }

  void add(std::string_view name, Field field, bool numeric) {
    std::vector<Column>& columns = table_.columns;
    const auto has_name = [&](const Column& column) { return column.header == name; };
    if (table_.rows.size() == 1 && none_of(columns, has_name))
      columns.push_back({std::string(name), numeric});
    std::vector<Field>& row = table_.rows.back();
    if (row.size() < columns.size() && has_name(columns[row.size()]))
      row.push_back(std::move(field));
  }
  void text(std::string_view name, std::string value) {
    add(name, text_field(std::move(value)), false);
  }
  void count(std::string_view name, std::optional<std::int64_t> value) {
    add(name, value ? count_field(*value) : Field(), true);
  }
  void number(std::string_view name, std::optional<double> value) {
    add(name, value ? number_field(value) : Field(), true);
  }
  void estimate(const std::string& name, const std::optional<results::Estimate>& given) {
    const results::Estimate known = given.value_or(results::Estimate());
    number(name + "_mean", figure_of(given, &results::Estimate::mean));
    number(name + "_stddev", known.stddev);
    number(name + "_ci95_low", figure_of(known.ci95, &results::Interval::low));
    number(name + "_ci95_high", figure_of(known.ci95, &results::Interval::high));
  }

 private:
  Table table_;
};

/// A column for each of its figures, each name starting with `prefix`.
inline void add_change(TidyTable& table, const std::string& prefix,
                       const std::optional<results::Change>& given) {
  const results::Change change = given.value_or(results::Change());
  table.number(prefix + "ratio", change.ratio);
  table.number(prefix + "ratio_ci95_low", figure_of(change.ci95, &results::Interval::low));
  table.number(prefix + "ratio_ci95_high", figure_of(change.ci95, &results::Interval::high));
  table.number(prefix + "p", change.p);
  table.number(prefix + "detectable", change.detectable);
  table.text(prefix + "verdict", given ? std::string(to_text(change.verdict)) : "");
  table.text(prefix + "remark", change.remark);
}

}  // namespace pgconc::report
