#include <fmt/core.h>

#include "answer/counter_examples.hpp"
#include "answer/fixer.hpp"
#include "answer/gaps.hpp"
#include "server/alarm.hpp"

namespace pgconc::explore {
namespace {

/// One part in so many of the budget is kept for verifying an answer that a late finding changed.
constexpr int reserved_part = 10;
/// After the budget, for the schedule in progress.
constexpr Duration overtime = std::chrono::milliseconds(200);

std::size_t level_number(const std::string& level) {
  const Strings& all = plan::isolation_levels();
  return std::find(all.begin(), all.end(), level) - all.begin();
}

/// Scripts as the user wrote them or with some edits, and their lowest levels so far.
struct Candidate {
  Edits edits;
  std::optional<Assignment> lowest;
};

class Explorer {
 public:
  Explorer(const Question& question, const Place& place, const Stop& stop)
      : question_(question), alarm_(stop), player_(question, place, alarm_.stop()) {
    const std::vector<workloads::WeightedFile>& scripts = question.task.source.scripts;
    std::multimap<std::int64_t, std::size_t, std::greater<>> by_weight;
    for (std::size_t i = 0; i < scripts.size(); ++i) by_weight.emplace(scripts[i].weight, i);
    // The most frequent script gets the first choice of a low level.
    for (const auto& [weight, script] : by_weight) {
      if (weight > 0) programs_.push_back(player_.add_program(question.task, script));
    }
    for (const std::string& level : question.levels) {
      Assignment& uniform = levels_.emplace_back();
      for (const std::size_t program : programs_) uniform.push_back(in_cell_at(program, level));
    }
  }

  results::Exploration run() {
    const TimePoint start = Clock::now();
    const SearchLimits& limits = question_.limits;
    std::size_t passes = 0;
    std::optional<std::string> failure;
    alarm_.set(start + limits.budget + overtime);
    try {
      player_.end_at(start + limits.budget, limits.plays);
      collisions_.meet(programs_);
      player_.end_at(start + limits.budget - limits.budget / reserved_part,
                     limits.plays - limits.plays / reserved_part);
      try {
        for (; passes < Search::pass_count(); ++passes) {
          search_.examine(levels_, passes);
          answer(passes + 1);
        }
      } catch (const OutOfTime&) {
        player_.end_at(start + limits.budget, limits.plays);
        if (search_.coverage_of(levels_.front()).passes == 0) search_.examine(levels_, 0);
        answer(std::max<std::size_t>(search_.coverage_of(levels_.front()).passes, 1));
      }
    } catch (const OutOfTime&) {
      // What has been verified stands.
    } catch (const Interrupted&) {
      // Likewise.
    } catch (const RunError& error) {
      failure = error.what();
    }
    results::Exploration exploration = describe();
    exploration.error = failure;
    exploration.ended = passes == Search::pass_count();
    exploration.elapsed_ms = to_milliseconds(Clock::now() - start);
    if (!exploration.ended && !failure &&
        exploration.covered < static_cast<std::int64_t>(limits.transactions)) {
      exploration.notes.push_back(fmt::format(
          "The search ended before it had tried every group of {} transactions. Raise {}.",
          std::max<std::int64_t>(exploration.covered + 1, 2),
          exploration.plays >= limits.plays - limits.plays / reserved_part ? "--max-schedules"
                                                                           : "--budget"));
    }
    return exploration;
  }

 private:
  /// As in a benchmark: a level that the script names, or that --level gives it, wins.
  Member in_cell_at(std::size_t number, const std::string& level) const {
    const Program& program = player_.program(number);
    const auto fixed = question_.fixed.find(program.name);
    if (fixed == question_.fixed.end()) return {number, level_number(level)};
    return {number, level_number(fixed->second), !program.named_level.empty()};
  }

  LevelOptions options_with(const Edits& edits) {
    LevelOptions options;
    for (const std::size_t number : programs_) {
      const Program& program = player_.program(number);
      Members members;
      for (const std::string& level : question_.levels) {
        Member member = in_cell_at(number, program.takes_level ? level : program.named_level);
        member.overrides = program.takes_level && !program.named_level.empty();
        add_once(members, member);
      }
      if (!program.named_level.empty() && question_.fixed.count(program.name) == 0)
        add_once(members, {number, level_number(program.named_level), program.takes_level});
      std::sort(members.begin(), members.end());
      options.push_back(fixer_.edited(members, edits));
    }
    return options;
  }

