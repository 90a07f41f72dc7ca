#include "groups.hpp"

namespace pgconc::explore {
namespace {

bool may_meet(const OperationFacts& one, const OperationFacts& other, const Pass& pass) {
  const Footprint& a = one.footprint;
  const Footprint& b = other.footprint;
  if (!one.obstacle.empty() || !other.obstacle.empty()) return false;
  if (pass.who == Pass::Who::twins && &one != &other) return false;
  if (pass.puts_lowest_first() && !(a.is_writer() && b.is_writer())) return false;
  // With other values or in another order, a routine may touch more than it did alone.
  const bool is_wary = pass.way >= Pass::Way::some_orders || pass.who == Pass::Who::migration;
  return a.conflicts_with(b) ||
         (is_wary && (a.is_opaque || b.is_opaque) &&
          (a.is_writer() || b.is_writer() || one.calls_routines || other.calls_routines));
}

/// Adds the cycles that continue `path`, and have no position below its first.
void add_cycles(const std::vector<Order>& neighbours, std::size_t size, Order& path,
                std::set<Order>& groups) {
  const Order& next = neighbours[path.back()];
  if (path.size() == size) {
    if (!std::binary_search(next.begin(), next.end(), path.front())) return;
    Order group = path;
    std::sort(group.begin(), group.end());
    groups.insert(std::move(group));
    return;
  }
  for (auto each = std::lower_bound(next.begin(), next.end(), path.front()); each != next.end();
       ++each) {
    path.push_back(*each);
    add_cycles(neighbours, size, path, groups);
    path.pop_back();
  }
}

}  // namespace

void for_each_group(const Members& members, const Pass& pass, const Mix& mix,
                    const std::function<bool(const Order&)>& visit) {
  const auto operation = [&](std::size_t i) -> auto& {
    return mix.operation(members[i].program);
  };
  if (pass.who == Pass::Who::migration) {
    for (std::size_t i = 0; mix.migration && i < members.size(); ++i) {
      if (may_meet(operation(i), mix.operation(*mix.migration), pass) &&
          !visit({i, members.size()}))
        return;
    }
    return;
  }
  if (pass.way == Pass::Way::checked && !mix.has_checks) return;
  std::vector<Order> neighbours(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (std::size_t j = 0; j < members.size(); ++j) {
      if (may_meet(operation(i), operation(j), pass)) neighbours[i].push_back(j);
    }
  }
  for (std::size_t first = 0; first < members.size(); ++first) {
    std::set<Order> groups;
    Order path = {first};
    add_cycles(neighbours, pass.transactions, path, groups);
    if (!std::all_of(groups.begin(), groups.end(), visit)) return;
  }
}

}  // namespace pgconc::explore
