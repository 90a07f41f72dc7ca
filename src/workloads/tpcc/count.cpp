#include <fmt/core.h>

#include "pgconc/workloads/order_entry.hpp"
#include "terminal.hpp"

namespace pgconc::workloads {

void count_new_orders(db::Session& session, const std::string& schema,
                      results::Measurement& measurement) {
  results::Run& run = measurement.run;
  if (!run.new_orders) return;
  results::NewOrders& orders = *run.new_orders;
  const results::Part& part =
      measurement.scripts.at(static_cast<std::size_t>(tpcc::Kind::new_order));
  if (const std::int64_t completed = part.committed + part.rolled_back; completed > 0) {
    orders.nopm = static_cast<double>(completed) * 60'000 / run.elapsed_ms;
  }
  orders.next_o_id_growth =
      session
          .query(
              fmt::format("SELECT sum(d_next_o_id) - (SELECT next_order_ids FROM {0}.tpcc_opening) "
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

}  // namespace pgconc::workloads
