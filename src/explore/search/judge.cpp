#include "judge.hpp"

#include "arbitrary_picks.hpp"
#include "causes.hpp"
#include "pgconc/plan/conditions.hpp"

namespace pgconc::explore {
namespace {

constexpr std::size_t most_remembered_bytes = std::size_t{16} << 20U;

/// A value that is random passes for a steady one once in a million times.
constexpr int confirmations = 10;
/// Long plays have fewer, so that they take about so many steps.
constexpr std::size_t steps_to_confirm = 200;
constexpr int fewest_confirmations = 2;
/// The same programs have had the full number, which showed what varies among them.
constexpr int later_confirmations = 1;
/// Two plays with random values may differ in a way that does not show which columns vary.
constexpr int tries_to_repeat = 16;
constexpr int tries_of_free_run = 20;

Programs programs_of(const Trial& trial) {
  Programs programs;
  for (const Member& member : trial.members) programs.push_back(member.program);
  return programs;
}

/// `first` comes first, since it is the likeliest to match.
std::vector<Order> permutations(const Order& first) {
  std::vector<Order> all{first};
  for (Order order = first; std::next_permutation(order.begin(), order.end()), order != first;)
    all.push_back(order);
  return all;
}

Trial at_lowest_level(Trial trial) {
  for (Member& member : trial.members) member = {member.program};
  return trial;
}

bool migrates(const Trial& trial, const Mix& mix) {
  return mix.migration && contains(programs_of(trial), *mix.migration);
}

bool same_survivors(const Play& first, const Play& second) {
  const Order some = first.survivors();
  const Order others = second.survivors();
  return std::is_permutation(some.begin(), some.end(), others.begin(), others.end());
}

}  // namespace

void Judge::meet(const Trial& alone, const Play* earlier) {
  const Play first = earlier != nullptr ? *earlier : play_serially(alone, {0});
  learn(alone, first, play_serially(alone, {0}));
  Noise in_tables = learnt_.noise[programs_of(alone)];
  in_tables.results.clear();
  learnt_.common_noise.add(in_tables);
}

void Judge::admit(const Trial& trial) const {
  if (plays_ >= allowance_.plays || Clock::now() > allowance_.deadline) throw OutOfTime();
  for (const Member& member : trial.members) {
    if (mix.is_left_out(member.program)) throw Unplayable();
  }
}

Play Judge::play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) {
  admit(trial);
  ++plays_;
  return player_.play(trial, schedule, deadlocks);
}

const Noise& Judge::noise_of(const Trial& trial) {
  const auto [entry, is_new] = noise_.try_emplace(programs_of(trial));
  if (!is_new) return entry->second;
  Noise& noise = entry->second = known_.common_noise;
  std::vector<Programs> sources = {entry->first};
  for (const std::size_t program : entry->first) sources.push_back({program});
  for (const Programs& programs : sources) {
    if (const auto own = known_.noise.find(programs); own != known_.noise.end())
      noise.add(own->second);
  }
  for (const OperationFacts* operation : mix.operations) noise.has_lists |= operation->builds_lists;
  return noise;
}

/// As `learn_noise`. Only what these two plays show is passed on to later jobs.
bool Judge::learn(const Trial& trial, const Play& first, const Play& second) {
  Noise& own = learnt_.noise[programs_of(trial)];
  own.has_lists = noise_of(trial).has_lists;
  learn_noise(trial, first, second, own);
  return learn_noise(trial, first, second, noise_[programs_of(trial)]);
}

Play Judge::play_serially(const Trial& trial, const Order& order) {
  Play played = play(at_lowest_level(trial), {{}, order});
  note_serial(trial, order, played);
  return played;
}

void Judge::note_serial(const Trial& trial, const Order& order, const Play& played) {
  for (const Step& step : played.steps) {
    if (!step.sqlstate.empty())
      learnt_.serial_errors.insert(
          {trial.members[step.connection].program, step.number, step.sqlstate});
  }
  for (const std::size_t connection : order)
    learnt_.activities[trial.members[connection].program].note(played, connection);
  if (learnt_.serial_failure.empty() && !played.failed_check.empty())
    learnt_.serial_failure = played.failed_check + ": " + played.check_detail;
}

Judge::SerialKey Judge::key_of(const Trial& trial, const Order& order) {
  return {programs_of(trial), trial.focus, trial.picks, trial.purpose, order};
}

std::shared_ptr<const Play> Judge::serial(const Trial& trial, const Order& order) {
  SerialKey key = key_of(trial, order);
  if (const auto known = serial_.find(key); known != serial_.end()) return known->second;
  admit(trial);
  std::shared_ptr<const Play> played = player_.recall(trial, order);
  if (played) {
    note_serial(trial, order, *played);
    recalled_.insert(key);
  } else {
    played = std::make_shared<const Play>(play_serially(trial, order));
  }
  remembered_bytes_ += played->rough_bytes();
  if (remembered_bytes_ > most_remembered_bytes) {
    serial_.clear();
    remembered_bytes_ = 0;
  }
  return serial_[std::move(key)] = played;
}

