#include "population.hpp"

#include <numeric>

#include "row_writer.hpp"

namespace pgconc::workloads::tpcc {
namespace {

constexpr int delivered_orders = 2'100;  // of each district
constexpr int items_per_block = 2'000;
constexpr int item_blocks = item_count / items_per_block;

/// Independent streams of random numbers. No --seed goes into them: a load that was kept is the
/// one that a fresh run would have made.
enum class Stream { warehouse, district, customer, history, orders, lines, sizes, item, stock };

std::uint64_t seed_of(Stream stream, std::int64_t block) {
  return Random::derive(static_cast<std::uint64_t>(stream), block);
}

/// Of the tables that have a block to each district.
RowWriter& district_key(RowWriter& row, std::int64_t block) {
  return row.number(static_cast<int>(block / district_count) + 1)
      .number(static_cast<int>(block % district_count) + 1);
}

void warehouse(std::string& rows, std::int64_t block, const std::string& /*now*/) {
  RowWriter row(rows, seed_of(Stream::warehouse, block));
  row.number(static_cast<int>(block) + 1).word("300000.00").amount(0, 2'000, 4);
  row.text(6, 10).address().end_row();
}

void district(std::string& rows, std::int64_t block, const std::string& /*now*/) {
  RowWriter row(rows, seed_of(Stream::district, block));
  district_key(row, block).number(customer_count + 1).word("30000.00").amount(0, 2'000, 4);
  row.text(6, 10).address().end_row();
}

void customer(std::string& rows, std::int64_t block, const std::string& now) {
  RowWriter row(rows, seed_of(Stream::customer, block));
  for (int id = 1; id <= customer_count; ++id) {
    district_key(row, block).number(id).word("1").word("0").word(now);
    row.word("-10.00").word("10.00").word("50000.00").amount(0, 5'000, 4);
    row.word(chance(row.random(), 10) ? "BC" : "GC");
    row.word(last_name(id <= 1'000 ? id - 1 : loaded_names.draw(row.random())));
    row.text(8, 16).word("OE").address().code(16, '0', '9').text(300, 500).end_row();
  }
}

void history(std::string& rows, std::int64_t block, const std::string& now) {
  RowWriter row(rows, seed_of(Stream::history, block));
  for (int id = 1; id <= customer_count; ++id) {
    district_key(row, block).number(id);
    district_key(row, block).word(now).word("10.00").text(12, 24).end_row();
  }
}

void orders(std::string& rows, std::int64_t block, const std::string& now) {
  RowWriter row(rows, seed_of(Stream::orders, block));
  Random sizes(seed_of(Stream::sizes, block));
  std::array<int, customer_count> customers{};
  std::iota(customers.begin(), customers.end(), 1);
  for (int id = 1; id <= customer_count; ++id) {
    std::swap(customers[id - 1], customers[uniform(row.random(), id, customer_count) - 1]);
    district_key(row, block).number(id).number(customers[id - 1]);
    id <= delivered_orders ? row.number(1, 10) : row.null();
    row.number(uniform(sizes, fewest_lines, most_lines)).word("1").word(now).end_row();
  }
}

void new_order(std::string& rows, std::int64_t block, const std::string& /*now*/) {
  RowWriter row(rows, 0);
  for (int id = delivered_orders + 1; id <= customer_count; ++id) {
    district_key(row, block).number(id).end_row();
  }
}

void order_line(std::string& rows, std::int64_t block, const std::string& now) {
  RowWriter row(rows, seed_of(Stream::lines, block));
  Random sizes(seed_of(Stream::sizes, block));
  const int supplier = static_cast<int>(block / district_count) + 1;
  for (int id = 1; id <= customer_count; ++id) {
    const int size = uniform(sizes, fewest_lines, most_lines);
    for (int number = 1; number <= size; ++number) {
      district_key(row, block).number(id).number(number).number(1, item_count).number(supplier);
      id <= delivered_orders ? row.word(now).word("5").word("0.00")
                             : row.null().word("5").amount(1, 999'999, 2);
      row.text(24, 24).end_row();
    }
  }
}

void item(std::string& rows, std::int64_t block, const std::string& /*now*/) {
  RowWriter row(rows, seed_of(Stream::item, block));
  for (int i = 1; i <= items_per_block; ++i) {
    row.number(static_cast<int>(block) * items_per_block + i).number(1, 10'000);
    row.amount(100, 10'000, 2).text(14, 24).marked_text().end_row();
  }
}

void stock(std::string& rows, std::int64_t block, const std::string& /*now*/) {
  RowWriter row(rows, seed_of(Stream::stock, block));
  for (int i = 1; i <= items_per_block; ++i) {
    row.number(static_cast<int>(block / item_blocks) + 1);
    row.number(static_cast<int>(block % item_blocks) * items_per_block + i);
    row.word("0").number(10, 100).word("0").word("0");
    for (int each = 0; each < district_count; ++each) row.text(24, 24);
    row.marked_text().end_row();
  }
}

}  // namespace

const std::vector<Population>& populations() {
  static const std::vector<Population> all = {
      {"order_line", district_count, true, 45, order_line},
      {"stock", item_blocks, true, 30, stock},
      {"customer", district_count, true, 17, customer},
      {"item", item_blocks, false, 9, item},
      {"history", district_count, true, 4, history},
      {"orders", district_count, true, 3, orders},
      {"new_order", district_count, true, 0.5, new_order},
      {"district", district_count, true, 0.01, district},
      {"warehouse", 1, true, 0.001, warehouse},
  };
  return all;
}

}  // namespace pgconc::workloads::tpcc
