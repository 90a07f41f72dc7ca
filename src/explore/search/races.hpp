#pragma once

#include <deque>

#include "race.hpp"

namespace pgconc::explore {

/// The races that have been confirmed, and what each group of members is known to show.
class Races {
 public:
  const std::deque<Race>& all() const { return all_; }

  /// Keeps it, unless it shows nothing new.
  void add(Race race);
  void add(Races&& others);
  /// For a suspect that led to a race with fewer members, or with other causes.
  void mark_as_known(const Race& race);

  /// Whether its members, or some of them, are known to show each of its causes.
  bool knows(const Race& race) const;
  bool has_cause_beyond(const Races& others) const {
    return !std::includes(others.keys_.begin(), others.keys_.end(), keys_.begin(), keys_.end());
  }
  /// Whether fewer than `below_size` members of the sorted group are known to leave wrong data.
  bool has_wrong_data(const Members& group, std::size_t below_size) const;

 private:
  bool has_any(const Members& group, std::size_t below_size, const std::string& mark) const;

  std::deque<Race> all_;
  std::set<std::string> keys_;  ///< of their causes
  /// Sorted members, with the keys of their causes and with their harms.
  std::map<Members, std::set<std::string>> marks_;
};

Members sorted(Members members);

}  // namespace pgconc::explore
