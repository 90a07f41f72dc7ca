#pragma once

#include <cstdint>
#include <iterator>
#include <vector>

namespace pgconc::explore {

/// One round of a search over all groups of a kind.
struct Pass {
  /// See schedules.hpp.
  enum class Way : std::uint8_t {
    glance,     ///< as the next, but only for new bugs, and first at the lowest level
    likeliest,  ///< the splits at a few pauses
    splits,
    inside,
    checked,  ///< splits, with the user's checks
    free,
    some_orders,
    many_orders,
  };
  static constexpr std::size_t way_count = 8;

  enum class Who : std::uint8_t {
    all,
    twins,   ///< a writer with itself
    rivals,  ///< writers of one table
    writers,
    migration,  ///< with each of the others
  };

  Way way;
  std::size_t transactions;
  std::size_t first_trial;
  std::size_t trials;  ///< up to this one, and at most 64
  Who who = Who::all;

  /// It gives a large application quick findings, and proves nothing that a later pass does not.
  bool is_early() const { return way <= Way::likeliest; }
};

/// Most bugs are between two runs of one script. After those, every pair of writers has its turn
/// before any has a second.
inline constexpr Pass passes[] = {
    {Pass::Way::glance, 2, 0, 1, Pass::Who::twins},
    {Pass::Way::glance, 2, 1, 4, Pass::Who::twins},
    {Pass::Way::glance, 2, 0, 1, Pass::Who::rivals},
    {Pass::Way::glance, 2, 0, 1, Pass::Who::writers},
    {Pass::Way::glance, 2, 1, 3, Pass::Who::rivals},
    {Pass::Way::splits, 2, 0, 1, Pass::Who::migration},
    {Pass::Way::likeliest, 2, 0, 1},
    {Pass::Way::splits, 2, 0, 2},
    {Pass::Way::inside, 2, 0, 2},
    {Pass::Way::splits, 2, 2, 6},
    {Pass::Way::inside, 2, 2, 4},
    {Pass::Way::splits, 3, 0, 1},
    {Pass::Way::checked, 2, 0, 4},
    {Pass::Way::checked, 3, 0, 1},
    {Pass::Way::splits, 4, 0, 1},
    {Pass::Way::splits, 2, 6, 24},
    {Pass::Way::free, 2, 0, 2},
    {Pass::Way::splits, 3, 1, 4},
    {Pass::Way::some_orders, 2, 0, 4},
    {Pass::Way::splits, 2, 1, 4, Pass::Who::migration},
    {Pass::Way::inside, 2, 4, 16},
    {Pass::Way::checked, 2, 4, 24},
    {Pass::Way::checked, 3, 1, 4},
    {Pass::Way::splits, 3, 4, 10},
    {Pass::Way::splits, 4, 1, 3},
    {Pass::Way::splits, 2, 24, 64},
    {Pass::Way::some_orders, 2, 4, 16},
    {Pass::Way::some_orders, 3, 0, 3},
    {Pass::Way::checked, 4, 0, 1},
    {Pass::Way::splits, 4, 3, 6},
    {Pass::Way::some_orders, 4, 0, 2},
    {Pass::Way::many_orders, 2, 0, 8},
};
inline constexpr std::size_t pass_count = std::size(passes);

/// How many of `all` there are up to and with the one that is named. No other name compiles.
constexpr std::size_t passes_through(Pass::Way way, std::size_t transactions,
                                     std::size_t first_trial, Pass::Who who = Pass::Who::all,
                                     const Pass* all = passes) {
  std::size_t i = 0;
  while (all[i].way != way || all[i].transactions != transactions ||
         all[i].first_trial != first_trial || all[i].who != who)
    ++i;
  return i + 1;
}

inline constexpr auto passes_for_writers =
    passes_through(Pass::Way::glance, 2, 0, Pass::Who::writers);
inline constexpr auto passes_for_migration =
    passes_through(Pass::Way::splits, 2, 0, Pass::Who::migration);
/// Each pair at its likeliest pauses, and then at every pause.
inline constexpr auto passes_near_verdict = passes_through(Pass::Way::likeliest, 2, 0);
inline constexpr auto passes_for_verdict = passes_through(Pass::Way::inside, 2, 0);
/// Each pair with several inputs.
inline constexpr auto passes_for_pairs = passes_through(Pass::Way::inside, 2, 2);
inline constexpr auto passes_for_checks = passes_through(Pass::Way::checked, 3, 0);
inline constexpr auto passes_for_fours = passes_through(Pass::Way::splits, 4, 0);

/// The passes of a search, in their order.
struct SearchPlan {
  std::vector<Pass> passes;
  /// With wrong data known, only so many are worth their time, for other trouble of that group.
  std::size_t after_wrong_data;
  /// Findings are known only after their batch. Later batches of glances double, up to a limit.
  std::size_t first_glances = SIZE_MAX;
  /// A trial is not played at a level where it can only do what it did at the one below, or be
  /// aborted, nor at a pause that must give what an earlier one gave. See like_splits.hpp.
  bool spares_plays = false;
};

inline const SearchPlan plan_for_scripts{{std::begin(passes), std::end(passes)},
                                         passes_through(Pass::Way::splits, 2, 6)};

}  // namespace pgconc::explore