  /// An earlier answer stays until a new one has been verified.
  void answer(std::size_t passes) {
    settle(candidates_[0], {}, passes);
    const std::vector<const Race*> anomalies =
        search_.findings_of(levels_.front(), Race::Kind::anomaly);
    if (anomalies.empty()) return;
    const Edits transactions = fixer_.transactions_for(anomalies);
    if (!transactions.empty()) settle(candidates_[1], transactions, passes);
    const Edits locks = fixer_.with_locks(transactions, levels_.front());
    if (locks != transactions) settle(candidates_[2], locks, passes);
  }

  void settle(Candidate& candidate, const Edits& edits, std::size_t passes) {
    const std::optional<Assignment> lowest = lowest_verified(options_with(edits), search_, passes);
    candidate = {edits, lowest};
  }

  std::int64_t covered(const Assignment& assignment) const {
    return search_.transactions_covered(search_.coverage_of(assignment).passes);
  }

  /// An answer that has had fewer transactions than the levels did may be too good to be true.
  bool passes(const std::optional<Assignment>& assignment) const {
    const auto is_broken_by_edit = [&](const Member& member) {
      return player_.is_left_out(member.program) && !contains(programs_, member.program);
    };
    return assignment && std::none_of(assignment->begin(), assignment->end(), is_broken_by_edit) &&
           !search_.has_anomaly(*assignment) &&
           covered(*assignment) >= std::clamp<std::int64_t>(covered(levels_.front()), 2, 3);
  }

  std::string level_of(const Member& member) const {
    const std::string& named = player_.program(member.program).named_level;
    return named.empty() || member.overrides ? plan::isolation_levels()[member.level] : named;
  }

  Strings levels_in(const Assignment& assignment) const {
    Strings levels;
    for (const Member& member : assignment) levels.push_back(level_of(member));
    return levels;
  }

  /// Whether no script has a higher level in `some`.
  bool is_no_higher(const Assignment& some, const Assignment& others) const {
    return std::equal(some.begin(), some.end(), others.begin(),
                      [&](const Member& a, const Member& b) {
                        return level_number(level_of(a)) <= level_number(level_of(b));
                      });
  }

  results::Choice choice_of(const Assignment& assignment, const Edits& edits) const {
    results::Choice choice;
    const Strings levels = levels_in(assignment);
    choice.isolation = *std::min_element(
        levels.begin(), levels.end(),
        [](const auto& a, const auto& b) { return level_number(a) < level_number(b); });
    for (std::size_t i = 0; i < assignment.size(); ++i) {
      const Program& program = player_.program(assignment[i].program);
      if (levels[i] != (program.named_level.empty() ? choice.isolation : program.named_level))
        choice.levels[program.name] = levels[i];
    }
    choice.name = choice.levels.empty() ? choice.isolation : "mixed";
    if (!edits.empty()) {
      const bool locks = std::any_of(edits.begin(), edits.end(),
                                     [](const auto& edit) { return !edit.second.locked.empty(); });
      choice.name = locks ? "for_update" : "begin";
    }
    choice.fixes = fixer_.fixes_of(edits);
    const Coverage coverage = search_.coverage_of(assignment);
    choice.schedules = coverage.schedules;
    choice.transactions = coverage.transactions;
    choice.deadlock = !search_.findings_of(assignment, Race::Kind::deadlock).empty();
    choice.error = !search_.findings_of(assignment, Race::Kind::error).empty();
    return choice;
  }

