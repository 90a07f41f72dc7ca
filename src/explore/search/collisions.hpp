#pragma once

#include "judge.hpp"

namespace pgconc::explore {

/// Chooses inputs that make transactions meet on the same rows, the most promising first.
class Collisions {
 public:
  Collisions(Player& player, Judge& judge, std::uint64_t seed)
      : player_(player), judge_(judge), seed_(seed) {}

  /// Plays each program alone, to learn what it draws and where its rows are.
  void meet(const std::vector<std::size_t>& programs);
  /// The same for a program that draws what `original` does.
  void meet_version(std::size_t program, std::size_t original);

  /// The first `count` trials of these members, or all that there are.
  std::vector<Trial> trials(const Members& members, std::size_t count);

 private:
  Trial alone(std::size_t program, const Focus& focus);
  std::int64_t try_alone(std::size_t program, const Focus& focus);
  void introduce(std::size_t program);
  Focus with_rows(Focus focus, const Members& members);

  Player& player_;
  Judge& judge_;
  std::uint64_t seed_;
  std::vector<Focus> foci_;  ///< those on which scripts did the most come first
  std::map<std::size_t, int> draws_;
  std::set<std::int64_t> lows_;
};

}  // namespace pgconc::explore
