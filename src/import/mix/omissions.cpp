#include "omissions.hpp"

#include <set>

#include "outline.hpp"
#include "shape_name.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t most_operations = 2000;
constexpr const char* nameless = "other_transactions";

/// As the statements that turn the log on and off.
bool is_chore(const ShapeStep& step) {
  const Parts& parts = step.form->parts;
  return !step.form->is_operation() ||
         parts[0].is_any({"vacuum", "analyze", "analyse", "checkpoint", "reindex", "cluster",
                          "grant", "revoke", "comment"}) ||
         (parts[0].is_any({"alter", "create", "drop"}) &&
          part_at(parts, 1).is_any({"system", "database", "role", "user", "extension"}));
}

/// These befall single transactions, so a script may be made of the others.
bool is_mishap(Reason reason) {
  return reason == Reason::cut || reason == Reason::failed || reason == Reason::no_parameters ||
         reason == Reason::cut_parameters;
}

/// One for each operation, of those up to it. A transaction that failed is the start of a script.
std::vector<std::uint64_t> running_hashes(const Shape& shape) {
  std::vector<std::uint64_t> hashes;
  for (const ShapeStep& step : shape.steps) {
    if (step.form->is_operation())
      hashes.push_back(Random::derive(hashes.empty() ? 0 : hashes.back(), step.form->hash));
  }
  return hashes;
}

}  // namespace

void Omissions::add(Reason reason, const Shape& shape, std::int64_t count, bool lacks_steps) {
  if (count == 0) return;
  totals_[reason] += count;
  if (reason == Reason::at_edge || reason == Reason::torn || reason == Reason::only_slow ||
      (!lacks_steps && std::all_of(shape.steps.begin(), shape.steps.end(), is_chore))) {
    return;
  }
  const std::string name = shape_name(shape);
  std::tuple key(name.empty() ? nameless : name, reason,
                 is_mishap(reason) && !lacks_steps ? running_hashes(shape).back() : 0);
  if (operations_.size() >= most_operations && operations_.count(key) == 0)
    key = {nameless, reason, 0};
  operations_[key] += count;
}

std::vector<OmittedOperation> Omissions::untested(const std::vector<const Shape*>& scripts) const {
  std::set<std::uint64_t> covered;
  for (const Shape* shape : scripts) {
    for (const std::uint64_t hash : running_hashes(*shape)) covered.insert(hash);
  }
  std::vector<OmittedOperation> list;
  for (const auto& [key, count] : operations_) {
    const auto& [name, reason, hash] = key;
    if (covered.count(hash) > 0) continue;
    if (list.empty() || list.back().name != name || list.back().reason != describe(reason))
      list.push_back({name, 0, std::string(describe(reason))});
    list.back().transactions += count;
  }
  std::stable_sort(list.begin(), list.end(),
                   [](const OmittedOperation& one, const OmittedOperation& other) {
                     return one.transactions > other.transactions;
                   });
  return list;
}

}  // namespace pgconc::import