  /// The cheapest first. A fix is offered only if it lowers some script's level.
  void add_choices(results::Exploration& exploration) const {
    std::optional<Assignment> lowest = candidates_[0].lowest;
    std::vector<Assignment> plain;
    std::copy_if(levels_.begin(), levels_.end(), std::back_inserter(plain),
                 [&](const Assignment& uniform) { return passes(uniform); });
    if (!passes(lowest)) lowest = plain.empty() ? std::nullopt : std::optional(plain.front());
    std::vector<results::Choice>& choices = exploration.choices;
    std::set<Strings> seen;
    for (const Assignment& uniform : plain) {
      if (seen.insert(levels_in(uniform)).second) choices.push_back(choice_of(uniform, {}));
    }
    if (lowest) {
      if (seen.count(levels_in(*lowest)) == 0)
        choices.insert(choices.begin(), choice_of(*lowest, {}));
      auto& by_script = exploration.lowest.emplace();
      for (const Member& member : *lowest)
        by_script[player_.program(member.program).name] = level_of(member);
    }
    for (const Candidate* fixed : {&candidates_[1], &candidates_[2]}) {
      if (!fixed->lowest || !passes(fixed->lowest) ||
          (lowest && is_no_higher(*lowest, *fixed->lowest)))
        continue;
      choices.insert(choices.begin(), choice_of(*fixed->lowest, fixed->edits));
      lowest = fixed->lowest;
    }
    // Choices become variants, each of which needs a name of its own.
    std::map<std::string, int> uses;
    for (results::Choice& choice : choices) {
      if (const int use = ++uses[choice.name]; use > 1) choice.name += fmt::format("_{}", use);
    }
  }

  void add_caveats(results::Exploration& exploration) const {
    for (const std::size_t number : programs_) {
      const Program& program = player_.program(number);
      if (!program.named_level.empty() && question_.fixed.count(program.name) == 0) {
        exploration.notes.push_back(
            fmt::format("{} names its own level, {}, and keeps it in each row.", program.name,
                        plan::isolation_words(program.named_level)));
      }
    }
    if (const std::optional<std::string>& failure = judge_.serial_failure())
      exploration.notes.push_back(
          fmt::format("A check fails with no concurrency at all: {}.", *failure));
  }

  results::Exploration describe() {
    results::Exploration exploration{question_.task.source.name};
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      const auto examples = [&](Race::Kind kind) {
        return counter_examples_of(search_.findings_of(levels_[i], kind), player_);
      };
      const Coverage coverage = search_.coverage_of(levels_[i]);
      exploration.levels.push_back({question_.levels[i], coverage.schedules, coverage.transactions,
                                    coverage.aborts, examples(Race::Kind::anomaly),
                                    examples(Race::Kind::deadlock), examples(Race::Kind::error)});
    }
    exploration.covered = covered(levels_.front());
    add_choices(exploration);
    if (const auto& lowest = candidates_[0].lowest; lowest && passes(lowest))
      exploration.covered = std::min(exploration.covered, covered(*lowest));
    const bool no_level_helps =
        !exploration.lowest && question_.levels.back() == plan::isolation_levels().back();
    for (const Race* anomaly : search_.findings_of(levels_.back(), Race::Kind::anomaly)) {
      for (std::size_t i = 0; i < anomaly->trial.size() && no_level_helps; ++i) {
        if (anomaly->play.endings[i].transactions > 1)
          add_once(exploration.lacks_transaction,
                   player_.program(anomaly->trial.members[i].program).name);
      }
    }
    add_caveats(exploration);
    add_gaps(levels_, player_, judge_, search_, exploration);
    exploration.plays = player_.plays();
    exploration.dismissed = judge_.dismissed();
    exploration.ignored_columns = judge_.ignored_columns();
    exploration.setup = player_.sequences().enlarging();
    return exploration;
  }

  const Question& question_;
  Alarm alarm_;
  ScriptPlayer player_;
  Judge judge_{player_};
  Collisions collisions_{player_, judge_, question_.seed};
  Search search_{player_, judge_, collisions_, question_.seed, question_.limits.transactions};
  Fixer fixer_{player_, search_, collisions_};
  std::vector<std::size_t> programs_;
  std::vector<Assignment> levels_;  ///< for each of the question's
  /// With no edits, with transactions, and with row locks too.
  std::array<Candidate, 3> candidates_;
};

}  // namespace

results::Exploration explore(const Question& question, const Place& place, const Stop& stop) {
  return Explorer(question, place, stop).run();
}

}  // namespace pgconc::explore
