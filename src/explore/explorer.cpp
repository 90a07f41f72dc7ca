#include <fmt/core.h>

#include "answer/chooser.hpp"
#include "answer/findings.hpp"
#include "answer/gaps.hpp"
#include "server/alarm.hpp"
#include "server/script_player.hpp"

namespace pgconc::explore {
namespace {

/// One part in so many of the budget is kept for answers and remedies that late findings call for.
constexpr int reserved_part = 10;
/// After the budget, for the schedule in progress.
constexpr Duration overtime = std::chrono::milliseconds(200);
/// A shorter search would end before another worker had its database.
constexpr Duration time_alone = std::chrono::milliseconds(100);

/// The most frequent first.
Programs add_scripts(Scripts& scripts) {
  const std::vector<workloads::WeightedFile>& files = scripts.question.task.source.scripts;
  std::multimap<std::int64_t, std::size_t, std::greater<>> by_weight;
  for (std::size_t i = 0; i < files.size(); ++i) by_weight.emplace(files[i].weight, i);
  Programs programs;
  for (const auto& [weight, script] : by_weight) {
    if (weight > 0) programs.push_back(scripts.add_script(script));
  }
  return programs;
}

class Explorer {
 public:
  Explorer(const Question& question, const Place& place, const Stop& stop)
      : question_(question),
        alarm_(stop),
        scripts_(question, place, db::Session(place.target, &stop)),
        programs_(add_scripts(scripts_)),
        crew_(scripts_, hire(place), time_alone) {
    players_[0].get_ready();
    for (const results::Check& check : players_[0].run_checks({})) {
      scripts_.has_checks |= check.ok;
      if (!check.ok) scripts_.false_checks.push_back(check.name);
    }
    if (question.migration != nullptr) scripts_.add_migration(*question.migration);
  }

  results::Exploration run() {
    const TimePoint start = Clock::now();
    const SearchLimits& limits = question_.limits;
    const Allowance whole{start + limits.budget, limits.plays};
    const Allowance most{whole.deadline - limits.budget / reserved_part,
                         limits.plays - limits.plays / reserved_part};
    alarm_.set(whole.deadline + overtime);
    for (ScriptPlayer& player : players_) player.end_at(whole.deadline);
    const std::optional<std::string> failure = failure_of([&] {
      crew_.end_at(whole);
      meet();
      search_until(passes_for_writers);
      crew_.end_at(most);
      try {
        search_until(pass_count);
      } catch (const OutOfTime&) {
        crew_.end_at(whole);
        // A verdict comes before a remedy, if it is within reach.
        if (passes_ >= passes_near_verdict) {
          search_until(passes_for_verdict);
          chooser_.answer(passes_);
        }
        seek_remedies();
        search_until(passes_for_verdict);
      }
    });
    results::Exploration exploration = describe();
    exploration.error = failure;
    exploration.elapsed_ms = to_milliseconds(Clock::now() - start);
    if (!exploration.ended && !failure && exploration.covered < limits.transactions) {
      exploration.notes.push_back(fmt::format(
          "The search ended before it had tried every group of {} transactions. Raise {}.",
          std::max<std::int64_t>(exploration.covered + 1, 2),
          exploration.plays >= most.plays ? "--max-schedules" : "--budget"));
    }
    return exploration;
  }

 private:
  std::vector<Player*> hire(const Place& place) {
    std::vector<Player*> players;
    for (std::size_t i = 0; i < place.workers; ++i)
      players.push_back(&players_.emplace_back(scripts_, place, i, cores_, alarm_.stop()));
    return players;
  }

  void meet() {
    Programs all = programs_;
    if (scripts_.migration) all.push_back(*scripts_.migration);
    collisions_.introduce(all);
    Programs writers;
    for (const std::size_t program : all)
      (scripts_.operation(program).footprint.is_writer() ? writers : readers_).push_back(program);
    collisions_.meet(writers);
    if (!question_.progress) return;
    const auto pairs = static_cast<std::int64_t>(search_.pairs_of(chooser_.levels()[0]).size());
    crew_.progress = [this, pairs](std::int64_t plays) {
      question_.progress(
          {question_.task.source.name, std::min(search_.pairs_begun(), pairs), pairs, plays});
    };
  }

  void search_until(std::size_t count) {
    while (passes_ < count) {
      if (passes[passes_].way != Pass::Way::glance) {
        collisions_.meet(readers_);
        readers_.clear();
      }
      search_.examine(chooser_.levels(), passes_);
      if (++passes_ >= passes_for_verdict) chooser_.answer(passes_);
      if (passes_ >= passes_for_checks) seek_remedies();
    }
    is_complete_ = count == pass_count;
  }

  /// A cause gets its remedies anew when it shows in another script.
  void seek_remedies() {
    for (const Trouble& trouble : troubles_in(chooser_.levels(), search_)) {
      Treatment& treatment = treatments_[trouble.cause.key];
      if (treatment.is_complete && treatment.programs == trouble.programs) continue;
      treatment = {trouble.programs};
      fixer_.add_remedies(trouble.cause, chooser_.levels()[trouble.races.begin()->first],
                          treatment.remedies);
      treatment.is_complete = true;
    }
  }

  void add_caveats(results::Exploration& exploration) const {
    for (const std::size_t number : programs_) {
      const Program& program = scripts_.program(number);
      if (!program.named_level.empty() && question_.fixed.count(program.name) == 0) {
        exploration.notes.push_back(
            fmt::format("{} names its own level, {}, and keeps it in each row.", program.name,
                        plan::isolation_words(program.named_level)));
      }
    }
    if (const std::string& failure = crew_.experience().serial_failure; !failure.empty())
      exploration.notes.push_back(
          fmt::format("A check fails with no concurrency at all: {}.", failure));
  }

  results::Exploration describe() const {
    const std::vector<Assignment>& levels = chooser_.levels();
    results::Exploration exploration{question_.task.source.name};
    add_findings(question_.levels, levels, crew_, search_, exploration,
                 [this](const Trouble& trouble, results::RaceFinding& finding) {
                   const auto own = treatments_.find(trouble.cause.key);
                   if (own != treatments_.end() && own->second.programs == trouble.programs)
                     finding.remedies = own->second.remedies;
                 });
    chooser_.add_choices(exploration);
    add_caveats(exploration);
    add_missing_transactions(levels.back(), scripts_, search_, exploration);
    add_gaps(levels, scripts_, crew_.experience(), search_, exploration);
    exploration.ended = is_complete_;
    exploration.setup = scripts_.setup();
    return exploration;
  }

  struct Treatment {
    Programs programs;  ///< that showed the cause when it was sought
    std::vector<results::Remedy> remedies;
    bool is_complete = false;
  };

  const Question& question_;
  Alarm alarm_;
  Cores cores_;
  Scripts scripts_;
  Programs programs_;
  Programs readers_;  ///< that have yet to be met
  std::deque<ScriptPlayer> players_;
  Crew crew_;
  Collisions collisions_{crew_, question_.seed};
  Search search_{crew_, collisions_, plan_for_scripts, question_.seed,
                 question_.limits.transactions};
  Fixer fixer_{scripts_, crew_, search_, collisions_};
  Chooser chooser_{scripts_, programs_, search_, fixer_};
  std::size_t passes_ = 0;  ///< that are complete
  bool is_complete_ = false;
  std::map<std::string, Treatment> treatments_;  ///< by the key of the cause
};

}  // namespace

results::Exploration explore(const Question& question, const Place& place, const Stop& stop) {
  return Explorer(question, place, stop).run();
}

}  // namespace pgconc::explore
