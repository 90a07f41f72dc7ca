#include "group_search.hpp"

#include "like_splits.hpp"
#include "schedules.hpp"
#include "shrink.hpp"

namespace pgconc::explore {
namespace {

using Way = Pass::Way;

constexpr std::size_t some_orders_of_pair = 80;
constexpr std::size_t some_orders_of_more = 40;
constexpr std::size_t many_orders = 1000;

/// True if it has played all the splits, whether or not that was asked for.
bool play_trial(Trial& trial, const Pass& pass, Judge& judge, std::uint64_t seed,
                const PlaySchedule& play) try {
  switch (pass.way) {
    case Way::glance:
    case Way::likeliest:
      return play_splits(trial, judge, Pauses::likeliest, play);
    case Way::splits:
      if (pass.who != Pass::Who::migration)
        return play_splits(trial, judge, Pauses::contested, play);
      // The script that runs after the whole migration.
      return play({{},
                   trial.members[0].program == judge.mix.migration ? Order{0, 1} : Order{1, 0}}) &&
             play_splits(trial, judge, Pauses::all, play);
    case Way::checked:
      trial.purpose = Trial::Purpose::check;
      play_splits(trial, judge, Pauses::all, play);
      break;
    case Way::inside:
      play_inner_splits(trial, judge, play);
      break;
    case Way::free:
      play_freely(trial, judge, play);
      break;
    case Way::some_orders:
      play_interleavings(trial, judge, 0,
                         trial.size() == 2 ? some_orders_of_pair : some_orders_of_more, seed, play);
      break;
    case Way::many_orders:
      play_interleavings(trial, judge, some_orders_of_pair, many_orders, seed, play);
      break;
  }
  return false;
} catch (const NoStart&) {
  return true;
}

}  // namespace

bool GroupProgress::has_had(Way way, std::size_t trial) const {
  return ((trials[static_cast<std::size_t>(way)] >> trial) & 1U) != 0;
}

void GroupProgress::note(Way way, std::size_t trial) {
  trials[static_cast<std::size_t>(way)] |= std::uint64_t{1} << trial;
}

void GroupProgress::add(const GroupProgress& other) {
  schedules += other.schedules;
  aborts += other.aborts;
  rough |= other.rough;
  splits.insert(other.splits.begin(), other.splits.end());
  for (std::size_t way = 0; way < trials.size(); ++way) trials[way] |= other.trials[way];
}

GroupProgress GroupSearch::progress_of(const Members& group) const {
  GroupProgress sum;
  for (const Yield* yield : {&earlier_, &std::as_const(own_)}) {
    if (const auto own = yield->groups.find(group); own != yield->groups.end())
      sum.add(own->second);
  }
  return sum;
}

void GroupSearch::examine(const Members& group, const Members& lower, const SearchPlan& plan,
                          std::size_t number, const NumberedTrials& trials, std::uint64_t seed) {
  const Pass& pass = plan.passes[number];
  // A part of it that leaves wrong data would do so again and again.
  const bool skips_own = number >= plan.after_wrong_data || pass.way == Way::checked;
  const auto is_over = [&] {
    const std::size_t size = group.size() + (skips_own ? 1 : 0);
    return has_objection_ || earlier_.races.has_wrong_data(group, size) ||
           own_.races.has_wrong_data(group, size);
  };
  if (is_over()) return;
  const GroupProgress before = progress_of(group);
  const GroupProgress below = plan.spares_plays ? progress_of(lower) : GroupProgress();
  GroupProgress& progress = own_.groups[group];
  for (const auto& numbered : trials) {
    const std::size_t i = numbered.first;
    if (before.has_had(pass.way, i)) continue;
    const std::uint64_t bit = std::uint64_t{1} << i;
    Trial trial = numbered.second;
    trial.members = group;
    Visit visit{Race::Origin{group, std::max(pass.way, Way::likeliest), i},
                pass.way == Way::glance && !own_.races.has_cause_beyond(earlier_.races)};
    const auto play_one = [&](const Schedule& schedule) -> std::optional<Play> {
      std::array split{i, schedule.priority.back(), schedule.moves.size()};
      if (pass.way <= Way::splits && before.splits.count(split) + progress.splits.count(split) > 0)
        return Play();
      const int deferred = visit.deferred;
      Play played = play(trial, schedule, visit);
      if (pass.is_early() && visit.deferred == deferred) progress.splits.insert(split);
      for (const std::size_t last = plan.spares_plays ? last_like_pause(played) : 0;
           ++split[2] <= last;)
        progress.splits.insert(split);
      if (visit.has_suspect || (plan.spares_plays && group.front().level == 0 &&
                                has_friction(played, judge_.mix.catalog)))
        progress.rough |= bit;
      ++progress.schedules;
      progress.aborts += played.has_abort() ? 1 : 0;
      return is_over() ? std::nullopt : std::optional(std::move(played));
    };
    // The reader of a new finding is told what each level does about it.
    const bool is_spared = below.has_had(Way::splits, i) && (below.rough & bit) == 0 &&
                           !own_.races.has_cause_beyond(earlier_.races);
    const bool has_split =
        is_spared ||
        play_trial(trial, pass, judge_, Random::derive(Random::derive(seed, number), i), play_one);
    if (is_over()) return;
    progress.note(pass.way, i);
    // These ways each include the ones before.
    const Way done = visit.deferred > 0 ? Way::glance
                     : has_split        ? Way::splits
                     : pass.is_early()  ? Way::likeliest
                                        : pass.way;
    for (const Way way : {Way::glance, Way::likeliest, Way::splits}) {
      if (way <= done && done <= Way::splits) progress.note(way, i);
    }
  }
}

Play GroupSearch::play(const Trial& trial, const Schedule& schedule) {
  Visit visit;
  return play(trial, schedule, visit);
}

Play GroupSearch::play(const Trial& trial, const Schedule& schedule, Visit& visit) {
  Play played = judge_.play(trial, schedule);
  for (const Race& suspect : judge_.suspect(trial, played)) follow_up(suspect, visit);
  return played;
}

void GroupSearch::play_all_splits(const Trial& trial) {
  play_splits(trial, judge_, Pauses::all, [&](const Schedule& schedule) {
    return has_objection_ ? std::nullopt : std::optional(play(trial, schedule));
  });
}

void GroupSearch::follow_up(const Race& suspect, Visit& visit) {
  visit.has_suspect = true;
  const auto is_known = [&](const Race& race) {
    return earlier_.races.knows(race) || own_.races.knows(race);
  };
  if (is_known(suspect)) return;
  const auto can_wait = [&](const Cause& cause) {
    return cause.kind == Cause::Kind::stale_read || earlier_.races.has_cause(cause.key);
  };
  if (visit.is_hurried && all_of(suspect.causes, can_wait)) {
    ++visit.deferred;
    return;
  }
  std::optional<Race> confirmed = judge_.confirm(suspect);
  if (!confirmed || is_known(*confirmed)) return;
  const Order& moves = suspect.play.schedule.moves;
  const bool is_least =
      suspect.trial.size() == 2 &&
      (suspect.play.schedule.head_start ||
       std::adjacent_find(moves.begin(), moves.end(), std::not_equal_to()) == moves.end());
  try {
    if (!is_least) confirmed = shrunk(*confirmed, judge_);
  } catch (const std::exception&) {
    // It is true as it is, whatever has ended the search.
    own_.races.add(std::move(*confirmed));
    throw;
  }
  confirmed->origin = visit.origin;
  has_objection_ = has_objection_ || (objection_ && objection_(*confirmed));
  own_.races.add(std::move(*confirmed));
  own_.races.mark_as_known(suspect);
}

}  // namespace pgconc::explore
