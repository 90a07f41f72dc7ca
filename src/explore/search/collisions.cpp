#include "collisions.hpp"

#include <numeric>

#include "sampled_rows.hpp"

namespace pgconc::explore {
namespace {

constexpr std::size_t most_landmarks = 4;
constexpr int scattered_foci = 5;
constexpr int seeded_foci = 2;
/// A long script is tried on fewer foci, so that it takes about so many steps.
constexpr std::size_t steps_to_try = 150;

/// Whether the draw, counted from 0 up to `draws`, gets its second value in that transaction.
using Pattern = std::function<bool(std::size_t transaction, int draw, int draws)>;

std::vector<Pattern> patterns(int most_draws) {
  std::vector<Pattern> all = {
      [](std::size_t, int, int) { return false; },
      // The same two rows in opposite orders, as for a deadlock.
      [](std::size_t transaction, int draw, int) { return (transaction + draw) % 2 == 1; },
      // Two rows of one group, as for a write skew.
      [](std::size_t transaction, int draw, int draws) {
        return draw == draws - 1 && transaction % 2 == 1;
      },
      [](std::size_t, int draw, int) { return draw % 2 == 1; },
  };
  for (int only = 0; only < most_draws; ++only) {
    all.emplace_back([only](std::size_t transaction, int draw, int) {
      return draw == only && transaction % 2 == 1;
    });
  }
  return all;
}

std::int64_t work_in(const Play& alone) {
  if (alone.endings[0].kind != Ending::Kind::committed) return 0;
  return 1 + static_cast<std::int64_t>(alone.changes.size()) +
         count_if(alone.steps, [](const Step& step) { return !step.rows.rows.empty(); });
}

}  // namespace

Trial Collisions::trial_of(const Members& members, std::size_t focus) const {
  std::vector<const OperationFacts*> programs;
  for (const Member& member : members) add_once(programs, &crew_.mix.operation(member.program));
  Trial trial{members, focus < foci_.size() ? foci_[focus] : Focus{Focus::Kind::scattered},
              std::vector<Picks>(members.size())};
  Focus& own = trial.focus;
  if (focus >= foci_.size()) own.value = static_cast<std::int64_t>(Random::derive(seed_, focus));
  own.rows =
      rows_that_share_values(programs, Random::derive(own.value, static_cast<int>(own.kind)));
  return trial;
}

/// Equal for two trials only if their transactions get the same values.
Order Collisions::inputs_of(const Trial& trial, std::size_t focus) const {
  Order inputs;
  for (std::size_t i = 0; i < trial.size(); ++i) {
    const OperationFacts& operation = crew_.mix.operation(trial, i);
    const Habits& habits = habits_.at(trial.members[i].program);
    if (habits.draws_numbers || habits.draws != static_cast<int>(operation.samples.size())) {
      inputs.insert(inputs.end(), {focus, trial.picks[i]});
    }
    FocusedDraws draws(trial.focus, trial.picks[i]);
    for (const script::Samples* samples : operation.samples) inputs.push_back(draws.row(*samples));
  }
  return inputs;
}

/// On those of the first so many foci that each has not had.
void Collisions::try_alone(const Programs& programs, std::size_t foci) {
  for (const std::size_t program : programs) habits_[program];
  std::vector<std::vector<std::shared_ptr<const Play>>> plays(programs.size());
  const auto job = [&](std::size_t i, Judge& judge) {
    const Habits& habits = habits_.at(programs[i]);
    const bool is_fixed = habits.draws == 0 || judge.mix.operation(programs[i]).is_migration;
    std::map<Order, std::shared_ptr<const Play>> by_rows;
    plays[i].clear();
    bool has_worked = any_of(habits.work, [](std::int64_t work) { return work > 0; });
    for (std::size_t focus = habits.work.size(); focus < foci; ++focus) {
      if (focus > 0 && (is_fixed || (has_worked && focus * habits.steps > steps_to_try))) break;
      Trial trial = trial_of({{programs[i]}}, focus);
      trial.purpose = Trial::Purpose::probe;
      std::shared_ptr<const Play>& play = by_rows[inputs_of(trial, focus)];
      if (!play) play = judge.serial(trial, {0});
      has_worked |= work_in(*plays[i].emplace_back(play)) > 0;
    }
    return true;
  };
  crew_.run(programs.size(), job, [&](std::size_t i) {
    Habits& habits = habits_[programs[i]];
    for (const std::shared_ptr<const Play>& play : plays[i]) {
      crew_.mix.operations[programs[i]]->learn(*play);
      habits.draws = std::min(std::max(habits.draws, play->endings[0].draws), most_picks);
      habits.steps = std::max(habits.steps, play->steps.size());
      habits.work.push_back(work_in(*play));
      habits.draws_numbers |= !play->lows.empty();
      lows_.insert(play->lows.begin(), play->lows.end());
    }
  });
}

void Collisions::add_foci(const Programs& programs) {
  // Ranges that start at different values overlap from the later start on.
  std::vector<std::int64_t> landmarks(lows_.begin(), lows_.end());
  for (const std::size_t program : programs) {
    // Another's draws should reach them.
    for (const std::int64_t constant : crew_.mix.operation(program).constants)
      add_once(landmarks, constant);
  }
  foci_.push_back({Focus::Kind::ends});
  for (const std::int64_t value : landmarks) {
    if (!lows_.empty() && value > *lows_.begin() && foci_.size() < 2 + most_landmarks)
      foci_.push_back({Focus::Kind::near, value});
  }
  foci_.push_back({Focus::Kind::near, INT64_MAX});
  for (int i = 0; i < scattered_foci; ++i) foci_.push_back({Focus::Kind::scattered, i});
}

void Collisions::introduce(const Programs& programs) {
  try_alone(programs, 1);
  if (foci_.size() == 1) add_foci(programs);
}

void Collisions::meet(const Programs& programs) {
  introduce(programs);
  try_alone(programs, foci_.size());
  const auto job = [&](std::size_t i, Judge& judge) {
    const Members alone = {{programs[i]}};
    if (programs[i] != judge.mix.migration) judge.meet(trial_of(alone, best_foci(alone).front()));
    return true;
  };
  crew_.run(programs.size(), job, [](std::size_t) {});
}

/// Those on which the members did the most come first. Some from the seed follow.
Order Collisions::best_foci(const Members& members) const {
  std::vector<std::int64_t> work(foci_.size());
  for (const Member& member : members) {
    const std::vector<std::int64_t>& own = habits_.at(member.program).work;
    for (std::size_t i = 0; i < own.size(); ++i) work[i] += own[i] - own[0];
    // Nothing is known of the others, unless it draws nothing.
    for (std::size_t i = own.size(); own.size() > 1 && i < work.size(); ++i) work[i] -= own[0];
  }
  Order order(foci_.size() + seeded_foci);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end() - seeded_foci,
                   [&](std::size_t a, std::size_t b) { return work[a] > work[b]; });
  return order;
}

