#include "races.hpp"

namespace pgconc::explore {

Members sorted(Members members) {
  std::sort(members.begin(), members.end());
  return members;
}

void Races::add(Race race) {
  if (knows(race)) return;
  mark_as_known(race);
  for (const Cause& cause : race.causes) keys_.insert(cause.key);
  all_.push_back(std::move(race));
}

void Races::add(Races&& others) {
  for (Race& race : others.all_) add(std::move(race));
  for (auto& [members, marks] : others.marks_) marks_[members].merge(marks);
}

void Races::mark_as_known(const Race& race) {
  for (const Cause& cause : race.causes)
    marks_[sorted(race.trial.members)].insert({cause.key, cause.harm()});
}

bool Races::has_any(const Members& group, std::size_t below_size, const std::string& mark) const {
  for (unsigned chosen = 1; chosen < 1U << group.size(); ++chosen) {
    Members some;
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (((chosen >> i) & 1U) != 0) some.push_back(group[i]);
    }
    const auto marks = some.size() < below_size ? marks_.find(some) : marks_.end();
    if (marks != marks_.end() && marks->second.count(mark) > 0) return true;
  }
  return false;
}

bool Races::knows(const Race& race) const {
  const Members group = sorted(race.trial.members);
  return all_of(race.causes, [&](const Cause& cause) {
    // A third transaction can join the queue of any deadlock, and can watch any stale read.
    const bool is_joined =
        cause.kind == Cause::Kind::deadlock || cause.kind == Cause::Kind::stale_read;
    return has_any(group, SIZE_MAX, cause.key) ||
           (is_joined && has_any(group, group.size(), cause.harm()));
  });
}

bool Races::has_wrong_data(const Members& group, std::size_t below_size) const {
  return has_any(group, below_size, Cause().harm());
}

}  // namespace pgconc::explore
