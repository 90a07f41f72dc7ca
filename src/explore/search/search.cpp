#include "search.hpp"

#include "groups.hpp"

namespace pgconc::explore {
namespace {

/// It must not depend on the number of workers, since what jobs learn is shared between batches.
constexpr std::size_t jobs_in_batch = 64;
/// Fewer, so that a cause which one job has found is soon known to the others.
constexpr std::size_t glances_in_batch = 16;
/// A mix with fewer scripts soon gets to its other inputs without the early passes for them.
constexpr std::size_t many_scripts = 16;
/// With fewer groups than this, each trial is a job of its own, so that all workers have one.
constexpr std::size_t few_groups = 16;

bool is_among(const Members& members, const Assignment& assignment, const Mix& mix) {
  return all_of(members, [&](const Member& member) {
    return member.program == mix.migration || contains(assignment, member);
  });
}

/// An empty list stands for all.
bool has_one_of(const Members& members, const Programs& programs) {
  return programs.empty() ||
         any_of(members, [&](const Member& member) { return contains(programs, member.program); });
}

Members group_at(const Order& positions, const Assignment& assignment, const Mix& mix) {
  Members group;
  for (const std::size_t position : positions)
    group.push_back(position < assignment.size() ? assignment[position]
                                                 : Member{mix.migration.value()});
  return sorted(group);
}

}  // namespace

std::int64_t Search::transactions_covered(std::size_t count) const {
  std::size_t most = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (plan_.passes[i].way == Pass::Way::splits && plan_.passes[i].who == Pass::Who::all)
      most = std::max(most, plan_.passes[i].transactions);
  }
  return static_cast<std::int64_t>(std::min(most, most_transactions_));
}

/// False if one has met the objection. Jobs that `overlap` would each confirm the same race, so
/// those after one that has found a race start anew.
bool Search::run(const std::vector<Job>& jobs, const Objection& objection, bool overlap) {
  bool has_passed = true;
  for (std::size_t done = 0; done < jobs.size() && has_passed;) {
    const std::size_t first = done;
    std::vector<Yield> yields(jobs.size() - first);
    std::vector<char> objects(yields.size());
    const auto job = [&](std::size_t i, Judge& judge) {
      GroupSearch search(judge, yield_, yields[i] = {}, objection);
      jobs[first + i](search, yields[i]);
      objects[i] = search.has_objection();
      return !search.has_objection() && (!overlap || yields[i].races.all().empty());
    };
    crew_.run(yields.size(), job, [&](std::size_t i) {
      yield_.races.add(std::move(yields[i].races));
      for (const auto& [group, progress] : yields[i].groups) yield_.groups[group].add(progress);
      has_passed = has_passed && objects[i] == 0;
      ++done;
    });
  }
  return has_passed;
}

NumberedTrials Search::trials_for(const Members& group, std::size_t pass) const {
  std::vector<Trial> all = source_.trials(group, plan_.passes[pass].trials);
  NumberedTrials trials;
  for (std::size_t i = plan_.passes[pass].first_trial; i < all.size(); ++i)
    trials[i] = std::move(all[i]);
  return trials;
}

/// `groups` are the same scripts, at each level. With no `trials`, the job chooses all of the pass.
Search::Job Search::job_for(const std::vector<Members>& groups, std::size_t pass,
                            const NumberedTrials& trials) {
  const bool is_new = plan_.passes[pass].is_early() && yield_.groups.count(groups.front()) == 0;
  return [=](GroupSearch& search, const Yield& own) {
    const NumberedTrials chosen = trials.empty() ? trials_for(groups.front(), pass) : trials;
    Members lower;
    for (const Members& group : groups) {
      search.examine(group, std::exchange(lower, group), plan_, pass, chosen, seed_);
      const auto has_schedules = [&](const Yield& yield) {
        const auto first = yield.groups.find(groups.front());
        return first != yield.groups.end() && first->second.schedules > 0;
      };
      // A new cause is tried at the other levels at once. Where nothing was worth a pause, they
      // cost next to nothing.
      if (plan_.passes[pass].way == Pass::Way::glance &&
          !own.races.has_cause_beyond(yield_.races) &&
          (has_schedules(own) || has_schedules(yield_)))
        break;
    }
    pairs_begun_ += is_new ? 1 : 0;
  };
}

bool Search::run_pass(const std::vector<Assignment>& assignments, std::size_t number,
                      const Programs& programs, const Objection& objection) {
  const Pass& pass = plan_.passes[number];
  if (pass.transactions > most_transactions_ || (objection && pass.is_early())) return true;
  if (pass.is_early() && pass.first_trial > 0 && assignments.front().size() < many_scripts)
    return true;
  std::vector<std::vector<Members>> batch;
  const auto run_batch = [&] {
    const bool by_trial = batch.size() < few_groups && pass.trials > pass.first_trial + 1;
    std::vector<Job> jobs;
    for (const std::vector<Members>& groups : std::exchange(batch, {})) {
      for (const auto& trial : by_trial ? trials_for(groups[0], number) : NumberedTrials()) {
        // The levels share their serial orders, which matters only where schedules are few.
        if (pass.way < Pass::Way::some_orders) {
          jobs.push_back(job_for(groups, number, {trial}));
          continue;
        }
        for (const Members& group : groups) jobs.push_back(job_for({group}, number, {trial}));
      }
      if (!by_trial) jobs.push_back(job_for(groups, number, {}));
    }
    return run(jobs, objection, by_trial);
  };
  bool has_passed = true;
  for_each_group(assignments.front(), pass, crew_.mix, [&](const Order& positions) {
    crew_.check_time();
    std::vector<Members> groups;
    for (const Assignment& assignment : assignments)
      add_once(groups, group_at(positions, assignment, crew_.mix));
    if (has_one_of(groups.front(), programs)) batch.push_back(std::move(groups));
    glances_ = std::min(glances_, glances_in_batch);
    if (batch.size() < (pass.way == Pass::Way::glance ? glances_ : jobs_in_batch)) return true;
    has_passed = run_batch();
    glances_ *= 2;
    return has_passed;
  });
  return has_passed && run_batch();
}

