// The task commit_ledger. Counts alone cannot tell a lost commit from one of unknown outcome.

#include <fmt/core.h>

#include "../interpreter.hpp"
#include "id_set.hpp"
#include "pgconc/base/guarded.hpp"

namespace pgconc::workloads {
namespace {

using Outcome = engine::Attempt::Outcome;
using results::IdRange;

constexpr std::size_t most_times = 100'000;
/// Each failure that stands alone makes a gap. Beyond this many, the ledger gives up.
constexpr std::size_t most_ranges = 100'000;

class LedgerWorkload final : public ScriptWorkload {
 public:
  LedgerWorkload(const Task& task, const plan::Load& load)
      : ScriptWorkload(task, {{"writer", load.first_client}}, load, 0),
        id_slot_(task.symbols.find("id").value()) {
    receipts_.writer = load.first_client;
  }

  std::unique_ptr<engine::Executor> make_executor(engine::Sender& connection) override {
    return std::make_unique<Writer>(*this, connection);
  }

  void add_figures(results::Measurement& measurement) const override {
    const MutexLock lock(mutex_);
    results::Receipts& receipts = measurement.receipts.emplace_back(receipts_);
    receipts.acknowledged = acknowledged_.ranges();
    receipts.unknown = unknown_.ranges();
  }

 private:
  class Writer final : public Interpreter {
   public:
    Writer(LedgerWorkload& ledger, engine::Sender& connection)
        : Interpreter(ledger, connection), ledger_(ledger) {}

    std::size_t begin(std::size_t client) override {
      ledger_.id_of(client).set(ledger_.next_id());
      return Interpreter::begin(client);
    }
    void begin_afresh(std::size_t client, std::size_t kind, script::Draws& draws) override {
      Interpreter::begin_afresh(client, kind, draws);
      ledger_.id_of(client).set(-1 - static_cast<std::int64_t>(client));
    }

    engine::Attempt run(std::size_t client) override {
      const engine::Attempt step = Interpreter::run(client);
      const auto id = std::get<std::int64_t>(ledger_.id_of(client).value().value());
      if (id > 0) ledger_.note(id, step.outcome);
      return step;
    }

   private:
    LedgerWorkload& ledger_;
  };

  script::Variable& id_of(std::size_t client) { return variables(client)[id_slot_]; }

  std::int64_t next_id() {
    const MutexLock lock(mutex_);
    std::vector<double>& times = receipts_.times_ms;
    if (times.size() == most_times && issued_ % receipts_.stride == 0) {
      for (std::size_t i = 0; i < most_times / 2; ++i) times[i] = times[2 * i];
      times.resize(most_times / 2);
      receipts_.stride *= 2;
    }
    if (issued_ % receipts_.stride == 0) times.push_back(to_milliseconds(Clock::now() - created_));
    return ++issued_;
  }

  void note(std::int64_t id, Outcome outcome) {
    if (outcome != Outcome::committed && outcome != Outcome::in_doubt) return;
    const MutexLock lock(mutex_);
    IdSet& set = outcome == Outcome::committed ? acknowledged_ : unknown_;
    receipts_.is_complete = receipts_.is_complete && set.range_count() < most_ranges;
    if (receipts_.is_complete) set.add(id);
  }

  script::Slot id_slot_;
  TimePoint created_ = Clock::now();
  mutable Mutex mutex_;
  std::int64_t issued_ GUARDED_BY(mutex_) = 0;
  IdSet acknowledged_ GUARDED_BY(mutex_);
  IdSet unknown_ GUARDED_BY(mutex_);
  results::Receipts receipts_ GUARDED_BY(mutex_);
};

std::vector<IdRange> ids_in_table(db::Session& session, const std::string& schema,
                                  std::int64_t writer) {
  const db::Rows rows = session.query(fmt::format(
      "SELECT min(id), max(id) FROM (SELECT id, id - row_number() OVER (ORDER BY id) AS stretch "
      "FROM {}.commit_ledger WHERE writer = {}) AS numbered GROUP BY stretch ORDER BY 1",
      db::quote_name(schema), writer));
  std::vector<IdRange> ranges;
  for (std::size_t i = 0; i < rows.rows.size(); ++i)
    ranges.push_back({rows.integer(i, 0), rows.integer(i, 1)});
  return ranges;
}

class LedgerDriver final : public TaskDriver {
 public:
  void check_variables(const Task& /*task*/,
                       const std::set<std::string>& /*given*/) const override {}
  void describe(const Task& /*task*/, plan::TaskEntry& /*entry*/) const override {}

  std::unique_ptr<engine::Workload> make_workload(const Task& task, const Variables& /*variables*/,
                                                  const plan::Load& load,
                                                  std::uint64_t /*seed*/) const override {
    return std::make_unique<LedgerWorkload>(task, load);
  }

  void after_run(db::Session& session, const std::string& schema,
                 results::Measurement& measurement) const override {
    results::Ledger ledger;
    for (const results::Receipts& receipts : measurement.receipts) {
      if (!receipts.is_complete) {
        measurement.notes.emplace_back(
            "so many transactions failed that the ledger could not tell which commits were lost");
        return;
      }
      const std::vector<IdRange> present = ids_in_table(session, schema, receipts.writer);
      const std::vector<IdRange> lost = ranges_beyond(receipts.acknowledged, present);
      const std::int64_t absent = count_of(ranges_beyond(receipts.unknown, present));
      ledger.acknowledged += count_of(receipts.acknowledged);
      ledger.lost += count_of(lost);
      ledger.unknown_absent += absent;
      ledger.unknown_committed += count_of(receipts.unknown) - absent;
      if (lost.empty()) continue;
      const auto time_of = [&](std::int64_t id) {
        return receipts.times_ms.at((id - 1) / receipts.stride);
      };
      ledger.lost_span_ms =
          std::max(ledger.lost_span_ms, time_of(lost.back().last) - time_of(lost.front().first));
    }
    measurement.run.ledger = ledger;
  }
};

}  // namespace

const TaskDriver& commit_ledger_driver() {
  static const LedgerDriver driver;
  return driver;
}

}  // namespace pgconc::workloads
