// Clause 2.6.

#include "transactions.hpp"

namespace pgconc::workloads::tpcc {

void send_statements(StatementSender& sender, const OrderStatus& status) {
  sender.send("begin");
  const CustomerId id(sender, status.customer);
  if (!id.is_given() && !sender.wait()) return;
  sender.send("read last order", {{"warehouse", status.customer.warehouse},
                                  {"district", status.customer.district},
                                  {"customer", id.value()}});
  sender.send("commit");
}

void call(StatementSender& sender, const OrderStatus& status) {
  sender.send("order_status", {{"warehouse", status.customer.warehouse},
                               {"district", status.customer.district},
                               {"customer", status.customer.id},
                               {"last_name", status.customer.last_name}});
}

}  // namespace pgconc::workloads::tpcc
