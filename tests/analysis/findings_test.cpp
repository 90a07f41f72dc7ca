#include "pgconc/analysis/findings.hpp"

#include <gmock/gmock.h>

#include "samples.hpp"

namespace pgconc::analysis {
namespace {

using results::Cell;
using results::Results;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// 3,000 commits in three steady runs, by 800 threads on 10 connections, that call for no finding.
Cell quiet_cell(const std::string& task = "a", const std::string& level = "serializable",
                double tps = 1000) {
  Cell cell = samples::summarized(
      samples::cell(task, {tps, tps, tps}, {{"isolation", level}, {"threads", 800}}));
  cell.isolation = level;
  cell.scheduler = "threads";
  cell.threads = cell.clients = 800;
  return cell;
}

/// The rest of 1,000 samples are on the CPU.
Cell waiting(const std::string& type, const std::string& event, std::int64_t samples) {
  Cell cell = quiet_cell();
  results::merge_waits(cell.observed.waits,
                       {{type, event, samples}, {"CPU", "CPU", 1000 - samples}});
  cell.observed.sampling.polls = 100;
  return cell;
}

Cell retried(const results::RetryCauses& causes, Cell cell = quiet_cell()) {
  results::Counters more;
  more.retries = causes.concurrent_update + causes.dependency + causes.deadlock;
  more.retries_by_cause = causes;
  cell.runs[0] += more;
  cell.summary += more;
  return cell;
}

Cell using_cores(double cores, Cell cell = quiet_cell()) {
  for (results::Run& run : cell.runs) run.client_cpu_us = cores * 1e6;
  return cell;
}

Results around(std::vector<Cell> cells) {
  Results results = samples::results_of(std::move(cells));
  results.environment.cores = 2;
  results.targets.emplace_back();
  for (const char* name : {"a", "b", "c"}) {
    results.tasks.push_back({name, "", {}, "lost updates", {}, {"--task", name}});
  }
  return results;
}

/// The first cell's finding of that id; its text is empty if there is none.
results::Finding found(const std::string& id, Results results) {
  explain(results);
  for (const results::Finding& finding : results.cells[0].findings) {
    if (finding.id == id) return finding;
  }
  return {};
}

std::string said(const std::string& id, const Cell& cell) {
  return found(id, around({cell})).text;
}

/// Ten seconds in which a standby replays 4 MB a second, and is `behind(second)` MB behind.
template <typename Behind>
Cell lagging(const Behind& behind) {
  constexpr double megabyte = 1 << 20;
  Cell cell = quiet_cell();
  for (results::Run& run : cell.runs) {
    for (int tenth = 0; tenth <= 100; ++tenth) {
      results::LagPoint& point = run.timeline.lag.emplace_back();
      point.at_ms = 100.0 * tenth;
      point.replayed_bytes = std::llround(0.4 * tenth * megabyte);
      point.replay_bytes = std::llround(behind(tenth / 10.0) * megabyte);
    }
  }
  return cell;
}

TEST(Findings, GiveTheTimeOfAFailoverWhereReplayLagGrows) {
  EXPECT_THAT(said("replay_lag_growing", lagging([](double second) { return 2 * second; })),
              testing::AllOf(HasSubstr("to 20.0 MB after 10.0 s"),
                             HasSubstr("a failover would need 5.0 s, and 30 min more")));
}

TEST(Findings, PassOverALagThatIsSteadyOrRecoversOrBarelyGrows) {
  const auto say = [](const auto& behind) { return said("replay_lag_growing", lagging(behind)); };
  EXPECT_EQ(say([](double /*second*/) { return 50.0; }), "");
  EXPECT_EQ(say([](double second) { return second * std::fmod(second + 0.1, 2); }), "");
  EXPECT_EQ(say([](double second) { return 0.1 * second; }), "");
}

TEST(Findings, NameTheStepThatStandbysAreAwaitedFor) {
  Cell cell = waiting("IPC", "SyncRep", 400);
  EXPECT_THAT(said("sync_rep_bound", cell), HasSubstr("standbys to flush"));
  cell.settings["synchronous_commit"] = "remote_write";
  EXPECT_THAT(said("sync_rep_bound", cell), HasSubstr("standbys to write"));
  EXPECT_EQ(said("sync_rep_bound", waiting("IPC", "SyncRep", 390)), "");
}

TEST(Findings, SuggestNoCommitDelayWhereTooFewTransactionsAreOpenForIt) {
  Cell cell = waiting("IO", "WALSync", 600);
  cell.connections = 5;
  EXPECT_THAT(said("wal_flush_bound", cell), HasSubstr("share a flush with more connections"));
  EXPECT_EQ(found("wal_flush_bound", around({cell})).command,
            "pgconc --task a --connections 5,10 --isolation serializable -j 800 --baseline "
            "connections=5");
  cell.settings["commit_siblings"] = "4";
  EXPECT_THAT(said("wal_flush_bound", cell), HasSubstr("share a flush with commit_delay"));
}

TEST(Findings, SuggestASearchOfCommitDelayUnderTheCellsOwnSettings) {
  Cell cell = waiting("IO", "WALSync", 600);
  cell.conditions.set("set.datestyle", "SQL, DMY");
  cell.conditions.set("unlogged", "on");
  EXPECT_EQ(found("wal_flush_bound", around({cell})).command,
            R"(pgconc --task a --duration 2s --isolation serializable --set 'datestyle="SQL, DMY"')"
            " -j 800 --tune commit_delay=0..5000 --unlogged=on");
  cell.settings["fsync"] = "off";
  EXPECT_EQ(said("wal_flush_bound", cell), "");
}

TEST(Findings, AreNoneWhereNothingStandsOut) {
  Results results = around({waiting("IO", "DataFileRead", 100)});
  explain(results);
  EXPECT_THAT(results.cells[0].findings, IsEmpty());
}

TEST(Findings, NameTheScannedTableThatIsLockedWholeAndWritten) {
  const auto with = [](const results::RetryCauses& causes, const results::TableActivity& table) {
    Cell cell = retried(causes);
    cell.observed.tables = {table};
    return said("predicate_lock_seq_scan", cell);
  };
  const results::TableActivity scanned{"stock", 9000, std::nullopt, 3000, 0, 5};
  EXPECT_THAT(with({500, 5500, 0}, scanned), HasSubstr("Sequential scans of stock"));
  EXPECT_EQ(with({4000, 2000, 0}, scanned), "") << "the same row is wanted";
  EXPECT_EQ(with({0, 100, 0}, scanned), "") << "few conflicts";
  EXPECT_EQ(with({0, 6000, 0}, {"by_index", 0, 9000, 3000, 0, 5}), "");
  EXPECT_EQ(with({0, 6000, 0}, {"never_written", 9000, 0, 0, 0, 5}), "");
  EXPECT_EQ(with({0, 6000, 0}, {"never_seen_locked", 9000, 0, 3000, 0, 0}), "");
  EXPECT_EQ(with({0, 6000, 0}, {"not_counted", {}, {}, {}, 0, 5}), "");
}

TEST(Findings, CallARowHotByItsWaitsOrItsRetries) {
  Cell cell = waiting("Lock", "transactionid", 600);
  cell.observed.sampling.lock_polls = 20;
  cell.observed.tables = {{"tellers", {}, {}, {}, 10}};
  EXPECT_THAT(said("hot_row", cell), HasSubstr("waiting for rows. ")) << "most are untraced";
  cell.observed.tables = {{"branches", {}, {}, {}, 90}, {"tellers", {}, {}, {}, 5}};
  EXPECT_THAT(said("hot_row", cell), HasSubstr("60% of the backends' time is spent waiting for "
                                               "rows of branches."));
  EXPECT_THAT(said("hot_row", retried({6000, 0, 0})), HasSubstr("6,000 of 9,000 attempts"));
  EXPECT_EQ(said("hot_row", waiting("Lock", "transactionid", 450)), "");
  EXPECT_EQ(said("hot_row", waiting("Lock", "relation", 900)), "");
  EXPECT_EQ(said("hot_row", retried({500, 0, 0})), "");
}

TEST(Findings, DoNotTakeADeadlocksWaitsForAHotRow) {
  EXPECT_EQ(said("hot_row", retried({0, 0, 2}, waiting("Lock", "transactionid", 900))), "");
}

TEST(Findings, DrawNothingFromAFewPolls) {
  Cell cell = waiting("Lock", "transactionid", 900);
  cell.observed.sampling.polls = 3;
  EXPECT_EQ(said("hot_row", cell), "");
}

TEST(Findings, CallItAStormWhenMostAttemptsAreWasted) {
  EXPECT_THAT(said("retry_storm", retried({0, 9000, 0})), HasSubstr("75% of 12,000 attempts"));
  EXPECT_EQ(said("retry_storm", retried({0, 2900, 0})), "");
}

TEST(Findings, PriceDeadlocksByTheMeasuredWait) {
  Results results = around({retried({0, 0, 30})});
  results.cells[0].errors = {{"40P01", 10, ""}};
  EXPECT_THAT(found("deadlocks", results).text, HasSubstr("40 deadlocks. The victims waited, "));
  auto& cycle = results.cells[0].observed.blocking.emplace_back();
  cycle.kind = "deadlock";
  cycle.waited_ms = 2000;
  EXPECT_THAT(found("deadlocks", results).text, HasSubstr("The victims waited 2.0 s in all"));
  EXPECT_EQ(said("deadlocks", retried({100, 100, 0})), "");
}

TEST(Findings, NameNoCureThatGivesUpOnItsConflicts) {
  Cell damaged = quiet_cell();
  damaged.summary.anomalies = 5;
  Cell cure = damaged;
  cure.task = "b";
  cure.summary.anomalies = 0;
  EXPECT_THAT(found("anomalies", around({damaged, cure})).text, HasSubstr("The fastest with none"));
  EXPECT_THAT(found("anomalies", around({damaged, samples::failing(cure, 500)})).text,
              HasSubstr("Nothing in this run avoided that"));
}

TEST(Findings, SayWhichDeadlocksTheTableLeavesOut) {
  Cell cell = retried({0, 0, 2});
  EXPECT_THAT(said("deadlocks", cell), testing::Not(HasSubstr("table")));
  cell.runs[0].warmup.retries_by_cause.deadlock = 4;
  cell.runs[1].drain.retries_by_cause.deadlock = 1;
  cell.errors = {{"40P01", 3, ""}};
  EXPECT_THAT(said("deadlocks", cell),
              testing::AllOf(testing::StartsWith("10 deadlocks."),
                             HasSubstr("The table leaves out 4 in the warm-up and 1 after the end "
                                       "and 3 with no retry.")));
}

TEST(Findings, CountABatchsDeadlockOnce) {
  Cell cell = retried({0, 0, 4000});
  cell.style = "batch";
  cell.conditions.set("batch_size", 1000);
  EXPECT_THAT(said("deadlocks", cell), testing::StartsWith("4 deadlocks."));
  EXPECT_THAT(said("deadlocks", cell), HasSubstr("once for every transaction of its batch"));
  EXPECT_EQ(said("retry_storm", cell), "");
}

TEST(Findings, BlameTheFlushUnderEitherSpellingAndOnlyIfThereIsOne) {
  EXPECT_THAT(said("wal_flush_bound", waiting("IO", "WALSync", 600)), HasSubstr("60%"));
  EXPECT_THAT(said("wal_flush_bound", waiting("IO", "WalSync", 600)), HasSubstr("60%"));
  EXPECT_EQ(said("wal_flush_bound", waiting("LWLock", "WALWrite", 450)), "");
  Results results = around({waiting("LWLock", "WALWrite", 600)});
  results.targets[0].fsync = false;
  EXPECT_EQ(found("wal_flush_bound", results).text, "");
}

TEST(Findings, BlameRoundTripsUnlessTheClientIsBusy) {
  Cell cell = waiting("Client", "ClientRead", 900);
  cell.observed.sampling.idle_in_transaction = 880;
  EXPECT_THAT(said("round_trip_bound", cell), HasSubstr("88%"));
  EXPECT_EQ(said("round_trip_bound", using_cores(1, cell)), "");
  cell.observed.sampling.machine_ticks = 100;
  EXPECT_EQ(said("round_trip_bound", using_cores(0.2, cell)), "") << "starved by other work";
  cell.observed.sampling.machine_idle_ticks = 50;
  EXPECT_THAT(said("round_trip_bound", using_cores(0.2, cell)), HasSubstr("88%"));
  cell.observed.sampling.idle_in_transaction = 600;
  EXPECT_EQ(said("round_trip_bound", cell), "");
}

TEST(Findings, BlameThePoolOnlyIfTheServerHasRoom) {
  const auto queued = [](Cell cell, double pool_wait_ms) {
    cell.summary.latency_ms.emplace().mean = 100;
    cell.summary.pool_wait_ms.emplace().mean = pool_wait_ms;
    return found("pool_bound", around({cell}));
  };
  const Cell idle = waiting("Client", "ClientRead", 950);
  EXPECT_EQ(queued(idle, 90).command,
            "pgconc --task a --connections 10,20 --isolation serializable -j 800 --baseline "
            "connections=10");
  EXPECT_EQ(queued(idle, 40).text, "");
  EXPECT_EQ(queued(waiting("Client", "ClientRead", 500), 90).text, "");
  EXPECT_EQ(queued(waiting("Lock", "tuple", 950), 90).text, "");
  EXPECT_EQ(queued(using_cores(1, idle), 90).text, "");
}

TEST(Findings, SayWhatALightweightLockGuards) {
  EXPECT_THAT(said("lwlock_contention", waiting("LWLock", "XactSLRU", 350)),
              HasSubstr("XactSLRU, which guards the cache of the commit log"));
  EXPECT_THAT(said("lwlock_contention", waiting("LWLock", "Novel", 350)), HasSubstr("manual"));
  EXPECT_EQ(said("lwlock_contention", waiting("LWLock", "XactSLRU", 200)), "");
  EXPECT_EQ(said("lwlock_contention", waiting("LWLock", "WALWrite", 900)), "");
}

TEST(Findings, BlameCheckpointsOnlyForMoreThanCoincidence) {
  const auto with = [](const std::vector<int>& spikes, const std::vector<double>& checkpoints) {
    Cell cell = quiet_cell();
    results::Run& run = cell.runs[0];
    run.elapsed_ms = 100'000;
    run.observed.sampling.polls = 1000;
    for (int second = 0; second < 100; ++second) {
      run.series.push_back({second * 1000.0, 1000, 10, 0, 0, 1, contains(spikes, second) ? 50 : 2});
    }
    run.timeline.checkpoints_ms = checkpoints;
    return said("checkpoint_spikes", cell);
  };
  const std::vector<double> checkpoints = {20'600, 50'600, 80'600};
  EXPECT_THAT(with({20, 21, 50, 81}, checkpoints), HasSubstr("3 of 3 latency spikes"));
  EXPECT_EQ(with({10, 40, 70}, checkpoints), "");
  EXPECT_EQ(with({20}, checkpoints), "");
  EXPECT_EQ(with({5, 10, 15, 20, 30, 40, 50, 60}, checkpoints), "");
  std::vector<double> all_the_time;
  for (int second = 0; second < 100; second += 3) all_the_time.push_back(second * 1000 + 600);
  EXPECT_EQ(with({21, 51, 81}, all_the_time), "");
}

TEST(Findings, OfferTheFastestAlternativeThatDidNoDamage) {
  const auto damaged = [](Cell cell, std::int64_t count) {
    cell.summary.anomalies = count;
    return cell;
  };
  Cell other_load = damaged(quiet_cell("b", "read_committed", 5000), 0);
  other_load.conditions.set("threads", 1);
  Results results = around({damaged(quiet_cell("a", "read_committed"), 700),
                            damaged(quiet_cell("a", "serializable", 200), 0),
                            damaged(quiet_cell("b", "read_committed", 800), 0),
                            damaged(quiet_cell("c", "read_committed", 900), 0), other_load});
  results.tasks[2].damage = "rules broken";
  EXPECT_EQ(found("anomalies", results).text,
            "lost updates: 700 in 3,000 commits. The fastest with none in this run is b at read "
            "committed: 800 tps against 1,000, or 0.80 times as many.");
  EXPECT_THAT(found("anomalies", around({results.cells[0]})).command, HasSubstr("--isolation all"));
  EXPECT_EQ(said("anomalies", damaged(quiet_cell(), 0)), "");
}

TEST(Findings, DoubtAClientThatUsedAllTheCoresItCould) {
  EXPECT_THAT(said("client_bound", using_cores(1.8)), HasSubstr("2 cores 90% busy"));
  EXPECT_EQ(said("client_bound", using_cores(1.5)), "");
  Cell one_loop = using_cores(0.95);
  one_loop.scheduler = "event_loop";
  one_loop.threads = 1;
  EXPECT_THAT(found("client_bound", around({one_loop})).command, HasSubstr("-j 1,2"));
}

/// Three ranks of one event loop each, in runs of a second on machines of two cores.
Cell on_ranks(const std::vector<std::pair<std::string, double>>& cores_used) {
  Cell cell = quiet_cell();
  cell.scheduler = "event_loop";
  for (results::Run& run : cell.runs) {
    for (const auto& [host, cores] : cores_used) {
      const auto rank = static_cast<std::int64_t>(run.ranks.size());
      run.ranks.push_back({rank, host, 2, 1, 4, 4, 100, cores * 1e6, 200, 0});
      run.client_cpu_us += cores * 1e6;
    }
  }
  return cell;
}

TEST(Findings, LookAtEachRankAndEachMachine) {
  EXPECT_THAT(said("client_bound", on_ranks({{"a", 0.1}, {"b", 0.9}, {"c", 0.1}})),
              HasSubstr("rank 1 on b kept 1 core 90% busy"));
  EXPECT_EQ(said("client_bound", on_ranks({{"a", 0.6}, {"b", 0.6}, {"c", 0.6}})), "");
  EXPECT_THAT(said("client_bound", on_ranks({{"a", 0.6}, {"a", 0.6}, {"a", 0.6}})),
              HasSubstr("the ranks on a kept its cores 90% busy"));
}

TEST(Findings, DoubtRunsThatDisagree) {
  const auto of = [](const samples::Throughputs& runs) {
    return said("noisy", samples::summarized(samples::cell("a", runs)));
  };
  EXPECT_THAT(of({600, 1000, 1400}), HasSubstr("from 600 to 1,400 tps"));
  EXPECT_EQ(of({850, 1000, 1150}), "");
  EXPECT_EQ(of({1000}), "");
}

TEST(Findings, QuoteTheirCommandsForAShell) {
  Results results = around({retried({0, 9000, 0})});
  results.environment.target_arguments = {"--dsn", "host=db user=me"};
  results.tasks[0].arguments = {"--file", "it's.sql"};
  results.cells[0].conditions.set("define.n", "$x");
  results.cells[0].conditions.set("rtt", 0.5);
  results.cells[0].duration_ms = 1500;
  EXPECT_EQ(found("retry_storm", results).command,
            R"(pgconc --dsn 'host=db user=me' --file 'it'\''s.sql' --connections 2,10 )"
            "--define 'n=$x' --duration 1500ms --isolation serializable --rtt 500us -j 800 "
            "--baseline connections=10");
}

TEST(Findings, SuggestNothingThatTheResultsHoldAlready) {
  Cell large = retried({0, 9000, 0});
  large.conditions.set("connections", std::int64_t{10});
  Cell small = large;
  small.connections = 2;
  small.conditions.set("connections", std::int64_t{2});
  EXPECT_THAT(found("retry_storm", around({large})).command, HasSubstr("--connections 2,10"));
  EXPECT_THAT(found("retry_storm", around({large, small})).command,
              testing::Not(HasSubstr("--connections 2")));

  Results noisy = around({samples::summarized(samples::cell("a", {600, 1000, 1400}))});
  EXPECT_THAT(found("noisy", noisy).command, HasSubstr("--precision 10%"));
  noisy.precision = {0.1, 30};
  EXPECT_EQ(found("noisy", noisy).command, "");
}

TEST(Findings, AdviseOnAPoolAsTheMeasuredCurveDoes) {
  const auto with_pool = [](std::int64_t size, double tps) {
    Cell cell = retried({0, 9000, 0}, quiet_cell("a", "serializable", tps));
    cell.connections = size;
    cell.conditions.set("connections", size);
    return cell;
  };
  const auto advice = [&](double with_two, double with_four) {
    return found("retry_storm",
                 around({with_pool(10, 1000), with_pool(2, with_two), with_pool(4, with_four)}));
  };
  EXPECT_THAT(advice(1200, 1500).text,
              HasSubstr("A pool of 4 did best: 1,500 tps against 1,000 tps."));
  EXPECT_EQ(advice(1200, 1500).command, "");
  EXPECT_THAT(advice(500, 800).text + advice(500, 800).command, testing::Not(HasSubstr("pool")));
  EXPECT_THAT(advice(500, 800).command, testing::Not(HasSubstr("--connections 2")));
}

TEST(Findings, GiveTheCauseOfRetriesInPlaceOfASmallerPool) {
  Cell cell = retried({0, 9000, 0});
  cell.conflicts = {{"seq_scan", "a.sql:3", "a.sql:4", "t", "", "relation"}};
  Results results = around({cell});
  EXPECT_THAT(found("predicate_lock_seq_scan", results).text, HasSubstr("a.sql:3 scans t"));
  EXPECT_EQ(found("predicate_lock_seq_scan", results).command, "") << "nothing was seen to work";
  EXPECT_EQ(found("retry_storm", results).text, "");
  results.cells[0].remedy = "CREATE INDEX ON t (a, b)";
  results.environment.target_arguments = {"--dsn", "host=db", "--load", "shop.dump"};
  EXPECT_EQ(found("predicate_lock_seq_scan", results).command,
            "pgconc --local --load shop.dump --task a --isolation serializable -j 800 --try "
            "'none,\"CREATE INDEX ON t (a, b)\"' --baseline try=none");
}

TEST(Findings, SayThatOtherProcessesTookAQuarterOfTheMachine) {
  const auto with = [](double machine_ms, double others_ms) {
    Results results = around({quiet_cell()});
    results.cells[0].runs[0].machine_cpu_ms = machine_ms;
    results.cells[0].runs[0].others_cpu_ms = others_ms;
    explain(results);
    return describe_busy_machine(results);
  };
  EXPECT_THAT(with(2000, 900), HasSubstr("other processes took 45% of the CPU time"));
  EXPECT_EQ(with(2000, 400), "");
  EXPECT_EQ(with(40, 30), "") << "a few clock ticks";
}

TEST(Findings, TestTheRemedyThatTheirSummaryAdvises) {
  Results results = around({waiting("Lock", "tuple", 800)});
  results.tasks[0].styles = {"interactive", "pipeline"};
  EXPECT_THAT(found("hot_row", results).summary, HasSubstr("as a pipeline does"));
  EXPECT_THAT(found("hot_row", results).command,
              HasSubstr("--style interactive,pipeline -j 800 --baseline style=interactive"));
  results.tasks[0].styles = {"interactive"};
  EXPECT_THAT(found("hot_row", results).summary, HasSubstr("A smaller pool"));
  EXPECT_THAT(found("hot_row", results).command, HasSubstr("--connections 2,10"));
}

TEST(Findings, MergeAcrossCellsWithTheGravestFirst) {
  std::vector<Cell> cells(3);
  cells[0].findings = {{"hot_row", "heavy", "", "", 2}, {"noisy", "doubt"}};
  cells[1].findings = {{"predicate_lock_seq_scan", "x", "", "x"}, {"hot_row", "light", "", "", 1}};
  cells[2].findings = {{"predicate_lock_seq_scan", "y", "", "y"}};
  Strings texts;
  for (const SharedFinding& shared : merge_findings({&cells.at(0), &cells.at(1), &cells.at(2)})) {
    texts.push_back(shared.finding->text + std::to_string(shared.cells.size()));
  }
  EXPECT_THAT(texts, ElementsAre("x1", "y1", "heavy2", "doubt1"));
}

}  // namespace
}  // namespace pgconc::analysis
