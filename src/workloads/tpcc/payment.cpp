// Clause 2.5.

#include <fmt/format.h>

#include "transactions.hpp"

namespace pgconc::workloads::tpcc {

void send_statements(StatementSender& sender, const Payment& payment) {
  const Customer& customer = payment.customer;
  const std::string amount_text = decimal(payment.cents, 2);
  const Argument amount{"amount", amount_text};
  const Argument warehouse{"warehouse", payment.warehouse};
  const Argument district{"district", payment.district};
  FirstValue warehouse_name;
  FirstValue district_name;
  sender.send("begin");
  // The search comes first, so that it is not made under the warehouse's lock.
  const CustomerId id(sender, customer);
  sender.send("pay warehouse", {warehouse, amount}, &warehouse_name);
  sender.send("pay district", {warehouse, district, amount}, &district_name);
  if (!sender.wait()) return;

  std::array<char, 64> remark{};
  const std::size_t length = fmt::format_to_n(remark.data(), remark.size(), "{} {} {} {} {} {} ",
                                              id.value(), customer.district, customer.warehouse,
                                              payment.district, payment.warehouse, amount_text)
                                 .size;
  sender.send("charge customer", {{"warehouse", customer.warehouse},
                                  {"district", customer.district},
                                  {"customer", id.value()},
                                  amount,
                                  {"remark", std::string_view(remark.data(), length)}});
  sender.send("insert history", {{"customer_warehouse", customer.warehouse},
                                 {"customer_district", customer.district},
                                 {"customer", id.value()},
                                 warehouse,
                                 district,
                                 amount,
                                 {"warehouse_name", warehouse_name.text()},
                                 {"district_name", district_name.text()}});
  sender.send("commit");
}

void call(StatementSender& sender, const Payment& payment) {
  sender.send("payment", {{"warehouse", payment.warehouse},
                          {"district", payment.district},
                          {"customer_warehouse", payment.customer.warehouse},
                          {"customer_district", payment.customer.district},
                          {"customer", payment.customer.id},
                          {"last_name", payment.customer.last_name},
                          {"amount", decimal(payment.cents, 2)}});
}

}  // namespace pgconc::workloads::tpcc
