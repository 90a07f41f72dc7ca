// Clause 2.6.

#include "transactions.hpp"

namespace pgconc::workloads::tpcc {

void converse(Dialogue& dialogue, const OrderStatus& status) {
  dialogue.send("begin");
  const CustomerId id(dialogue, status.customer);
  if (!id.is_given() && !dialogue.wait()) return;
  dialogue.send("read last order", {{"warehouse", status.customer.warehouse},
                                    {"district", status.customer.district},
                                    {"customer", id.value()}});
  dialogue.send("commit");
}

void call(Dialogue& dialogue, const OrderStatus& status) {
  dialogue.send("order_status", {{"warehouse", status.customer.warehouse},
                                 {"district", status.customer.district},
                                 {"customer", status.customer.id},
                                 {"last_name", status.customer.last_name}});
}

}  // namespace pgconc::workloads::tpcc
