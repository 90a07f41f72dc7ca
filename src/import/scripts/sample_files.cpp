#include <deque>
#include <unordered_set>

#include "input_text.hpp"
#include "pgconc/script/samples.hpp"
#include "script_text.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t most_wide_bytes = std::size_t{2} << 20U;

using SampledVariables = std::vector<const DraftVariable*>;

/// With `are_wide`, each row comes once, and only as many as are of a sensible size.
std::string csv_of(const Draft& draft, const SampledVariables& variables, bool are_wide) {
  using Cells = std::vector<std::optional<std::string_view>>;
  std::vector<std::pair<std::size_t, bool>> columns;  // each an input, and whether it is a list
  Cells header;
  for (const DraftVariable* variable : variables) {
    columns.emplace_back(variable->input, is_list(draft, variable->input));
    header.emplace_back(variable->name);
  }
  // \sample skips a row with no value at all, so such a row needs one more column.
  const bool has_blank_row = any_of(draft.rows, [&](const auto& row) {
    return all_of(columns, [&](const auto& column) { return row[column.first].is_null(); });
  });
  if (has_blank_row) header.emplace_back("_unused");
  std::string csv;
  script::append_csv_row(csv, header);
  std::unordered_set<std::uint64_t> written;
  for (const std::vector<InputValue>& row : draft.rows) {
    Cells cells;
    std::deque<std::string> arrays;
    for (const auto& [input, holds_lists] : columns) {
      const InputValue& value = row[input];
      if (holds_lists && !value.is_list()) {
        append_element(arrays.emplace_back("{"), value);
        cells.emplace_back(arrays.back() += '}');
      } else {
        cells.push_back(value.is_null() ? std::nullopt : std::optional(value.text));
      }
    }
    if (has_blank_row) cells.emplace_back("0");
    const std::size_t start = csv.size();
    script::append_csv_row(csv, cells);
    if (!are_wide) continue;
    if (!written.insert(hash_of(std::string_view(csv).substr(start))).second) csv.resize(start);
    if (csv.size() > most_wide_bytes) break;
  }
  return csv;
}

}  // namespace

std::vector<File> sample_files(const Draft& draft) {
  SampledVariables all;
  SampledVariables narrow;
  SampledVariables wide;
  std::size_t wide_bytes = 0;
  for (const DraftVariable& variable : draft.variables) {
    if (!variable.is_sampled) continue;
    std::size_t bytes = 0;
    for (const std::vector<InputValue>& row : draft.rows) bytes += row[variable.input].text.size();
    const bool is_wide = bytes > widest_key * draft.rows.size();
    all.push_back(&variable);
    (is_wide ? wide : narrow).push_back(&variable);
    wide_bytes += is_wide ? bytes : 0;
  }
  if (all.empty()) return {};
  const std::string name = draft.name + ".csv";
  if (wide_bytes <= most_wide_bytes) return {{name, csv_of(draft, all, false)}};
  if (narrow.empty()) return {{name, csv_of(draft, wide, true)}};
  return {{name, csv_of(draft, narrow, false)},
          {draft.name + ".wide.csv", csv_of(draft, wide, true)}};
}

}  // namespace pgconc::import
