// Findings on where the backends' time went.

#include <fmt/core.h>

#include "evidence.hpp"
#include "pgconc/analysis/findings.hpp"

namespace pgconc::analysis {
namespace {

using results::Observation;
using results::Wait;

/// PostgreSQL 17 changed the letter case of some events, so names are compared in lower case.
double share_of(const Observation& observed, const Strings& names) {
  double share = 0;
  for (const Wait& wait : observed.waits) {
    if (contains(names, to_lower(wait.name())) || contains(names, to_lower(wait.type)))
      share += wait.share;
  }
  return observed.has_enough_samples() ? share : 0;
}

double row_lock_share(const Observation& observed) {
  return share_of(observed, {"lock:transactionid", "lock:tuple"});
}

/// The table that has most of the waits for locks, as " of name"; else nothing.
std::string of_awaited_table(const Observation& observed) {
  std::int64_t all = 0;
  for (const results::Wait& wait : observed.waits) all += wait.type == "Lock" ? wait.samples : 0;
  // Not every wait can be traced to a table, so those that were are no fair sample.
  const double expected =
      fraction(all, observed.sampling.polls) * static_cast<double>(observed.sampling.lock_polls);
  for (const results::TableActivity& table : observed.tables) {
    if (table.lock_waits >= 5 && static_cast<double>(table.lock_waits) >= 0.6 * expected)
      return " of " + table.name;
  }
  return {};
}

/// A client that is short of CPU keeps backends waiting too, and then no remedy for waiting helps.
/// On a full machine it may be short of CPU and yet use little.
bool client_has_room(const Evidence& evidence) {
  const results::Sampling& sampling = evidence.observed.sampling;
  const bool machine_has_room =
      fraction(sampling.machine_idle_ticks, sampling.machine_ticks) >= 0.3;
  if (results::runs_application(evidence.cell)) return machine_has_room;
  return evidence.client_load() < (machine_has_room ? 0.25 : 0.02);
}

/// Empty where the cell could not be pipelined, or already is.
Suggestion suggest_pipeline(const Evidence& evidence) {
  const results::TaskRecord* const task = evidence.task();
  if (task == nullptr || !contains(task->styles, "pipeline") ||
      evidence.cell.style != "interactive" ||
      evidence.cell.conditions.text("protocol") == "simple") {
    return {};
  }
  return vary("style", {"interactive", "pipeline"}, "interactive");
}

/// The server waits only while `commit_siblings` other transactions are open. For a watched load
/// the number of connections is not known.
bool delay_could_act(const Evidence& evidence) {
  const std::int64_t connections = evidence.cell.connections;
  return connections == 0 || connections > to_integer(setting_in(evidence.results, evidence.cell,
                                                                 "commit_siblings", "5"));
}

/// Empty where the plan already explores it. A search needs runs long enough to compare.
Suggestion suggest_tuning_delay(const Evidence& evidence) {
  if (contains(evidence.results.axes, "set.commit_delay")) return {};
  Suggestion test;
  test.search = {"commit_delay", 0, 5000};
  if (!evidence.cell.duration_ms) test.duration = std::chrono::seconds(2);
  return test;
}

PoolAdvice advise_larger_pool(const Evidence& evidence, const std::string& guess) {
  return advise_pool(evidence, std::min(evidence.cell.clients, 2 * evidence.cell.connections),
                     guess);
}

/// A sentence to follow another, without its own full stop.
std::string bound_words(const Cell& cell) {
  const std::optional<double> bound = hot_row_bound(cell);
  if (!bound || !cell.hot_rows || !cell.summary.tps) return {};
  return fmt::format(
      ". {} ÷ ({} × {:.1f} ms + {:.1f} ms a flush) allows at most {} tps, against {} measured",
      counted(cell.hot_rows->count, "hot row"), counted(cell.hot_rows->round_trips, "round trip"),
      cell.rtt_ms.value_or(0), cell.flush_ms.value_or(0), with_commas(*bound),
      with_commas(cell.summary.tps->mean));
}

struct Guard {
  std::string_view prefix;  ///< of the event, in lower case
  std::string_view what;
  std::string_view remedy = {};
};

constexpr Guard guards[] = {
    {"xact", "the cache of the commit log, which says whether each transaction committed",
     "From PostgreSQL 17, raise transaction_buffers"},
    {"subtrans", "the cache of subtransactions' parents",
     "Use fewer savepoints and exception blocks, and end long transactions"},
    {"multixact", "the record of rows that several transactions lock at once",
     "Lock shared parent rows less often, by foreign keys or FOR SHARE"},
    {"buffermapping", "the table that finds a page in shared buffers",
     "Raise shared_buffers, or read fewer pages"},
    {"buffercontent", "the contents of one page",
     "Spread the busiest rows, or an ever-rising index key, over more pages"},
    {"walinsert", "the copying of records into the WAL buffers", "Write less WAL, or in batches"},
    {"walbufmapping", "the reuse of WAL buffers", "Raise wal_buffers"},
    {"procarray", "the list of running transactions, which every snapshot reads"},
    {"xidgen", "the handing out of transaction ids", "Do more work in each transaction"},
    {"lockmanager", "the table of heavyweight locks",
     "Touch fewer partitions and indexes in each transaction"},
    {"predicatelockmanager", "the table of serializable's predicate locks"},
    {"serializable", "serializable's record of transactions and their conflicts"},
    {"notify", "the queue of notifications", "Send fewer of them"},
};

}  // namespace

std::optional<double> hot_row_bound(const Cell& cell) {
  const bool simulated =
      cell.rtt_ms || !plan::is_null(cell.conditions.essential()["flush_latency"]);
  if (!cell.hot_rows || !simulated || row_lock_share(cell.observed) < 0.5) return std::nullopt;
  const double held_ms = static_cast<double>(cell.hot_rows->round_trips) * cell.rtt_ms.value_or(0) +
                         cell.flush_ms.value_or(0);
  if (held_ms <= 0) return std::nullopt;
  return static_cast<double>(cell.hot_rows->count) * 1000 / held_ms;
}

MaybeFinding hot_row(const Evidence& evidence) {
  const results::Summary& summary = evidence.cell.summary;
  const std::int64_t updates = summary.retries_by_cause.concurrent_update;
  const double waiting = row_lock_share(evidence.observed) - share_behind_others(evidence.observed);
  // A deadlock holds up its two parties at least, and often everyone, however cold their rows.
  const double elapsed_ms = total_elapsed_ms(evidence.cell);
  if (time_in_deadlocks(evidence).value_or(elapsed_ms) > 0.2 * elapsed_ms) return std::nullopt;
  Strings facts;
  if (waiting >= 0.5) {
    facts.push_back(fmt::format("{} of the backends' time is spent waiting for rows{}",
                                percent(waiting), of_awaited_table(evidence.observed)));
  }
  if (evidence.are_many(updates) && updates >= summary.ended() &&
      fraction(updates, summary.retries) >= 0.5) {
    facts.push_back(fmt::format("{} of {} found a row already changed by another transaction",
                                with_commas(updates), counted(summary.attempts(), "attempt")));
  }
  if (facts.empty()) return std::nullopt;
  const Cell& cell = evidence.cell;
  Suggestion test = suggest_pipeline(evidence);
  std::string remedy = test.baseline ? "Hold the locks for less time, as a pipeline does."
                                     : "Spread the work over more rows.";
  const PoolAdvice pool = advise_pool(evidence, 2, "A smaller pool may shorten the queue.");
  if (!test.baseline && !pool.sentence.empty()) {
    test = pool.test;
    remedy = pool.sentence;
  }
  return Diagnosis{
      waiting,
      join(facts, ", and ") + bound_words(cell) +
          ". Transactions that want the same row take turns. Spread the work over more rows, or "
          "hold them for less time: lock late, with few round trips before the commit." +
          (pool.is_measured ? " " + pool.sentence : ""),
      (waiting >= 0.5 ? percent(waiting) + " of the time goes to waiting for the same rows. "
                      : "Most transactions find a row already changed, and retry. ") +
          remedy,
      test};
}

MaybeFinding wal_flush_bound(const Evidence& evidence) {
  const double share =
      share_of(evidence.observed, {"lwlock:walwrite", "io:walsync", "io:walwrite"});
  // A search answers the very question that this would raise.
  if (evidence.cell.conditions.text(plan::phase_axis) == "probe" &&
      contains(evidence.results.axes, "set.commit_delay"))
    return std::nullopt;
  if (share < 0.5 || setting_in(evidence.results, evidence.cell, "fsync", "on") == "off")
    return std::nullopt;
  const bool has_delay = setting_in(evidence.results, evidence.cell, "commit_delay", "0") != "0";
  const double grouping = commits_a_flush(evidence.cell).value_or(0);
  if (has_delay && delay_could_act(evidence)) {
    const std::string facts =
        percent(share) + " of the time goes to disk flushes, and to the commit_delay before each.";
    return Diagnosis{share,
                     facts + " The delay pays only while it is shorter than about one flush.",
                     facts, suggest_tuning_delay(evidence), "delayed"};
  }
  const PoolAdvice advice =
      delay_could_act(evidence)
          ? PoolAdvice{"Let more commits share a flush with commit_delay.",
                       suggest_tuning_delay(evidence)}
          : advise_larger_pool(evidence, "Let more commits share a flush with more connections.");
  return Diagnosis{
      share,
      one_line(fmt::format(
          "{} of the backends' time is spent waiting for WAL to reach the disk{}. Do more "
          "in each transaction. {} "
          "synchronous_commit=off ends the wait, and loses the last commits in a crash.",
          percent(share),
          grouping >= 0.5 ? fmt::format(", at {:.1f} commits a flush", grouping) : "",
          advice.sentence)),

      fmt::format("{} of the time goes to disk flushes. {}", percent(share),
                  advice.sentence.empty() ? "Do more in each transaction." : advice.sentence),
      advice.test};
}

MaybeFinding sync_rep_bound(const Evidence& evidence) {
  const double share = share_of(evidence.observed, {"ipc:syncrep"});
  if (share < 0.4) return std::nullopt;
  const std::string guarantee =
      setting_in(evidence.results, evidence.cell, "synchronous_commit", "on");
  const std::string awaited = guarantee == "remote_write"   ? "write"
                              : guarantee == "remote_apply" ? "replay"
                                                            : "flush";
  return Diagnosis{
      share,
      fmt::format("{} of the backends' time is spent waiting for standbys to {} their commits, "
                  "with all locks still held. Bring the standbys closer or give them faster "
                  "disks, or lower synchronous_commit for the transactions that can bear it.",
                  percent(share), awaited),

      percent(share) +
          " of the time goes to waiting for standbys. Lower synchronous_commit where you "
          "can bear the risk.",
      vary("set.synchronous_commit", {"local", guarantee}, guarantee)};
}

MaybeFinding round_trip_bound(const Evidence& evidence) {
  const Observation& observed = evidence.observed;
  const double share = fraction(observed.sampling.idle_in_transaction, observed.samples());
  if (!observed.has_enough_samples() || share < 0.7 || !client_has_room(evidence)) {
    return std::nullopt;
  }
  return Diagnosis{
      share,
      fmt::format(
          "{} of the backends' time is spent idle inside transactions, waiting for the "
          "client: on round trips, or on its own work between statements. Any locks are held "
          "meanwhile. Send a transaction at once, as a pipeline or a function, and keep "
          "other work outside it.",
          percent(share)),

      percent(share) +
          " of the time goes to round trips inside transactions. Send each transaction "
          "at once, as a pipeline.",
      suggest_pipeline(evidence)};
}

MaybeFinding pool_bound(const Evidence& evidence) {
  const Cell& cell = evidence.cell;
  const results::Summary& summary = cell.summary;
  if (cell.clients <= cell.connections || !summary.latency_ms || !summary.pool_wait_ms) {
    return std::nullopt;
  }
  const double queueing = summary.pool_wait_ms->mean / summary.latency_ms->mean;
  // Only these waits surely get no longer with more connections.
  const double at_leisure = share_of(evidence.observed, {"client:clientread", "timeout:pgsleep"});
  const bool server_has_room =
      at_leisure >= 0.85 && fraction(summary.retries, summary.ended()) < 0.1;
  if (!(queueing >= 0.6) || !server_has_room || !client_has_room(evidence)) return std::nullopt;
  const PoolAdvice advice = advise_larger_pool(evidence, "Enlarge the pool.");
  if (advice.sentence.empty()) return std::nullopt;
  return Diagnosis{
      queueing,
      fmt::format("{} of the latency is the wait for one of {}, while the server has room: {} of "
                  "the backends' time is spent asleep or waiting for the client. {}",
                  percent(queueing), counted(cell.connections, "connection"), percent(at_leisure),
                  advice.sentence),

      fmt::format("{} of the latency is the wait for a connection, and the server has room. "
                  "{}",
                  percent(queueing), advice.sentence),
      advice.test};
}

MaybeFinding lwlock_contention(const Evidence& evidence) {
  const results::Waits& waits = evidence.observed.waits;
  // Those who wait for WALWrite are queueing behind a flush.
  auto* const largest = first_where(waits, [](const Wait& wait) {
    return wait.type == "LWLock" && to_lower(wait.event) != "walwrite";
  });
  if (largest == nullptr || largest->share < 0.3 || !evidence.observed.has_enough_samples()) {
    return std::nullopt;
  }
  auto* const guard = first_where(
      guards, [&](const Guard& g) { return starts_with(to_lower(largest->event), g.prefix); });
  const PoolAdvice pool = advise_pool(evidence, evidence.cell.connections / 2,
                                      "Fewer active connections may relieve it.");
  std::string meaning = ". PostgreSQL's manual says what it guards, under Wait Events";
  if (guard != nullptr) meaning = fmt::format(", which guards {}", guard->what);
  if (guard != nullptr && !guard->remedy.empty()) meaning += fmt::format(". {}", guard->remedy);
  return Diagnosis{
      largest->share,
      one_line(
          fmt::format("{} of the backends' time is spent waiting for the lightweight lock {}{}. {}",
                      percent(largest->share), largest->event, meaning, pool.sentence)),

      one_line(fmt::format("{} of the time goes to the server's internal lock {}. {}",
                           percent(largest->share), largest->event, pool.sentence)),
      pool.test, largest->event};
}

}  // namespace pgconc::analysis
