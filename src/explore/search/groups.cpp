#include "groups.hpp"

namespace pgconc::explore {
namespace {

bool may_meet(std::size_t first, std::size_t second, const Pass& pass, const Mix& mix) {
  const OperationFacts& one = mix.operation(first);
  const OperationFacts& other = mix.operation(second);
  const Footprint& a = one.footprint;
  const Footprint& b = other.footprint;
  if (!one.obstacle.empty() || !other.obstacle.empty()) return false;
  if (pass.who == Pass::Who::twins && one.position != other.position) return false;
  if (pass.who == Pass::Who::rivals && mix.hot_tables(first, second).empty()) return false;
  if (pass.way == Pass::Way::glance && !(a.is_writer() && b.is_writer())) return false;
  // With other values or in another order, a routine may touch more than it did alone.
  const bool is_wary = pass.way >= Pass::Way::some_orders || pass.who == Pass::Who::migration;
  return mix.may_conflict(first, second) ||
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

/// Many pairs write the same tables, and would show the same. So each set of tables has a pair
/// before any has a second, the largest first.
std::vector<Order> most_varied_first(const std::set<Order>& pairs, const Members& members,
                                     const Mix& mix) {
  std::map<Tables, int> turns;
  std::multimap<std::pair<int, std::size_t>, Order> ranked;
  for (const Order& pair : pairs) {
    const Tables common = mix.hot_tables(members[pair[0]].program, members[pair[1]].program);
    ranked.emplace(std::pair(turns[common]++, SIZE_MAX - common.size()), pair);
  }
  std::vector<Order> ordered;
  for (const auto& entry : ranked) ordered.push_back(entry.second);
  return ordered;
}

}  // namespace

void for_each_group(const Members& members, const Pass& pass, const Mix& mix,
                    const std::function<bool(const Order&)>& visit) {
  if (pass.who == Pass::Who::migration) {
    for (std::size_t i = 0; mix.migration && i < members.size(); ++i) {
      if (may_meet(members[i].program, *mix.migration, pass, mix) && !visit({i, members.size()}))
        return;
    }
    return;
  }
  if (pass.way == Pass::Way::checked && !mix.has_checks) return;
  std::vector<Order> neighbours(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (std::size_t j = 0; j < members.size(); ++j) {
      if (may_meet(members[i].program, members[j].program, pass, mix)) neighbours[i].push_back(j);
    }
  }
  std::set<Order> groups;
  for (std::size_t first = 0; first < members.size(); ++first) {
    Order path = {first};
    add_cycles(neighbours, pass.transactions, path, groups);
    if (pass.way == Pass::Way::glance) continue;
    if (!all_of(groups, visit)) return;
    groups.clear();
  }
  for (const Order& pair : most_varied_first(groups, members, mix)) {
    if (!visit(pair)) return;
  }
}

}  // namespace pgconc::explore
