#pragma once

#include "cores.hpp"
#include "stage.hpp"

namespace pgconc::explore {

/// Plays scripts on one worker's database.
class ScriptPlayer final : public Player {
 public:
  /// All of these must outlive it. Only the database of worker 0 exists beforehand.
  ScriptPlayer(const Scripts& scripts, const Place& place, std::size_t worker, const Cores& cores,
               const Stop& stop);

  void get_ready() override;
  Play play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) override;

  /// No fresh copy is begun that would be ready only after that time.
  void end_at(TimePoint time) { deadline_ = time; }
  /// On the rows as they are now.
  std::vector<results::Check> run_checks(const results::Counters& counters);

 private:
  void renew_stage();
  void pin(bool to_one_core);
  Repertoire& repertoire_of(const Member& member);
  void prepare(const Trial& trial, std::size_t connection, bool by_name, Play& play);
  Changes establish_givens(const Trial& trial);
  void perform(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks, Play& play);
  void conclude(const Trial& trial, Play& play);
  void check(const Changes& given, Play& play);
  void put_back(const Changes& given, Changes& changes);

  const Scripts& scripts_;
  const Place& place_;
  std::size_t worker_;
  const Cores& cores_;
  const Stop& stop_;
  /// By the task, and the level that overrides those of its scripts.
  std::map<std::pair<const workloads::Task*, std::string>, Repertoire> repertoires_;
  std::optional<db::Target> target_;  ///< none while the database needs to be renewed
  std::unique_ptr<Stage> stage_;
  Duration renewal_time_{};
  TimePoint deadline_ = TimePoint::max();
  /// Of the tables that some play has truncated.
  std::map<std::int64_t, std::vector<TableChanges::Version>> first_rows_;
  std::map<std::string, std::vector<std::int64_t>> parameter_types_;  ///< by the SQL
  /// By a digest of the outcome. Most plays end alike, and a check may be costly.
  std::map<std::uint64_t, std::vector<results::Check>> checked_;
  bool can_hasten_deadlocks_ = true;
};

}  // namespace pgconc::explore
