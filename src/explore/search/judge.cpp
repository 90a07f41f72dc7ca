#include "judge.hpp"

#include <numeric>

#include "arbitrary_picks.hpp"
#include "pgconc/plan/conditions.hpp"

namespace pgconc::explore {
namespace {

constexpr std::size_t most_remembered_bytes = std::size_t{128} << 20U;

/// A value that is random passes for a steady one once in a million times.
constexpr int confirmations = 10;
/// Where a play takes longer than this, there are fewer.
constexpr Duration slow_play = std::chrono::milliseconds(100);
constexpr int slow_confirmations = 3;
/// The same programs have had the full number, which showed what varies among them.
constexpr int later_confirmations = 1;

std::vector<std::size_t> programs_of(const Trial& trial) {
  std::vector<std::size_t> programs;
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

std::size_t rough_bytes(const Play& play) {
  std::size_t bytes = 0;
  for (const Step& step : play.steps) {
    bytes += sizeof(Step) + step.sql.size();
    for (const Values& row : step.rows.rows) {
      for (const auto& value : row) bytes += sizeof(value) + (value ? value->size() : 0);
    }
  }
  for (const auto& entry : play.changes) {
    for (const auto* versions : {&entry.second.removed, &entry.second.added}) {
      for (const auto& version : *versions)
        bytes += 200 + 2 * version.text.size() + 40 * version.values.size();
    }
  }
  return bytes + 1000;
}

bool has_abort(const Play& play) {
  return std::any_of(play.endings.begin(), play.endings.end(),
                     [](const Ending& ending) { return ending.kind == Ending::Kind::aborted; });
}

bool same_survivors(const Play& first, const Play& second) {
  const Order some = first.survivors();
  const Order others = second.survivors();
  return std::is_permutation(some.begin(), some.end(), others.begin(), others.end());
}

}  // namespace

Schedule schedule_of(const Play& play) {
  Schedule schedule{play.moves, Order(play.endings.size())};
  std::iota(schedule.priority.begin(), schedule.priority.end(), 0);
  return schedule;
}

void Judge::meet(const Trial& alone) {
  common_noise_.has_lists =
      common_noise_.has_lists || player_.operation(alone.members[0].program).builds_lists;
  play_serially(alone, {0});
  follow_sequences();
  const Play first = play_serially(alone, {0});
  learn_noise(alone, first, play_serially(alone, {0}), common_noise_);
}

/// Ids have other values once their sequence is rewound.
void Judge::follow_sequences() {
  if (!player_.find_used_sequences()) return;
  serial_.clear();
  noise_.clear();
  confirmed_.clear();
}

Noise& Judge::noise_of(const Trial& trial) {
  return noise_.emplace(programs_of(trial), common_noise_).first->second;
}

Play Judge::play_serially(const Trial& trial, const Order& order) {
  Trial plain = trial;
  for (Member& member : plain.members) member = {member.program};
  Play play = player_.play(plain, {{}, order});
  for (const Step& step : play.steps) {
    if (!step.sqlstate.empty())
      serial_errors_.insert({trial.members[step.connection].program, step.number, step.sqlstate});
  }
  if (!serial_failure_) serial_failure_ = play.failed_check;
  return play;
}

std::shared_ptr<const Play> Judge::serial(const Trial& trial, const Order& order) {
  SerialKey key{programs_of(trial), trial.focus, trial.picks, order};
  if (const auto known = serial_.find(key); known != serial_.end()) return known->second;
  auto play = std::make_shared<const Play>(play_serially(trial, order));
  remembered_bytes_ += rough_bytes(*play);
  if (remembered_bytes_ > most_remembered_bytes) {
    serial_.clear();
    remembered_bytes_ = 0;
  }
  return serial_[std::move(key)] = play;
}

/// Plays the order once more. False if that is not like the first time, whatever is ignored.
bool Judge::repeats(const Trial& trial, const Order& order) {
  const std::shared_ptr<const Play> before = serial(trial, order);
  const Play again = play_serially(trial, order);
  if (learn_noise(trial, *before, again, noise_of(trial))) return true;
  if (differ_by_picks_alone(*before, again)) return false;
  for (const std::size_t connection : order) unsteady_.insert(trial.members[connection].program);
  return false;
}

bool Judge::happens_serially(const Trial& trial, const Play& play, std::size_t connection) {
  const Step& step = play.steps[play.endings[connection].step];
  const auto is_known = [&] {
    return serial_errors_.count({trial.members[connection].program, step.number, step.sqlstate}) >
           0;
  };
  // Every subset that could run before it is the start of some order.
  for (const Order& order : permutations(schedule_of(play).priority)) {
    if (is_known()) return true;
    serial(trial, order);
  }
  return is_known();
}

/// Nothing if a serial order matches, or if the play cannot be judged.
std::optional<std::vector<Race::Departure>> Judge::departures_of(const Trial& trial,
                                                                 const Play& play) {
  const Order survivors = play.survivors();
  if (survivors.empty()) return std::nullopt;
  std::vector<Race::Departure> departures;
  bool ends_alike = false;
  for (const Order& order : permutations(survivors)) {
    std::shared_ptr<const Play> reference = serial(trial, order);
    std::optional<OutcomeDifference> found =
        difference(trial, survivors, play, *reference, noise_of(trial));
    if (!found) return std::nullopt;
    // One that gave up halfway says nothing, unless it does that in some serial order too.
    ends_alike = ends_alike || std::all_of(order.begin(), order.end(), [&](std::size_t each) {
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
  return std::any_of(orders.begin(), orders.end(), [&](const Order& order) {
    const Play reference = player_.play(trial, {given, order});
    return reference.moves == play.moves || has_abort(reference) ||
           !difference(trial, survivors, play, reference, noise_of(trial));
  });
}

bool Judge::only_concurrency_fails_check(const Trial& trial, const Play& play) {
  if (!play.failed_check) return false;
  const std::vector<Order> orders = permutations(play.survivors());
  return std::none_of(orders.begin(), orders.end(), [&](const Order& order) {
    return serial(trial, order)->failed_check.has_value();
  });
}

std::vector<Race> Judge::suspect(const Trial& trial, const Play& play) {
  std::vector<Race> findings;
  if (!play.deadlock.empty()) findings.push_back({Race::Kind::deadlock, trial, play});
  for (std::size_t i = 0; i < trial.size(); ++i) {
    if (play.endings[i].kind == Ending::Kind::failed && !happens_serially(trial, play, i))
      findings.push_back({Race::Kind::error, trial, play, {}, play.endings[i].step});
  }
  if (std::optional<std::vector<Race::Departure>> departures = departures_of(trial, play)) {
    findings.push_back({Race::Kind::anomaly, trial, play, std::move(*departures)});
  } else if (only_concurrency_fails_check(trial, play)) {
    findings.push_back({Race::Kind::anomaly, trial, play});
  }
  return findings;
}

std::optional<Race> Judge::confirm(const Race& finding) {
  follow_sequences();
  // A wait in a queue can look like a deadlock, which the server then resolves with no victim.
  const Play again = player_.play(
      finding.trial, schedule_of(finding.play),
      finding.kind == Race::Kind::deadlock ? Deadlocks::left_to_server : Deadlocks::cancelled);
  for (const Race& fresh : suspect(finding.trial, again)) {
    if (fresh.kind != finding.kind) continue;
    if (fresh.kind == Race::Kind::deadlock) return finding;
    if (fresh.departures.empty() || confirm_departures(fresh)) return fresh;
    if (only_concurrency_fails_check(fresh.trial, again))
      return Race{Race::Kind::anomaly, fresh.trial, again};
  }
  return std::nullopt;
}

bool Judge::confirm_departures(const Race& finding) {
  const Trial& trial = finding.trial;
  const auto still_departs = [&] {
    return std::all_of(finding.departures.begin(), finding.departures.end(), [&](const auto& each) {
      return difference(trial, each.order, finding.play, *each.reference, noise_of(trial))
          .has_value();
    });
  };
  for (const Race::Departure& departure : finding.departures) {
    if (!repeats(trial, departure.order) || !still_departs()) return false;
  }
  int rounds = confirmed_.count(programs_of(trial)) > 0 ? later_confirmations : confirmations;
  for (int round = 0; round < rounds; ++round) {
    const TimePoint start = Clock::now();
    const Play again = player_.play(trial, schedule_of(finding.play));
    if (round == 0 && Clock::now() - start > slow_play)
      rounds = std::min(rounds, slow_confirmations);
    if (!learn_noise(trial, finding.play, again, noise_of(trial)) ||
        !repeats(trial,
                 finding.departures[round % 2 == 0 ? 0 : finding.departures.size() - 1].order) ||
        !still_departs()) {
      return false;
    }
  }
  confirmed_.insert(programs_of(trial));
  if (!arbitrary_picks_explain(finding, noise_of(trial), player_.catalog()) &&
      !start_times_explain(finding) && !happens_at_serializable(finding))
    return true;
  ++dismissed_;
  return false;
}

/// A transaction's now() is the time of its BEGIN, which need not follow the serial order.
bool Judge::start_times_explain(const Race& finding) {
  Trial plain = finding.trial;
  for (Member& member : plain.members) member = {member.program};
  return std::any_of(finding.departures.begin(), finding.departures.end(), [&](const auto& each) {
    Schedule schedule{{}, each.order};
    for (const std::size_t mover : finding.play.moves) {
      if (contains(each.order, mover)) add_once(schedule.early, mover);
    }
    return schedule.early != each.order &&
           !difference(plain, each.order, finding.play, player_.play(plain, schedule),
                       noise_of(plain));
  });
}

/// The server guarantees a serial order among serializable transactions. If they give the same
/// outcome, its cause is something else, such as the order of rows on disk.
bool Judge::happens_at_serializable(const Race& finding) {
  Trial strict = finding.trial;
  for (std::size_t i = 0; i < strict.size(); ++i) {
    const OperationFacts& program = player_.operation(strict.members[i].program);
    if (finding.play.endings[i].transactions > 1 || !program.takes_level) return false;
    strict.members[i] = {strict.members[i].program, plan::isolation_levels().size() - 1,
                         !program.named_level.empty()};
  }
  const Play play = player_.play(strict, schedule_of(finding.play));
  return same_survivors(play, finding.play) &&
         !difference(strict, play.survivors(), finding.play, play, noise_of(strict));
}

Strings Judge::ignored_columns() const {
  std::set<std::string> names;
  const auto add = [&](const Noise& noise) {
    for (const auto& [key, parts] : noise.tables) {
      const WatchedTable& table = player_.catalog().tables.at(key.first);
      // The keys of a document may be the user's data.
      names.insert(table.name + "." + table.columns[key.second].name +
                   (parts.is_whole() ? "" : " (in part)"));
    }
  };
  add(common_noise_);
  for (const auto& entry : noise_) add(entry.second);
  return {names.begin(), names.end()};
}

std::string Judge::blind_spot(std::size_t program) const {
  std::set<TableColumn> unexplained = common_noise_.unexplained;
  for (const auto& [programs, noise] : noise_) {
    if (contains(programs, program))
      unexplained.insert(noise.unexplained.begin(), noise.unexplained.end());
  }
  const OperationFacts& own = player_.operation(program);
  Strings names;
  for (const auto& [number, position] : unexplained) {
    const WatchedTable& table = player_.catalog().tables.at(number);
    const WatchedTable::Column& column = table.columns[position];
    if (!column.is_id && own.footprint.writes.count(table.bare_name) > 0 &&
        own.may_read(table.bare_name, column.name))
      names.push_back(table.name + "." + column.name);
  }
  if (!names.empty()) {
    return "it reads and writes " + join(names, ", ") +
           ", which differs from run to run, and so could not be compared";
  }
  return unsteady_.count(program) == 0
             ? ""
             : "it takes another course from run to run, so its outcome could not be compared";
}

}  // namespace pgconc::explore
