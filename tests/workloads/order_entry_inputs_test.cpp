// What the terminals of the order-entry task ask for, and when. No server is needed.

#include <gmock/gmock.h>

#include <climits>
#include <set>

#include "pgconc/workloads/catalogue.hpp"
#include "workloads/tpcc/workload.hpp"

namespace pgconc::workloads::tpcc {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Ge;
using testing::Le;

constexpr Deck deck = {45, 43, 4, 4, 4};

/// What one input came to over many draws.
struct Seen {
  void add(int value) {
    low = value < low ? value : low;
    high = value > high ? value : high;
    sum += value;
    ++count;
  }
  void add_if(bool happened) { add(happened ? 100 : 0); }
  std::pair<int, int> range() const { return {low, high}; }
  double mean() const { return static_cast<double>(sum) / static_cast<double>(count); }

  int low = INT_MAX;
  int high = INT_MIN;
  std::int64_t sum = 0;
  std::int64_t count = 0;
};

auto between(double low, double high) {
  return AllOf(Ge(low), Le(high));
}

struct Census {
  void add(const NewOrder& order, Home home) {
    add_customer(order.customer);
    broken += order.customer.warehouse != home.warehouse ? 1 : 0;
    lines.add(order.line_count);
    const NewOrder::Line* const last = order.end() - 1;
    rollbacks.add_if(last->item > item_count);
    for (const NewOrder::Line *line = order.begin(), *previous = line; line <= last; ++line) {
      suppliers.add(line->supplier);
      quantities.add(line->quantity);
      remote_lines.add_if(line->supplier != home.warehouse);
      if (line == last && line->item > item_count) break;
      items.add(line->item);
      const int step = line->supplier - previous->supplier;
      broken += step < 0 || (step == 0 && line->item < previous->item) ? 1 : 0;
      previous = line;
    }
  }

  void add(const Payment& payment, Home home) {
    add_customer(payment.customer);
    districts.add(payment.district);
    cents.add(payment.cents);
    payments_by_name.add_if(payment.customer.id == 0);
    const bool remote = payment.customer.warehouse != home.warehouse;
    const bool same_district = payment.customer.district == payment.district;
    remote_payments.add_if(remote);
    if (remote) remote_in_same_district.add_if(same_district);
    broken += payment.warehouse != home.warehouse || (!remote && !same_district) ? 1 : 0;
  }

  void add_customer(const Customer& customer) {
    warehouses.add(customer.warehouse);
    districts.add(customer.district);
    if (customer.id != 0) customers.add(customer.id);
    broken += (customer.id == 0) == customer.last_name.empty() ? 1 : 0;
  }

