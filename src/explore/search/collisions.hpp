#pragma once

#include "crew.hpp"

namespace pgconc::explore {

/// Chooses inputs that make transactions meet on the same rows, the most promising first. The seed
/// has a part only in late trials.
class Collisions : public TrialSource {
 public:
  Collisions(Crew& crew, std::uint64_t seed) : crew_(crew), seed_(seed) {}

  /// Plays each program alone once, to learn what it draws and what it touches.
  void introduce(const Programs& programs);
  /// The same, and then on other inputs, to learn where its rows are and what varies.
  void meet(const Programs& programs);

  std::vector<Trial> trials(const Members& members, std::size_t count) const override;

 private:
  struct Habits {
    int draws = 0;
    bool draws_numbers = false;  ///< and not only rows of files
    std::size_t steps = 0;
    std::vector<std::int64_t> work;  ///< how much it did on each of the foci that it was tried on
  };

  void try_alone(const Programs& programs, std::size_t foci);
  void add_foci(const Programs& programs);
  Order best_foci(const Members& members) const;
  Order inputs_of(const Trial& trial, std::size_t focus) const;
  Trial trial_of(const Members& members, std::size_t focus) const;

  Crew& crew_;
  std::uint64_t seed_;
  std::vector<Focus> foci_ = {{}};
  std::map<std::size_t, Habits> habits_;
  std::set<std::int64_t> lows_;
};

}  // namespace pgconc::explore
