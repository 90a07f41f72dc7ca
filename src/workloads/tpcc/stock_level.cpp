// Clause 2.8.

#include "transactions.hpp"

namespace pgconc::workloads::tpcc {

void converse(Dialogue& dialogue, const StockLevel& level) {
  const Argument warehouse{"warehouse", level.home.warehouse};
  const Argument district{"district", level.home.district};
  Answer next_order;
  dialogue.send("begin");
  dialogue.send("read next order id", {warehouse, district}, &next_order);
  if (!dialogue.wait()) return;
  dialogue.send(
      "count low stock",
      {warehouse, district, {"threshold", level.threshold}, {"next_order", next_order.integer()}});
  dialogue.send("commit");
}

void call(Dialogue& dialogue, const StockLevel& level) {
  dialogue.send("stock_level", {{"warehouse", level.home.warehouse},
                                {"district", level.home.district},
                                {"threshold", level.threshold}});
}

}  // namespace pgconc::workloads::tpcc