void Search::examine(const std::vector<Assignment>& assignments, std::size_t pass) {
  run_pass(assignments, pass, {}, {});
  for (const Assignment& assignment : assignments)
    passes_[assignment] = std::max(passes_[assignment], pass + 1);
}

/// What went wrong at other levels, or before an edit, is the likeliest to go wrong here.
bool Search::replay_known(const Assignment& assignment, const Programs& programs,
                          const Objection& objection) {
  const auto takes_part = [&](Member& member) {
    const auto* own = first_where(assignment, [&](const Member& each) {
      return crew_.mix.operation(each.program).position ==
             crew_.mix.operation(member.program).position;
    });
    if (own != nullptr) member = *own;
    return own != nullptr;
  };
  const std::deque<Race>& races = yield_.races.all();
  for (const Race* race : races_of(assignment)) {
    if (has_one_of(race->trial.members, programs) && objection(*race)) return false;
  }
  for (std::size_t i = 0; i < races.size(); ++i) {
    Trial trial = races[i].trial;
    if (!objection(races[i]) || !all_of(trial.members, takes_part) ||
        !has_one_of(trial.members, programs) || replayed_.count({i, trial.members}) > 0)
      continue;
    const Schedule schedule = races[i].play.replay();
    // After an edit, the same moves may pause elsewhere.
    const Job job = [&](GroupSearch& search, const Yield&) {
      search.play(trial, schedule);
      if (!programs.empty()) search.play_all_splits(trial);
    };
    const bool has_passed = run({job}, objection, false);
    replayed_.emplace(i, trial.members);
    if (!has_passed) return false;
  }
  return true;
}

bool Search::verify(const Assignment& assignment, std::size_t count) {
  if (!replay_known(assignment, {}, is_anomaly)) return false;
  for (std::size_t& pass = passes_[assignment]; pass < count; ++pass) {
    if (!run_pass({assignment}, pass, {}, is_anomaly)) return false;
  }
  return true;
}

bool Search::verify_part(const Assignment& assignment, std::size_t count, const Programs& programs,
                         const Objection& objection) {
  if (!replay_known(assignment, programs, objection)) return false;
  for (std::size_t pass = 0; pass < count; ++pass) {
    if (!run_pass({assignment}, pass, programs, objection)) return false;
  }
  return none_of(programs, [&](std::size_t program) { return crew_.mix.is_left_out(program); });
}

std::vector<const Race*> Search::races_of(const Assignment& assignment) const {
  std::vector<const Race*> found;
  for (const Race& race : yield_.races.all()) {
    if (is_among(race.trial.members, assignment, crew_.mix)) found.push_back(&race);
  }
  return found;
}

std::vector<const Race*> Search::races_of(const Assignment& assignment, Race::Kind kind) const {
  std::vector<const Race*> found = races_of(assignment);
  erase_if(found, [&](const Race* race) { return race->kind != kind; });
  return found;
}

bool Search::has_anomaly(const Assignment& assignment) const {
  const std::deque<Race>& races = yield_.races.all();
  return any_of(races, [&](const Race& race) {
    return is_anomaly(race) && is_among(race.trial.members, assignment, crew_.mix);
  });
}

std::vector<Order> Search::pairs_of(const Assignment& assignment) const {
  std::vector<Order> pairs;
  for_each_group(assignment, {Pass::Way::splits, 2}, crew_.mix, [&](const Order& positions) {
    pairs.push_back(positions);
    return true;
  });
  return pairs;
}

bool Search::has_played(Members group) const {
  group = sorted(std::move(group));
  const auto progress = yield_.groups.find(group);
  return (progress != yield_.groups.end() && (progress->second.has_had(Pass::Way::glance, 0) ||
                                              progress->second.has_had(Pass::Way::checked, 0))) ||
         yield_.races.has_wrong_data(group, SIZE_MAX);
}

bool Search::has_completed(Race::Origin part) const {
  const auto progress = yield_.groups.find(sorted(std::move(part.group)));
  return progress != yield_.groups.end() && progress->second.has_had(part.way, part.trial);
}

Coverage Search::coverage_of(const Assignment& assignment) const {
  Coverage sum;
  for (const auto& [group, progress] : yield_.groups) {
    if (progress.schedules == 0 || !is_among(group, assignment, crew_.mix)) continue;
    sum.schedules += progress.schedules;
    sum.aborts += progress.aborts;
    sum.transactions = std::max(sum.transactions, static_cast<std::int64_t>(group.size()));
  }
  if (const auto known = passes_.find(assignment); known != passes_.end())
    sum.passes = known->second;
  return sum;
}

}  // namespace pgconc::explore
