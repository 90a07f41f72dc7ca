#include "search.hpp"

#include <numeric>

#include "schedules.hpp"
#include "shrink.hpp"

namespace pgconc::explore {
namespace {

struct Pass {
  std::size_t transactions;
  std::size_t first_trial;
  std::size_t trials;             ///< up to this one
  std::size_t interleavings = 0;  ///< at most, for each trial; 0 for its split schedules
  std::size_t played_before = 0;  ///< a trial with no more interleavings has had them all
};

constexpr Pass passes[] = {
    {2, 0, 1},      {2, 1, 6},     {3, 0, 1},  {4, 0, 1},     {2, 6, 24},
    {3, 1, 4},      {2, 0, 4, 80}, {3, 4, 10}, {4, 1, 3},     {2, 24, 64},
    {2, 4, 16, 80}, {3, 0, 3, 40}, {4, 3, 6},  {4, 0, 2, 40}, {2, 0, 8, 1000, 80},
};

constexpr std::size_t last_pass_after_anomaly = 4;

Members sorted(Members members) {
  std::sort(members.begin(), members.end());
  return members;
}

bool is_among(const Members& members, const Assignment& assignment) {
  return std::all_of(members.begin(), members.end(),
                     [&](const Member& member) { return contains(assignment, member); });
}

bool may_conflict(const Members& group, const Player& player) {
  const auto is_left_out = [&](const Member& member) { return player.is_left_out(member.program); };
  if (std::any_of(group.begin(), group.end(), is_left_out)) return false;
  // A script with itself is always played, so that every script is.
  if (group.size() == 2 && group[0] == group[1]) return true;
  Order order(group.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    if (may_form_cycle(group, order, player)) return true;
  } while (std::next_permutation(order.begin() + 1, order.end()));
  return false;
}

}  // namespace

std::size_t Search::pass_count() {
  return std::size(passes);
}

std::int64_t Search::transactions_covered(std::size_t count) const {
  std::size_t most = 0;
  for (std::size_t i = 0; i < count; ++i) most = std::max(most, passes[i].transactions);
  return static_cast<std::int64_t>(std::min(most, most_transactions_));
}

/// Visits the positions of each group that could conflict, with repeats, until that gives false.
template <typename Visit>
void Search::for_each_group(const Assignment& assignment, std::size_t size, const Visit& visit) {
  for (Order positions(size); size <= most_transactions_;) {
    player_.check_time();
    Members group;
    for (const std::size_t position : positions) group.push_back(assignment[position]);
    if (may_conflict(group, player_) && !visit(positions)) return;
    const auto last = std::find_if(positions.rbegin(), positions.rend(),
                                   [&](std::size_t each) { return each + 1 < assignment.size(); });
    if (last == positions.rend()) return;
    std::fill(last.base() - 1, positions.end(), *last + 1);
  }
}

void Search::examine(const std::vector<Assignment>& assignments, std::size_t pass) {
  for_each_group(assignments.front(), passes[pass].transactions, [&](const Order& positions) {
    for (const Assignment& assignment : assignments) {
      Members group;
      for (const std::size_t position : positions) group.push_back(assignment[position]);
      examine_group(sorted(group), pass, false);
    }
    return true;
  });
  for (const Assignment& assignment : assignments)
    passes_[assignment] = std::max(passes_[assignment], pass + 1);
}

/// What went wrong at other levels, or before an edit, is the likeliest to go wrong here.
void Search::replay_known(const Assignment& assignment) {
  for (std::size_t& next = replayed_[assignment];
       next < findings_.size() && !has_anomaly(assignment); ++next) {
    if (findings_[next].kind != Race::Kind::anomaly) continue;
    Trial trial = findings_[next].trial;
    const auto takes_part = [&](Member& member) {
      const auto own = std::find_if(assignment.begin(), assignment.end(), [&](const Member& each) {
        return player_.operation(each.program).position ==
               player_.operation(member.program).position;
      });
      if (own != assignment.end()) member = *own;
      return own != assignment.end();
    };
    if (!std::all_of(trial.members.begin(), trial.members.end(), takes_part)) continue;
    try {
      const Play play = player_.play(trial, schedule_of(findings_[next].play));
      for (const Race& suspect : judge_.suspect(trial, play)) follow_up(suspect);
    } catch (const Unplayable&) {
      // The others go on without it.
    }
  }
}

bool Search::verify(const Assignment& assignment, std::size_t count) {
  replay_known(assignment);
  for (std::size_t& pass = passes_[assignment]; pass < count && !has_anomaly(assignment);) {
    for_each_group(assignment, passes[pass].transactions, [&](const Order& positions) {
      Members group;
      for (const std::size_t position : positions) group.push_back(assignment[position]);
      examine_group(sorted(group), pass, true);
      return !has_anomaly(assignment);
    });
    if (!has_anomaly(assignment)) ++pass;
  }
  return !has_anomaly(assignment);
}

bool Search::holds_anomaly(const Members& group, std::size_t below_size) const {
  return std::any_of(known_.begin(), known_.end(), [&](const Known& known) {
    return known.kind == Race::Kind::anomaly && known.members.size() < below_size &&
           std::includes(group.begin(), group.end(), known.members.begin(), known.members.end());
  });
}

void Search::examine_group(const Members& group, std::size_t number, bool until_anomaly) try {
  // A part of it shows an anomaly already, and would do so again and again.
  if (done_.count({group, number}) > 0 || holds_anomaly(group, group.size())) return;
  const Pass& pass = passes[number];
  // With one anomaly known, only the cheap search for other trouble is worth its time.
  if (number > last_pass_after_anomaly && holds_anomaly(group, group.size() + 1)) return;
  const std::vector<Trial> trials = collisions_.trials(group, pass.trials);
  bool is_cut_short = false;
  for (std::size_t i = pass.first_trial; i < trials.size() && !is_cut_short; ++i) {
    const PlaySchedule play = [&](const Schedule& schedule) -> std::optional<Play> {
      Play played = player_.play(trials[i], schedule);
      for (const Race& suspect : judge_.suspect(trials[i], played)) follow_up(suspect);
      Coverage& coverage = groups_[group];
      ++coverage.schedules;
      for (const Ending& ending : played.endings) {
        if (ending.kind != Ending::Kind::aborted) continue;
        ++coverage.aborts;
        break;
      }
      is_cut_short = holds_anomaly(group, group.size() + (until_anomaly ? 1 : 0));
      return is_cut_short ? std::nullopt : std::optional(std::move(played));
    };
    pass.interleavings == 0
        ? play_splits(trials[i], player_, judge_, play)
        : play_interleavings(trials[i], judge_, pass.played_before, pass.interleavings,
                             Random::derive(Random::derive(seed_, number), i), play);
  }
  if (!is_cut_short) done_.emplace(group, number);
} catch (const Unplayable&) {
  // The others go on without it.
}

std::vector<std::size_t> Search::unmet_partners(const Assignment& assignment,
                                                std::size_t position) const {
  std::vector<std::size_t> programs;
  for (const Member& other : assignment) {
    const Members pair = sorted({assignment[position], other});
    const auto done = done_.lower_bound({pair, 0});
    if (may_conflict(pair, player_) && (done == done_.end() || done->first != pair) &&
        !holds_anomaly(pair, pair.size() + 1))
      programs.push_back(other.program);
  }
  return programs;
}

Search::Known Search::known_of(const Race& finding) const {
  return {finding.kind, sorted(finding.trial.members), signature_of(finding, player_)};
}

bool Search::is_known(const Race& finding) const {
  const Known own = known_of(finding);
  return std::any_of(known_.begin(), known_.end(), [&](const Known& known) {
    // A third transaction can join the queue of any deadlock, which does not make it another.
    const bool is_larger =
        own.kind == Race::Kind::deadlock && own.members.size() > known.members.size();
    return known.kind == own.kind && (known.signature == own.signature || is_larger) &&
           std::includes(own.members.begin(), own.members.end(), known.members.begin(),
                         known.members.end());
  });
}

void Search::follow_up(const Race& suspect) {
  if (is_known(suspect)) return;
  std::optional<Race> confirmed = judge_.confirm(suspect);
  if (!confirmed || is_known(*confirmed)) return;
  const auto keep = [&] {
    if (is_known(*confirmed)) return;
    known_.push_back(known_of(*confirmed));
    findings_.push_back(std::move(*confirmed));
  };
  try {
    confirmed = shrunk(*confirmed, player_, judge_);
  } catch (const std::exception&) {
    // It is true as it is, whatever has ended the search.
    keep();
    throw;
  }
  keep();
  known_.push_back(known_of(suspect));
}

std::vector<const Race*> Search::findings_of(const Assignment& assignment, Race::Kind kind) const {
  std::vector<const Race*> found;
  for (const Race& finding : findings_) {
    if (finding.kind == kind && is_among(finding.trial.members, assignment))
      found.push_back(&finding);
  }
  return found;
}

Coverage Search::coverage_of(const Assignment& assignment) const {
  Coverage sum;
  for (const auto& [group, coverage] : groups_) {
    if (!is_among(group, assignment)) continue;
    sum.schedules += coverage.schedules;
    sum.aborts += coverage.aborts;
    sum.transactions = std::max(sum.transactions, static_cast<std::int64_t>(group.size()));
  }
  if (const auto known = passes_.find(assignment); known != passes_.end())
    sum.passes = known->second;
  return sum;
}

}  // namespace pgconc::explore