/// Plays the order once more. False if that is not like the first time, whatever is ignored.
bool Judge::repeats(const Trial& trial, const Order& order) {
  const auto is_unsteady = [&](std::size_t connection) {
    const std::size_t program = trial.members[connection].program;
    return known_.unsteady.count(program) + learnt_.unsteady.count(program) > 0;
  };
  const std::shared_ptr<const Play> before = serial(trial, order);
  const Play again = play_serially(trial, order);
  if (learn(trial, *before, again)) return true;
  // The first of all plays may have filled a cache.
  if (recalled_.erase(key_of(trial, order)) > 0) {
    serial_[key_of(trial, order)] = std::make_shared<const Play>(again);
    return false;
  }
  if (differ_by_picks_alone(*before, again) || all_of(order, is_unsteady)) return false;
  for (int i = 0; i < tries_to_repeat; ++i) {
    learn(trial, *before, play_serially(trial, order));
    if (learn(trial, *before, again)) return true;
  }
  for (const std::size_t connection : order)
    learnt_.unsteady.insert(trial.members[connection].program);
  return false;
}

/// An error that follows a migration is one too, so there the script is only played alone.
bool Judge::happens_serially(const Trial& trial, const Play& play, std::size_t connection) {
  const Step& step = play.steps[play.endings[connection].step];
  const std::tuple error{trial.members[connection].program, step.number, step.sqlstate};
  const auto is_known = [&] {
    return known_.serial_errors.count(error) + learnt_.serial_errors.count(error) > 0;
  };
  // Every subset that could run before it is the start of some order.
  for (const Order& order :
       permutations(migrates(trial, mix) ? Order{connection} : play.replay().priority)) {
    if (is_known()) return true;
    serial(trial, order);
  }
  return is_known();
}

/// Nothing if a serial order matches, or if the play cannot be judged.
std::optional<std::vector<Race::Departure>> Judge::departures_of(const Trial& trial,
                                                                 const Play& play) {
  const Order survivors = play.survivors();
  // A second try takes other ids than any serial order does.
  const auto took_other_ids = [&](std::size_t each) {
    return play.endings[each].has_retried &&
           !mix.operation(trial, each).footprint.sequences.empty();
  };
  if (survivors.empty() || any_of(survivors, took_other_ids)) return std::nullopt;
  std::vector<Race::Departure> departures;
  bool ends_alike = false;
  for (const Order& order : permutations(survivors)) {
    std::shared_ptr<const Play> reference = serial(trial, order);
    std::optional<OutcomeDifference> found =
        difference(trial, survivors, play, *reference, noise_of(trial));
    if (!found) return std::nullopt;
    // One that gave up halfway says nothing, unless it does that in some serial order too.
    ends_alike = ends_alike || all_of(order, [&](std::size_t each) {
                   return play.endings[each].kind == Ending::Kind::committed ||
                          play.endings[each].kind == reference->endings[each].kind;
                 });
    departures.push_back({order, std::move(reference), std::move(*found)});
  }
  if (!ends_alike || skipping_explains(trial, play)) return std::nullopt;
  return departures;
}

/// SKIP LOCKED is meant to see other transactions. So what happened until it ran is taken as
/// given, and only the rest must be serial.
bool Judge::skipping_explains(const Trial& trial, const Play& play) {
  if (play.moves_until_skip == 0) return false;
  const Order survivors = play.survivors();
  if (survivors.size() < trial.size()) return true;
  const Order given(play.moves.begin(),
                    play.moves.begin() + static_cast<std::ptrdiff_t>(play.moves_until_skip));
  const std::vector<Order> orders = permutations(survivors);
  return any_of(orders, [&](const Order& order) {
    const Play reference = this->play(trial, {given, order});
    return reference.moves == play.moves || reference.has_abort() ||
           !difference(trial, survivors, play, reference, noise_of(trial));
  });
}

bool Judge::only_concurrency_fails_check(const Trial& trial, const Play& play) {
  if (play.failed_check.empty()) return false;
  const std::vector<Order> orders = permutations(play.survivors());
  return all_of(orders,
                [&](const Order& order) { return serial(trial, order)->failed_check.empty(); });
}

Race Judge::with_causes(Race race) {
  race.misread = first_misread(race, mix, noise_of(race.trial));
  race.causes = causes_of(race, mix, noise_of(race.trial),
                          [&](std::size_t connection) { return serial(race.trial, {connection}); });
  for (Race::Departure& departure : race.departures) {
    if (!race.misread) break;
    // A request's reads are not its outcome, so a reader is shown the rows that the cause names.
    for (OutcomeDifference& rows :
         table_differences(race.play, *departure.reference, noise_of(race.trial))) {
      if (race.causes.front().tables.count(mix.catalog.tables.at(*rows.table).root) > 0)
        departure.difference = std::move(rows);
    }
  }
  return race;
}

