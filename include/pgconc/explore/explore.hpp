#pragma once

#include <functional>

#include "pgconc/results/exploration.hpp"
#include "pgconc/workloads/checks.hpp"

/// Plays a task's transactions against one another, statement by statement.
namespace pgconc::explore {

/// The most that a search has open: one for each transaction, and one that puts rows back.
inline constexpr std::int64_t connections_needed = 5;

/// Where a task's tables are, ready to be used.
struct Place {
  const db::Target& target;
  db::Session& session;        ///< for the checks
  results::Settings settings;  ///< of the scripts' connections
  /// The numbers of the only relations that scripts may use. Without them, the whole database is
  /// pgconc's.
  std::optional<Strings> own_relations;
  std::string log_table;  ///< as SQL, with its schema. `log_definition` made it
  db::Protection protection;
  bool is_throwaway = false;
};

std::string log_definition(const std::string& log_table);

/// The search ends at whichever comes first.
struct Limits {
  Duration budget = std::chrono::seconds(30);
  std::int64_t plays = INT64_MAX;  ///< schedules, with serial orders and repeats
  std::int64_t transactions = 4;   ///< in one schedule
};

struct Question {
  const workloads::Task& task;
  workloads::Variables variables;
  Strings levels;            ///< weakest first
  plan::ScriptLevels fixed;  ///< these scripts have the same level throughout
  plan::Protocol protocol = plan::Protocol::prepared;
  std::uint64_t seed = 0;
  Limits limits;
  /// Told now and then how many schedules have been played.
  std::function<void(std::int64_t)> progress;
};

/// Leaves the tables' rows as it found them. A stop ends the search as the budget would.
/// Throws `UsageError` or `RunError`.
results::Exploration explore(const Question& question, const Place& place, const Stop& stop);

/// The message for a table that pgconc neither made nor copied.
std::string refusal_of_users_table(const std::string& table);

}  // namespace pgconc::explore
