#pragma once

#include "rules.hpp"

/// What a user types into each transaction.
namespace pgconc::workloads::tpcc {

/// What all the terminals of a run share, in every process.
struct Company {
  Company(int warehouse_count, std::uint64_t seed);

  int warehouses;
  NuRand names{255, 0, 999};
  NuRand customers{1023, 1, customer_count};
  NuRand items{8191, 1, item_count};
};

/// Where a terminal stands.
struct Home {
  int warehouse = 1;
  int district = 1;  ///< for Stock-Level alone; the others draw theirs
};

/// Neighbouring clients go to different warehouses, and ten to each cover all of its districts.
Home home_of(std::int64_t client, int warehouses);

struct Customer {
  int warehouse = 0;
  int district = 0;
  int id = 0;  ///< 0 if it is to be found by name
  std::string last_name;
};

struct NewOrder {
  struct Line {
    int supplier = 0;
    int item = 0;
    int quantity = 0;
  };
  static constexpr int unused_item = item_count + 1;

  Customer customer;
  int line_count = 0;
  /// By supplier and item, so that no two orders deadlock on stock. An unused item stays last.
  std::array<Line, most_lines> lines;

  const Line* begin() const { return lines.data(); }
  const Line* end() const { return lines.data() + line_count; }
};

struct Payment {
  int warehouse = 0;
  int district = 0;
  Customer customer;
  int cents = 0;
};

struct OrderStatus {
  Customer customer;
};

struct Delivery {
  int warehouse = 0;
  int carrier = 0;
};

struct StockLevel {
  Home home;
  int threshold = 0;
};

NewOrder draw_new_order(const Company& company, Home home, Random& random);
Payment draw_payment(const Company& company, Home home, Random& random);
OrderStatus draw_order_status(const Company& company, Home home, Random& random);
Delivery draw_delivery(Home home, Random& random);
StockLevel draw_stock_level(Home home, Random& random);

}  // namespace pgconc::workloads::tpcc
