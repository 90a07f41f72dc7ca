#include "answer.hpp"

#include "pgconc/base/random.hpp"

namespace pgconc::explore {
namespace {

/// Of one result. Many plays are remembered, so this is far below what memory would hold.
constexpr std::size_t most_result_bytes = std::size_t{1} << 20U;

}  // namespace

void StatementResult::add_column(std::string name, std::int64_t type) {
  kept_.columns.push_back({std::move(name)});
  types.push_back(type);
  digests_.push_back(0);
}

void StatementResult::add_row(Values row) {
  const bool is_full = bytes_ > most_result_bytes;
  std::uint64_t whole = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::uint64_t hash = row[i] ? std::hash<std::string>()(*row[i]) : 1;
    digests_[i] += hash;
    whole = Random::derive(whole, hash);
    bytes_ += sizeof row[i] + (row[i] ? row[i]->size() : 0);
  }
  digests_.back() += whole;
  bytes_ += 64;  // for the vector itself
  ++total_;
  // \gset and \aset read the last row.
  (is_full ? kept_.rows.back() : kept_.rows.emplace_back()) = std::move(row);
}

std::vector<Values> StatementResult::comparable() const {
  if (!is_large()) return kept_.rows;
  Values row;
  for (const std::uint64_t digest : digests_) row.emplace_back(std::to_string(digest));
  row.emplace_back(std::to_string(total_));
  return {row};
}

bool StatementResult::is_large() const {
  return bytes_ > most_result_bytes;
}

const char* StatementResult::value(int row, int column) const {
  const std::optional<std::string>& text = kept_.rows[row][column];
  return text ? text->c_str() : nullptr;
}

db::Rows Answer::rows() const {
  db::Rows all;
  for (const StatementResult& result : results) {
    const std::vector<db::Rows::Column>& columns = result.kept().columns;
    for (std::size_t i = all.columns.size(); i < columns.size(); ++i)
      all.columns.push_back(columns[i]);
    for (Values& row : result.comparable()) all.rows.push_back(std::move(row));
  }
  return all;
}

}  // namespace pgconc::explore
