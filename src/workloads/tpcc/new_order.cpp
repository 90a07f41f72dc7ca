// Clause 2.4.

#include <charconv>

#include "transactions.hpp"

namespace pgconc::workloads::tpcc {
namespace {

/// One member of every line, as an SQL array.
class LineArray {
 public:
  LineArray(const NewOrder& order, int NewOrder::Line::*member) {
    char* next = text_.data();
    for (const NewOrder::Line& line : order) {
      *next++ = ',';
      next = std::to_chars(next, &text_.back(), line.*member).ptr;
    }
    text_.front() = '{';
    *next = '}';
    length_ = static_cast<std::size_t>(next + 1 - text_.data());
  }

  std::string_view text() const { return {text_.data(), length_}; }

 private:
  std::array<char, 12 * most_lines + 1> text_{};
  std::size_t length_ = 0;
};

}  // namespace

void send_statements(StatementSender& sender, const NewOrder& order) {
  const Argument warehouse{"warehouse", order.customer.warehouse};
  const Argument district{"district", order.customer.district};
  const Argument customer{"customer", order.customer.id};
  FirstValue taken_id;
  std::array<FirstValue, most_lines> prices;
  std::array<FirstValue, most_lines> dist_infos;
  bool all_local = true;
  sender.send("begin");
  sender.send("read customer", {warehouse, district, customer});
  sender.send("take order id", {warehouse, district}, &taken_id);
  for (int i = 0; i < order.line_count; ++i) {
    const NewOrder::Line& line = order.lines[i];
    const bool remote = line.supplier != order.customer.warehouse;
    all_local = all_local && !remote;
    sender.send("read item", {{"item", line.item}}, &prices[i]);
    sender.send("take stock",
                {district,
                 {"supplier", line.supplier},
                 {"item", line.item},
                 {"quantity", line.quantity},
                 {"remote", remote ? 1 : 0}},
                &dist_infos[i]);
  }
  if (!sender.wait()) return;

  const Argument id{"order", taken_id.integer()};
  sender.send("insert order", {warehouse,
                               district,
                               id,
                               customer,
                               {"lines", order.line_count},
                               {"all_local", all_local ? 1 : 0}});
  sender.send("queue order", {warehouse, district, id});
  for (int i = 0; i < order.line_count; ++i) {
    // It is the database that says so, and only once the lines before it have been worked.
    if (!prices[i].found()) return sender.send("roll back");
    const NewOrder::Line& line = order.lines[i];
    sender.send("insert line", {warehouse,
                                district,
                                id,
                                {"number", i + 1},
                                {"item", line.item},
                                {"supplier", line.supplier},
                                {"quantity", line.quantity},
                                {"price", prices[i].text()},
                                {"dist_info", dist_infos[i].text()}});
  }
  sender.send("commit");
}

void call(StatementSender& sender, const NewOrder& order) {
  sender.send("new_order", {{"warehouse", order.customer.warehouse},
                            {"district", order.customer.district},
                            {"customer", order.customer.id},
                            {"items", LineArray(order, &NewOrder::Line::item).text()},
                            {"suppliers", LineArray(order, &NewOrder::Line::supplier).text()},
                            {"quantities", LineArray(order, &NewOrder::Line::quantity).text()}});
}

}  // namespace pgconc::workloads::tpcc
