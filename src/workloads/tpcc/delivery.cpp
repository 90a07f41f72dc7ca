// Clause 2.7.

#include "transactions.hpp"

namespace pgconc::workloads::tpcc {

/// Districts do not depend on each other, so each step is taken for all ten before the next. They
/// go in ascending order, so that two Deliveries cannot deadlock.
void send_statements(StatementSender& sender, const Delivery& delivery) {
  struct Parcel {
    FirstValue order;  ///< not found if the district has none waiting
    FirstValue customer;
    FirstValue amount;
  };
  std::array<Parcel, district_count> parcels;
  const Argument warehouse{"warehouse", delivery.warehouse};
  sender.send("begin");
  for (int i = 0; i < district_count; ++i) {
    sender.send("take oldest order", {warehouse, {"district", i + 1}}, &parcels[i].order);
  }
  if (!sender.wait()) return;

  for (int i = 0; i < district_count; ++i) {
    Parcel& parcel = parcels[i];
    if (!parcel.order.found()) continue;
    const Argument district{"district", i + 1};
    const Argument order{"order", parcel.order.text()};
    sender.send("set carrier", {warehouse, district, order, {"carrier", delivery.carrier}},
                &parcel.customer);
    sender.send("stamp lines", {warehouse, district, order}, &parcel.amount);
  }
  if (!sender.wait()) return;

  for (int i = 0; i < district_count; ++i) {
    const Parcel& parcel = parcels[i];
    if (!parcel.order.found()) continue;
    sender.send("credit customer", {warehouse,
                                    {"district", i + 1},
                                    {"customer", parcel.customer.text()},
                                    {"amount", parcel.amount.text()}});
  }
  sender.send("commit");
}

void call(StatementSender& sender, const Delivery& delivery) {
  sender.send("delivery", {{"warehouse", delivery.warehouse}, {"carrier", delivery.carrier}});
}

}  // namespace pgconc::workloads::tpcc
