#include "inputs.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace pgconc::workloads::tpcc {
namespace {

/// Clause 2.1.6.1 keeps the names that a run favours apart from those that the load did.
bool suits_the_load(int constant) {
  const int distance = std::abs(constant - loaded_names.c);
  return distance >= 65 && distance <= 119 && distance != 96 && distance != 112;
}

int other_warehouse(const Company& company, Home home, Random& random) {
  if (company.warehouses == 1) return home.warehouse;
  const int other = uniform(random, 1, company.warehouses - 1);
  return other < home.warehouse ? other : other + 1;
}

int any_district(Random& random) {
  return uniform(random, 1, district_count);
}

Customer by_name_or_id(const Company& company, int warehouse, int district, Random& random) {
  if (chance(random, 60)) return {warehouse, district, 0, last_name(company.names.draw(random))};
  return {warehouse, district, company.customers.draw(random), ""};
}

}  // namespace

Company::Company(int warehouse_count, std::uint64_t seed) : warehouses(warehouse_count) {
  Random random(seed);
  customers.c = uniform(random, 0, customers.a);
  items.c = uniform(random, 0, items.a);
  do {
    names.c = uniform(random, 0, names.a);
  } while (!suits_the_load(names.c));
}

Home home_of(std::int64_t client, int warehouses) {
  return {static_cast<int>(client % warehouses) + 1,
          static_cast<int>(client / warehouses % district_count) + 1};
}

NewOrder draw_new_order(const Company& company, Home home, Random& random) {
  NewOrder order;
  order.customer = {home.warehouse, any_district(random), company.customers.draw(random), ""};
  order.line_count = uniform(random, fewest_lines, most_lines);
  for (int i = 0; i < order.line_count; ++i) {
    order.lines[i] = {chance(random, 1) ? other_warehouse(company, home, random) : home.warehouse,
                      company.items.draw(random), uniform(random, 1, 10)};
  }
  int valid = order.line_count;
  if (chance(random, 1)) order.lines[--valid].item = NewOrder::unused_item;
  std::sort(order.lines.begin(), order.lines.begin() + valid, [](const auto& a, const auto& b) {
    return std::tie(a.supplier, a.item, a.quantity) < std::tie(b.supplier, b.item, b.quantity);
  });
  return order;
}

Payment draw_payment(const Company& company, Home home, Random& random) {
  const int district = any_district(random);
  const bool remote = chance(random, 15) && company.warehouses > 1;
  const int their_warehouse = remote ? other_warehouse(company, home, random) : home.warehouse;
  const int their_district = remote ? any_district(random) : district;
  return {home.warehouse, district, by_name_or_id(company, their_warehouse, their_district, random),
          uniform(random, 100, 500'000)};
}

OrderStatus draw_order_status(const Company& company, Home home, Random& random) {
  return {by_name_or_id(company, home.warehouse, any_district(random), random)};
}

Delivery draw_delivery(Home home, Random& random) {
  return {home.warehouse, uniform(random, 1, 10)};
}

StockLevel draw_stock_level(Home home, Random& random) {
  return {home, uniform(random, 10, 20)};
}

}  // namespace pgconc::workloads::tpcc
