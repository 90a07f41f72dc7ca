// Clause 2.8.

#include "transactions.hpp"

namespace pgconc::workloads::tpcc {

void send_statements(StatementSender& sender, const StockLevel& level) {
  const Argument warehouse{"warehouse", level.home.warehouse};
  const Argument district{"district", level.home.district};
  FirstValue next_order;
  sender.send("begin");
  sender.send("read next order id", {warehouse, district}, &next_order);
  if (!sender.wait()) return;
  sender.send(
      "count low stock",
      {warehouse, district, {"threshold", level.threshold}, {"next_order", next_order.integer()}});
  sender.send("commit");
}

void call(StatementSender& sender, const StockLevel& level) {
  sender.send("stock_level", {{"warehouse", level.home.warehouse},
                              {"district", level.home.district},
                              {"threshold", level.threshold}});
}

}  // namespace pgconc::workloads::tpcc