std::vector<Race> Judge::suspect(const Trial& trial, const Play& play) {
  std::vector<Race> races;
  const auto add = [&](Race race) { races.push_back(with_causes(std::move(race))); };
  if (trial.purpose == Trial::Purpose::check) {
    if (only_concurrency_fails_check(trial, play)) add({Race::Kind::anomaly, trial, play});
    return races;
  }
  if (!play.deadlock.empty()) add({Race::Kind::deadlock, trial, play});
  for (std::size_t i = 0; i < trial.size(); ++i) {
    if (play.endings[i].kind == Ending::Kind::failed && !happens_serially(trial, play, i))
      add({Race::Kind::error, trial, play, {}, play.endings[i].step});
  }
  if (migrates(trial, mix)) return races;
  if (std::optional<std::vector<Race::Departure>> departures = departures_of(trial, play))
    add({Race::Kind::anomaly, trial, play, std::move(*departures)});
  return races;
}

std::optional<Race> Judge::confirm(const Race& race) {
  // A wait in a queue can look like a deadlock, which the server then resolves with no victim.
  const bool is_deadlock = race.kind == Race::Kind::deadlock;
  for (int left = race.play.schedule.head_start ? tries_of_free_run : 1; left > 0; --left) {
    const Play again = play(race.trial, race.play.replay(),
                            is_deadlock ? Deadlocks::left_to_server : Deadlocks::cancelled);
    // The server's choice of a victim depends on timing, so no more must depend on it.
    if (is_deadlock && !again.deadlock.empty()) return race;
    if (is_deadlock) continue;
    for (const Race& fresh : suspect(race.trial, again)) {
      if (fresh.kind != race.kind) continue;
      if (fresh.departures.empty()) return fresh;
      // Its causes change with what the repeats teach.
      const std::size_t recalled = recalled_.size();
      if (confirm_departures(fresh)) return with_causes(fresh);
      return recalled_.size() < recalled ? confirm(race) : std::nullopt;
    }
  }
  return std::nullopt;
}

bool Judge::confirm_departures(const Race& race) {
  const Trial& trial = race.trial;
  const auto still_departs = [&] {
    return all_of(race.departures, [&](const auto& each) {
      return difference(trial, each.order, race.play, *each.reference, noise_of(trial)).has_value();
    });
  };
  for (const Race::Departure& departure : race.departures) {
    if (!repeats(trial, departure.order) || !still_departs()) return false;
  }
  const Programs programs = programs_of(trial);
  const int rounds = known_.confirmed.count(programs) + learnt_.confirmed.count(programs) > 0
                         ? later_confirmations
                         : std::clamp(static_cast<int>(steps_to_confirm / race.play.steps.size()),
                                      fewest_confirmations, confirmations);
  const bool is_free = race.play.schedule.head_start.has_value();
  for (int round = 0; round < rounds; ++round) {
    if ((!is_free && !learn(trial, race.play, play(trial, race.play.replay()))) ||
        !repeats(trial, race.departures[round % 2 == 0 ? 0 : race.departures.size() - 1].order) ||
        !still_departs()) {
      return false;
    }
  }
  learnt_.confirmed.insert(programs);
  if (!arbitrary_picks_explain(race, noise_of(trial), mix) && !start_times_explain(race) &&
      !happens_at_serializable(race))
    return true;
  ++learnt_.dismissed;
  return false;
}

/// A transaction's now() is the time of its BEGIN, which need not follow the serial order.
bool Judge::start_times_explain(const Race& race) {
  if (mix.operation(race.trial, 0).is_request) return false;
  const Trial plain = at_lowest_level(race.trial);
  return any_of(race.departures, [&](const auto& each) {
    Schedule schedule{{}, each.order};
    for (const std::size_t mover : race.play.moves) {
      if (contains(each.order, mover)) add_once(schedule.early, mover);
    }
    return schedule.early != each.order &&
           !difference(plain, each.order, race.play, play(plain, schedule), noise_of(plain));
  });
}

/// The server guarantees a serial order among serializable transactions. If they give the same
/// outcome, its cause is something else, such as the order of rows on disk.
bool Judge::happens_at_serializable(const Race& race) {
  Trial strict = race.trial;
  for (std::size_t i = 0; i < strict.size(); ++i) {
    const OperationFacts& program = mix.operation(strict, i);
    if (race.play.endings[i].transactions > 1 || !program.takes_level) return false;
    strict.members[i] = {strict.members[i].program, plan::isolation_levels().size() - 1,
                         !program.named_level.empty()};
  }
  const Play again = play(strict, race.play.replay());
  return same_survivors(again, race.play) &&
         !difference(strict, again.survivors(), race.play, again, noise_of(strict));
}

}  // namespace pgconc::explore
