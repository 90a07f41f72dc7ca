#pragma once

#include "statement_sender.hpp"
#include "inputs.hpp"

/// Each transaction in two forms: `converse` sends the statements of its own script, and `call`
/// its line of function.sql. Both return early on a failure, which `Dialogue::end` reports.
namespace pgconc::workloads::tpcc {

void converse(Dialogue& dialogue, const NewOrder& order);
void call(Dialogue& dialogue, const NewOrder& order);

void converse(Dialogue& dialogue, const Payment& payment);
void call(Dialogue& dialogue, const Payment& payment);

void converse(Dialogue& dialogue, const OrderStatus& status);
void call(Dialogue& dialogue, const OrderStatus& status);

void converse(Dialogue& dialogue, const Delivery& delivery);
void call(Dialogue& dialogue, const Delivery& delivery);

void converse(Dialogue& dialogue, const StockLevel& level);
void call(Dialogue& dialogue, const StockLevel& level);

/// The id of a customer, which takes a statement if only the name is known.
class CustomerId {
 public:
  CustomerId(Dialogue& dialogue, const Customer& customer) : given_(customer.id) {
    if (is_given()) return;
    dialogue.send("find customer",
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
  Answer found_;
};

}  // namespace pgconc::workloads::tpcc
