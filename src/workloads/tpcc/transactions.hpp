#pragma once

#include "inputs.hpp"
#include "statement_sender.hpp"

/// Each transaction in two forms: `send_statements` sends the statements of its own script, and
/// `call` its line of function.sql. Both return early on a failure, which `StatementSender::end`
/// reports.
namespace pgconc::workloads::tpcc {

void send_statements(StatementSender& sender, const NewOrder& order);
void call(StatementSender& sender, const NewOrder& order);

void send_statements(StatementSender& sender, const Payment& payment);
void call(StatementSender& sender, const Payment& payment);

void send_statements(StatementSender& sender, const OrderStatus& status);
void call(StatementSender& sender, const OrderStatus& status);

void send_statements(StatementSender& sender, const Delivery& delivery);
void call(StatementSender& sender, const Delivery& delivery);

void send_statements(StatementSender& sender, const StockLevel& level);
void call(StatementSender& sender, const StockLevel& level);

/// The id of a customer, which takes a statement if only the name is known.
class CustomerId {
 public:
  CustomerId(StatementSender& sender, const Customer& customer) : given_(customer.id) {
    if (is_given()) return;
    sender.send("find customer",
                {{"warehouse", customer.warehouse},
                 {"district", customer.district},
                 {"last_name", customer.last_name}},
                &found_);
  }

  bool is_given() const { return given_ != 0; }

  /// Unless it is given, only after a wait.
  int value() const { return is_given() ? given_ : found_.integer(); }

 private:
  int given_;
  FirstValue found_;
};

}  // namespace pgconc::workloads::tpcc
