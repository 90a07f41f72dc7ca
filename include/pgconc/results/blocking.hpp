#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgconc/results/fields.hpp"

/// Who waits for whom.
namespace pgconc::results {

/// One side of a wait: a line of one of pgconc's scripts, or else some session.
struct Party {
  /// "load", "event" for a script of --at, or "outside". In a watch, that is a holder who lingers.
  std::string role = "load";
  std::optional<std::string> script;
  std::string file;
  std::optional<std::int64_t> line;
  std::optional<std::int64_t> pid;  ///< of the first session that was seen so
  std::string application;
  std::string query;
  std::string state;  ///< as "idle in transaction"

  /// "checkout.sql:7", or the session and its query.
  std::string name() const;
  /// Sessions of one application that run the same query are one party.
  bool is_same_as(const Party& other) const;

  template <typename Field>
  static void fields(const Field& field) {
    field("role", &Party::role);
    field("script", &Party::script);
    field("file", &Party::file);
    field("line", &Party::line);
    field("pid", &Party::pid);
    field("application", &Party::application);
    field("query", &Party::query);
    field("state", &Party::state);
  }
};

struct Blocking {
  std::string kind = "wait";  ///< or "deadlock"
  Party waiter;
  /// Of a wait, the head of the queue. Of a deadlock, the next in the cycle.
  Party holder;
  /// Those that wait in between; of a deadlock, the rest of the cycle.
  std::vector<Party> via;
  std::string lock;  ///< "row", "table", "advisory" or "other"
  std::string table;
  std::int64_t count = 0;  ///< of deadlocks, or of samples in the polls of locks
  double share = 0;        ///< of a wait: of all the samples of those polls
  /// Of deadlocks: how long the victims' statements took in all. None if one was not timed.
  std::optional<double> waited_ms;

  bool is_deadlock() const { return kind == "deadlock"; }
  /// "checkout.sql:7 waits for refund.sql:4 on orders"
  std::string sentence() const;

  template <typename Field>
  static void fields(const Field& field) {
    field("kind", &Blocking::kind);
    field("waiter", &Blocking::waiter);
    field("holder", &Blocking::holder);
    field("via", &Blocking::via);
    field("lock", &Blocking::lock);
    field("table", &Blocking::table);
    field("count", &Blocking::count);
    field("share", &Blocking::share);
    field("waited_ms", &Blocking::waited_ms);
  }
};

/// Adds up those with the same parties, and keeps the largest counts first, and only so many.
void add(std::vector<Blocking>& total, const std::vector<Blocking>& share);

/// The oldest transaction beside the load that kept vacuum from removing rows.
struct OldSnapshot {
  Party holder;
  double age_ms = 0;
  std::int64_t transactions = 0;  ///< that had written since it began
};

}  // namespace pgconc::results
