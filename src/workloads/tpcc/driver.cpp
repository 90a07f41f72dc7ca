#include <fmt/core.h>

#include "workload.hpp"

namespace pgconc::workloads {
namespace {

class OrderEntryDriver final : public TaskDriver {
 public:
  void check_variables(const Task& /*task*/,
                       const std::set<std::string>& /*given*/) const override {}

  void describe(const Task& /*task*/, plan::TaskEntry& entry) const override {
    entry.has_pacing = true;
  }

  std::unique_ptr<engine::Workload> make_workload(const Task& task, const Variables& variables,
                                                  const plan::Load& load,
                                                  std::uint64_t seed) const override {
    const auto warehouses = static_cast<int>(std::get<std::int64_t>(variables.at("scale")));
    return std::make_unique<tpcc::OrderEntryWorkload>(task, warehouses, load, seed);
  }

  /// Completes the run's `new_orders`, and checks the clients' count against the tables'.
  void after_run(db::Session& session, const std::string& schema,
                 results::Measurement& measurement) const override {
    results::Run& run = measurement.run;
    results::NewOrders& orders = run.new_orders.value();
    const results::Part& part =
        measurement.scripts.at(static_cast<std::size_t>(tpcc::Kind::new_order));
    if (const std::int64_t completed = part.committed + part.rolled_back; completed > 0) {
      orders.nopm = static_cast<double>(completed) * 60'000 / run.elapsed_ms;
    }
    orders.next_o_id_growth =
        session
            .query(fmt::format(
                "SELECT sum(d_next_o_id) - (SELECT next_order_ids FROM {0}.tpcc_opening) "
                "FROM {0}.district",
                db::quote_name(schema)))
            .integer();
    // Outside the window the engine does not say of what kind an unknown commit was.
    const std::int64_t unknown = part.unknown + run.warmup.unknown + run.drain.unknown;
    results::Check check{"d_next_o_id grew by the new orders that were committed"};
    check.ok = orders.next_o_id_growth >= orders.committed &&
               orders.next_o_id_growth <= orders.committed + unknown;
    if (!check.ok) {
      check.detail = fmt::format("it grew by {} after {}{}", orders.next_o_id_growth,
                                 counted(orders.committed, "new order"),
                                 unknown > 0 ? fmt::format(" and {} unknown", unknown) : "");
    }
    measurement.checks.push_back(std::move(check));
  }
};

}  // namespace

const TaskDriver& order_entry_driver() {
  static const OrderEntryDriver driver;
  return driver;
}

}  // namespace pgconc::workloads
