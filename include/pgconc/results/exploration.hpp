#pragma once

#include <map>

#include "pgconc/base/text.hpp"

/// What `pgconc explore` found.
namespace pgconc::results {

/// One statement that was sent. Steps are numbered from 1, in the order of sending.
struct ExploredStep {
  std::string connection;  ///< "A" to "D"
  std::string file;        ///< empty for a statement that pgconc sent for the script
  std::int64_t line = 0;
  std::string sql;    ///< with its values, so that it can be run unless they are hidden
  std::string shown;  ///< the same on one line, with numbers out of their quotes
  std::vector<std::optional<std::string>> values;  ///< its parameters
  std::optional<std::string> returned;             ///< its rows in short, or its command tag
  std::optional<std::string> blocked_by;
  std::optional<std::int64_t> resumed_after;  ///< the last step sent before that wait ended
  std::optional<std::string> sqlstate;
  std::optional<std::string> error;
  bool matters = true;  ///< to the race; a reader can skip the others
};

/// The first thing in which a schedule differs from one serial order: a step's rows, or a table's.
struct Departure {
  Strings order;  ///< of the connections
  std::optional<std::int64_t> step;
  std::optional<std::string> table;
  std::string found;
  std::optional<std::string> expected;  ///< none if the step does not commit in that order
};

struct CounterExample {
  std::optional<std::string> name;  ///< as in "lost update"
  Strings scripts;                  ///< of connections A, B and so on
  Strings preambles;                ///< the SQL that readied each connection
  std::vector<ExploredStep> steps;
  std::vector<Departure> departures;
  std::optional<std::string> failed_check;
  bool has_placeholders = false;  ///< in the SQL of its steps
  /// Of a deadlock, the steps of which each waits for the next; of an error, its step.
  std::vector<std::int64_t> at_fault;
  std::optional<std::string> start;  ///< how its first rows were put together from a recording
  Strings findings;                  ///< the ids of those that it shows
};

struct ExploredLevel {
  std::string isolation;
  std::int64_t schedules = 0;
  std::int64_t transactions = 0;  ///< the most in one schedule
  std::int64_t aborts = 0;        ///< schedules in which the server aborted a transaction
  std::vector<CounterExample> counter_examples;  ///< the anomalies
  std::vector<CounterExample> deadlocks;
  std::vector<CounterExample> errors;  ///< that no serial order has
  bool has_gaps = false;               ///< something is untested

  /// "anomaly", "none_found" or "undecided".
  std::string verdict() const;
};

/// Something that was asked for, and of which the search can say nothing.
struct Untested {
  std::string script;  ///< or a check
  std::string reason;
  bool accepted = false;
};

struct Fix {
  std::string script;
  std::string file;
  std::string diff;
  std::string text;  ///< of the whole script with the fix
};

/// A change that was searched at the lowest level of a finding, and that removed it.
struct Remedy {
  std::string kind;        ///< "atomic_update", "for_update", "unique_index" or "lock_order"
  std::string summary;     ///< one sentence
  std::vector<Fix> fixes;  ///< none for an index
  std::int64_t schedules = 0;
};

/// What an application does about the conflict that a level has in place of a finding.
struct Reaction {
  std::string isolation;
  bool retries = false;
  std::int64_t status = 0;  ///< of the request that met the conflict
};

/// One cause of trouble, however many scripts, inputs and levels show it.
struct RaceFinding {
  std::string id;
  std::string harm;  ///< "wrong_data", "deadlock", "error" or "stale_read"
  std::string summary;
  Strings scripts;
  Strings tables;
  Strings levels;  ///< at which it was seen
  /// The lowest level above those, at which its scripts were played and did not show it.
  std::optional<std::string> gone_at;
  std::optional<std::string> source;  ///< as "app/jars.rb:14"
  std::vector<Remedy> remedies;       ///< the best first
  bool may_not_repeat = false;        ///< only a free run showed it
  bool accepted = false;
  Strings new_scripts;  ///< if --accept lists its id: those that the entry does not name
  std::vector<Reaction> reactions;
};

/// A way to run the scripts that showed no anomaly.
struct Choice {
  std::string name;
  std::string isolation;
  std::map<std::string, std::string> levels;  ///< of the scripts that need --level
  std::vector<Fix> fixes;
  std::int64_t schedules = 0;
  std::int64_t transactions = 0;
  bool deadlock = false;
  bool error = false;
};

struct Exploration {
  std::string task;
  Strings scripts;            ///< or routes
  std::int64_t requests = 0;  ///< of a recording; 0 for scripts
  std::vector<ExploredLevel> levels;
  std::vector<RaceFinding> findings;                         ///< the most harmful first
  std::optional<std::map<std::string, std::string>> lowest;  ///< by script
  Strings lacks_transaction;  ///< the scripts for which no level helps
  std::vector<Choice> choices;
  std::string command;  ///< that benchmarks the choices
  /// The split schedules of up to so many transactions were all played; 0 if not even those of two.
  std::int64_t covered = 0;
  bool ended = false;      ///< the search did, before its budget
  std::int64_t plays = 0;  ///< schedules, serial orders and repeats
  std::int64_t pairs = 0;  ///< of scripts that can conflict
  std::int64_t pairs_played = 0;
  double elapsed_ms = 0;
  std::int64_t dismissed = 0;  ///< differences that isolation does not explain
  Strings ignored_columns;
  Strings never_committed;
  std::vector<Untested> untested;
  std::optional<std::string> error;  ///< that ended the search, such as a crash of the server
  bool hides_values = false;         ///< no text from the user's data is in it
  Strings notes;
  Strings setup;  ///< the SQL that makes the tables, as far as it is known
  bool has_whole_setup = false;
  Strings accepted_not_found;  ///< the ids and scripts of --accept that matched nothing

  /// No level can pass then, and none is the lowest.
  void add_untested(Untested gap);

  /// Gives a finding to each counter-example that has none, as those of earlier releases.
  void add_missing_findings();
};

}  // namespace pgconc::results
