#pragma once

#include "fixer.hpp"

namespace pgconc::explore {

/// Finds the lowest levels at which a mix shows no anomaly, as it is and with fixes.
class Chooser {
 public:
  /// The first of `programs` gets the first choice of a low level. The rest must outlive it.
  Chooser(const Scripts& scripts, Programs programs, Search& search, Fixer& fixer);

  /// For each of the question's.
  const std::vector<Assignment>& levels() const { return levels_; }

  /// Takes each answer through so many passes. Throws what `Search` does.
  void answer(std::size_t passes);
  /// Also the lowest levels, and how many transactions they have been searched with.
  void add_choices(results::Exploration& exploration) const;

 private:
  /// Scripts as the user wrote them or with some edits, and their lowest levels so far.
  struct Candidate {
    Edits edits;
    std::optional<Assignment> lowest;
  };

  Member in_cell_at(std::size_t number, const std::string& level) const;
  LevelOptions options_with(const Edits& edits);
  void settle(Candidate& candidate, const Edits& edits, std::size_t passes);
  std::int64_t covered(const Assignment& assignment) const;
  bool passes(const std::optional<Assignment>& assignment) const;
  std::string level_of(const Member& member) const;
  Strings levels_in(const Assignment& assignment) const;
  bool is_no_higher(const Assignment& some, const Assignment& others) const;
  results::Choice choice_of(const Assignment& assignment, const Edits& edits) const;

  const Scripts& scripts_;
  Programs programs_;
  Search& search_;
  Fixer& fixer_;
  std::vector<Assignment> levels_;
  /// With no edits, with transactions, and with row locks too.
  std::array<Candidate, 3> candidates_;
};

}  // namespace pgconc::explore