  int broken = 0;
  Seen warehouses, districts, customers, lines, rollbacks, suppliers, items, quantities;
  Seen remote_lines, cents, payments_by_name, remote_payments, remote_in_same_district;
  Seen statuses_by_name, carriers, thresholds;
};

Census census_of(int warehouses, int draws) {
  const Company company(warehouses, 1);
  const Home home = home_of(2, warehouses);
  OrderTerminal terminal(deck, home, 1);
  Census census;
  for (int i = 0; i < draws; ++i) {
    const Kind kind = terminal.begin();
    Random random = terminal.inputs();
    if (kind == Kind::new_order) {
      census.add(draw_new_order(company, home, random), home);
    } else if (kind == Kind::payment) {
      census.add(draw_payment(company, home, random), home);
    } else if (kind == Kind::order_status) {
      const Customer customer = draw_order_status(company, home, random).customer;
      census.add_customer(customer);
      census.statuses_by_name.add_if(customer.id == 0);
      census.broken += customer.warehouse != home.warehouse ? 1 : 0;
    } else if (kind == Kind::delivery) {
      census.carriers.add(draw_delivery(home, random).carrier);
    } else {
      census.thresholds.add(draw_stock_level(home, random).threshold);
    }
  }
  return census;
}

TEST(Inputs, TenMillionDrawsFallInsideTheSpecificationsRanges) {
  const Census census = census_of(5, 10'000'000);
  EXPECT_EQ(census.broken, 0);
  EXPECT_EQ(census.warehouses.range(), std::pair(1, 5));
  EXPECT_EQ(census.suppliers.range(), std::pair(1, 5));
  EXPECT_EQ(census.districts.range(), std::pair(1, 10));
  EXPECT_EQ(census.customers.range(), std::pair(1, 3'000));
  EXPECT_EQ(census.items.range(), std::pair(1, 100'000));
  EXPECT_EQ(census.lines.range(), std::pair(5, 15));
  EXPECT_EQ(census.quantities.range(), std::pair(1, 10));
  EXPECT_EQ(census.cents.range(), std::pair(100, 500'000));
  EXPECT_EQ(census.carriers.range(), std::pair(1, 10));
  EXPECT_EQ(census.thresholds.range(), std::pair(10, 20));
  // Clause 9.2.2.5, in percent.
  EXPECT_THAT(census.rollbacks.mean(), between(0.9, 1.1));
  EXPECT_THAT(census.lines.mean(), between(9.5, 10.5));
  EXPECT_THAT(census.remote_lines.mean(), between(0.95, 1.05));
  EXPECT_THAT(census.remote_payments.mean(), between(14, 16));
  EXPECT_THAT(census.remote_in_same_district.mean(), between(9, 11));
  EXPECT_THAT(census.payments_by_name.mean(), between(57, 63));
  EXPECT_THAT(census.statuses_by_name.mean(), between(57, 63));
  // The deck deals the mix exactly.
  EXPECT_EQ(census.lines.count, 4'500'000);
  EXPECT_EQ(census.cents.count, 4'300'000);
  EXPECT_EQ(census.statuses_by_name.count, 400'000);
  EXPECT_EQ(census.carriers.count, 400'000);
  EXPECT_EQ(census.thresholds.count, 400'000);
}

TEST(Inputs, OneWarehouseHasNothingRemote) {
  const Census census = census_of(1, 10'000);
  EXPECT_EQ(census.broken, 0);
  EXPECT_EQ(census.suppliers.range(), std::pair(1, 1));
  EXPECT_EQ(census.warehouses.range(), std::pair(1, 1));
}

TEST(NuRand, FollowsItsFormula) {
  for (const NuRand& nurand : {loaded_names, Company(1, 7).customers}) {
    const int size = nurand.high - nurand.low + 1;
    constexpr int draws = 300'000;
    std::vector<double> expected(nurand.high + 1);
    for (int mask = 0; mask <= nurand.a; ++mask) {
      for (int x = nurand.low; x <= nurand.high; ++x) {
        expected[((mask | x) + nurand.c) % size + nurand.low] += draws / (nurand.a + 1.0) / size;
      }
    }
    std::vector<double> seen(expected.size());
    Random random(1);
    for (int i = 0; i < draws; ++i) ++seen.at(nurand.draw(random));
    for (std::size_t i = 0; i < seen.size(); ++i) {
      ASSERT_NEAR(seen[i], expected[i], 5 * std::sqrt(expected[i]) + 3) << i;
    }
  }
}

TEST(NuRand, EachFieldHasItsOwnConstantAndThatOfNamesAvoidsTheLoads) {
  std::set<int> distances;
  Seen customers;
  Seen items;
  for (std::uint64_t seed = 0; seed < 100'000; ++seed) {
    const Company company(1, seed);
    distances.insert(std::abs(company.names.c - loaded_names.c));
    customers.add(company.customers.c);
    items.add(company.items.c);
  }
  std::set<int> allowed;
  for (int distance = 65; distance <= 119; ++distance) allowed.insert(distance);
  allowed.erase(96);
  allowed.erase(112);
  EXPECT_EQ(distances, allowed);
  EXPECT_EQ(customers.range(), std::pair(0, 1'023));
  EXPECT_EQ(items.range(), std::pair(0, 8'191));
  const Company company(1, 1);
  EXPECT_EQ(std::tuple(company.names.a, company.customers.a, company.items.a),
            std::tuple(255, 1'023, 8'191));
}

TEST(Rules, SpellNamesAndMoney) {
  EXPECT_EQ(last_name(371), "PRICALLYOUGHT");
  EXPECT_EQ(last_name(40), "BARPRESBAR");
  EXPECT_EQ(decimal(500'000, 2), "5000.00");
  EXPECT_EQ(decimal(7, 2), "0.07");
  EXPECT_EQ(decimal(2'000, 4), "0.2000");
}

TEST(Terminals, TenToAWarehouseCoverEveryDistrict) {
  std::set<std::pair<int, int>> homes;
  for (int client = 0; client < 70; ++client) {
    const Home home = home_of(client, 7);
    homes.emplace(home.warehouse, home.district);
  }
  EXPECT_EQ(homes.size(), 70);
  EXPECT_EQ(*homes.begin(), std::pair(1, 1));
  EXPECT_EQ(*homes.rbegin(), std::pair(7, 10));
}

TEST(Terminals, KeepTheIdealPaceFromTheFirstSecond) {
  constexpr int warehouses = 3'000;
  std::array<int, 6> orders{};  // in each ten seconds
  for (int client = 0; client < 10 * warehouses; ++client) {
    OrderTerminal terminal(deck, {}, Random::derive(1, client));
    terminal.stagger();
    for (Duration now = terminal.idle_time(); now < 60s; now += terminal.idle_time()) {
      if (terminal.begin() == Kind::new_order) ++orders.at(now / 10s);
    }
  }
  for (const int count : orders) EXPECT_NEAR(6.0 * count / warehouses, 12.86, 0.5);
}

TEST(Terminals, AreTheSameInWhicheverProcessTheyRun) {
  const Task task(find_built_in("tpcc").front(), {});
  plan::Load whole;
  whole.clients = 20;
  whole.paced = true;
  plan::Load second_half = whole;
  second_half.clients = second_half.first_client = 10;
  OrderEntryWorkload all(task, 2, whole, 1);
  OrderEntryWorkload some(task, 2, second_half, 1);
  for (std::size_t client = 0; client < 10; ++client) {
    const Duration wait = some.idle_time(client);
    EXPECT_EQ(wait, all.idle_time(client + 10));
    EXPECT_NE(wait, all.idle_time(client));
  }
}

}  // namespace
}  // namespace pgconc::workloads::tpcc
