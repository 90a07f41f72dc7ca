// Loads the nine tables over several connections.

#include <atomic>
#include <cmath>
#include <future>

#include "../sql_files.hpp"
#include "pgconc/base/collect.hpp"
#include "pgconc/db/bulk_load.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/workloads/large_tables.hpp"
#include "population.hpp"

namespace pgconc::workloads {
namespace {

using namespace std::chrono_literals;
using tpcc::Population;
using Chore = std::function<void(const Stop&)>;

constexpr int most_connections = 16;
constexpr std::int64_t most_warehouses = 1'000'000;

/// One for each core, as far as the server has room.
int connections_for(const Destination& destination) {
  for (int wanted = std::clamp(destination.cores, 2, most_connections); wanted > 1; --wanted) {
    try {
      db::check_connection_slots(destination.session, wanted);
      return wanted;
    } catch (const RunError&) {
      continue;
    }
  }
  return 1;
}

/// Starts the chores in order, `workers` at a time, and calls `tick` while it waits. The first
/// failure stops the others, and is thrown once they have ended.
void do_together(const std::vector<Chore>& chores, int workers, const Stop& stop,
                 const std::function<void()>& tick) {
  Stop give_up;
  const Stop::Callback on_stop(stop, [&] { give_up.request(); });
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < chores.size(); i = next++) chores[i](give_up);
    } catch (const Interrupted&) {
      return;  // whoever asked for that has the reason
    } catch (...) {
      give_up.request();
      throw;
    }
  };
  std::vector<std::future<void>> running;
  running.reserve(workers);
  for (int i = 0; i < workers; ++i) running.push_back(std::async(std::launch::async, work));
  for (const std::future<void>& worker : running) {
    while (worker.wait_for(200ms) == std::future_status::timeout) tick();
  }
  stop.throw_if_requested();
  for (std::future<void>& worker : running) worker.get();
}

class Loader {
 public:
  Loader(const Destination& destination, std::int64_t warehouses)
      : destination_(destination),
        warehouses_(warehouses),
        connections_(connections_for(destination)),
        now_(destination.session.query("SELECT to_char(now(), 'YYYY-MM-DD HH24:MI:SS')").text()) {
    for (const Population& table : tpcc::populations()) total_effort_ += effort_of(table);
  }

  void load(const std::function<void(double)>& done) {
    std::vector<Chore> copies;
    std::vector<Chore> finishes;
    Variables names;
    for (const Population& table : tpcc::populations()) {
      const std::string name = destination_.schema.qualified(table.table);
      names[table.table] = name;
      // Only a table that one connection fills can be written frozen, which saves a second pass.
      const std::int64_t slices = slices_of(table);
      for (std::int64_t slice = 0; slice < slices; ++slice) {
        copies.emplace_back([=, &table](const Stop& stop) { copy(table, slice, slices, stop); });
      }
      if (slices > 1) finishes.push_back(finish({"VACUUM (FREEZE) " + name, "vacuum", {name}, ""}));
    }
    for (const db::FileCommand& index : commands_of("order_entry/indexes.sql", names)) {
      finishes.push_back(finish(index));
    }
    const auto tick = [&] {
      done(0.7e-6 * static_cast<double>(copied_millionths_) / total_effort_ +
           0.25 * finished_ / static_cast<double>(finishes.size()));
    };
    do_together(copies, connections_, destination_.stop, tick);
    do_together(finishes, connections_, destination_.stop, tick);
  }

 private:
  std::int64_t blocks_of(const Population& table) const {
    return table.blocks * (table.per_warehouse ? warehouses_ : 1);
  }

  double effort_of(const Population& table) const {
    return table.effort * static_cast<double>(blocks_of(table)) / table.blocks;
  }

  /// So many that none is more than one connection's share of the work.
  std::int64_t slices_of(const Population& table) const {
    const double shares = std::ceil(connections_ * effort_of(table) / total_effort_);
    return std::min(static_cast<std::int64_t>(shares), blocks_of(table));
  }

  void copy(const Population& table, std::int64_t slice, std::int64_t slices, const Stop& stop) {
    std::int64_t block = blocks_of(table) * slice / slices;
    const std::int64_t end = blocks_of(table) * (slice + 1) / slices;
    const db::RowSource rows = [&](std::string& text) {
      if (block == end) return false;
      table.write(text, block++, now_);
      copied_millionths_ += std::llround(1e6 * table.effort / table.blocks);
      return true;
    };
    db::bulk_load(destination_.target, destination_.schema.qualified(table.table), "", rows, stop,
                  slices == 1 ? db::Filling::whole : db::Filling::part);
  }

  Chore finish(const db::FileCommand& command) {
    return [this, command](const Stop& stop) {
      db::Session session(destination_.target, &stop);
      session.lift_timeouts();
      db::execute(session, command);
      ++finished_;
    };
  }

  const Destination& destination_;
  std::int64_t warehouses_;
  int connections_;
  std::string now_;
  double total_effort_ = 0;
  std::atomic<std::int64_t> copied_millionths_{0};  ///< of a unit of effort
  std::atomic<int> finished_{0};
};

void fill_tables(const Destination& destination, std::int64_t scale,
                 const std::function<void(double)>& done) {
  Loader(destination, scale).load(done);
}

}  // namespace

const LargeTables& order_entry_tables() {
  static const LargeTables tables{"tpcc",
                                  mapped(tpcc::populations(), &Population::table),
                                  "warehouse",
                                  1,
                                  most_warehouses,
                                  "order_entry/tables.sql",
                                  "order_entry/loaded.sql",
                                  fill_tables};
  return tables;
}

}  // namespace pgconc::workloads