std::vector<Trial> Collisions::trials(const Members& members, std::size_t count) const {
  int most_draws = 0;
  for (const Member& member : members)
    most_draws = std::max(most_draws, habits_.at(member.program).draws);
  const Order foci = best_foci(members);
  std::vector<Trial> all;
  std::set<Order> seen;
  std::map<std::size_t, Trial> by_focus;
  const auto add = [&](std::size_t rank, const Pattern& pattern) {
    std::vector<Picks> picks(members.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      const int draws = habits_.at(members[i].program).draws;
      for (int draw = 0; draw < draws; ++draw)
        picks[i] |= static_cast<Picks>(pattern(i, draw, draws) ? 1U << draw : 0U);
    }
    const std::size_t focus = foci[most_draws == 0 ? 0 : rank % foci.size()];
    if (all.size() == count) return;
    if (by_focus.count(focus) == 0) by_focus[focus] = trial_of(members, focus);
    Trial& trial = by_focus[focus];
    trial.picks = std::move(picks);
    if (seen.insert(inputs_of(trial, focus)).second) all.push_back(trial);
  };
  const std::vector<Pattern> fixed = patterns(most_draws);
  if (members.size() == 2) {
    const OperationFacts& one = crew_.mix.operation(members[0].program);
    const OperationFacts& other = crew_.mix.operation(members[1].program);
    if (one.position == other.position) add(0, fixed[0]);
    for (const std::array<std::size_t, 2>& rows :
         all.size() < count ? rows_that_collide(one, other) : RowPairs()) {
      Trial trial = all.empty() ? trial_of(members, foci[0]) : all[0];
      trial.focus.rows[one.samples[0]->name()][0] = rows[0];
      // The first draw of the second gets the second row, also where both sample one file.
      trial.focus.rows[other.samples[0]->name()][1] = rows[1];
      trial.picks = {0, 1};
      if (all.size() < count && seen.insert(inputs_of(trial, foci[0])).second) all.push_back(trial);
    }
  }
  for (std::size_t i = 0; i < std::max(fixed.size(), foci.size() + 1); ++i) {
    if (i < fixed.size()) add(0, fixed[i]);
    if (i >= 2) add(i - 1, fixed[0]);
    if (i >= 4) add(i - 3, fixed[1]);
  }
  Random random(seed_);
  const Pattern any = [&](std::size_t, int, int) { return random.up_to(1) == 1; };
  for (std::size_t tries = 0; tries < 8 * count && all.size() < count; ++tries)
    add(tries % 2 == 0 ? 0 : random.up_to(foci.size() - 1), any);
  return all;
}

}  // namespace pgconc::explore
