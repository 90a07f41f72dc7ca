#pragma once

#include <atomic>

#include "statement_sender.hpp"
#include "terminal.hpp"

namespace pgconc::workloads::tpcc {

/// The terminals of one run.
class OrderEntryWorkload final : public engine::Workload {
 public:
  /// `task` must outlive it.
  OrderEntryWorkload(const Task& task, int warehouses, const plan::Load& load, std::uint64_t seed);

  const std::vector<engine::WorkloadStatement>& statements() const override { return statements_; }
  const std::vector<std::string>& kinds() const override { return kinds_; }
  std::int64_t weight() const override { return 1; }
  Duration idle_time(std::size_t client) override;
  std::unique_ptr<engine::Executor> make_executor(engine::Sender& connection) override;
  void add_figures(results::Measurement& measurement) const override;

 private:
  class TerminalExecutor;

  ListedStatements list_statements(const script::Script& script);

  const Task& task_;
  plan::Style style_;
  bool paced_;
  Company company_;
  Strings kinds_ = {"new_order", "payment", "order_status", "delivery", "stock_level"};
  Deck deck_{};
  std::vector<engine::WorkloadStatement> statements_;
  std::array<script::Script, kind_count> scripts_;
  std::array<ListedStatements, kind_count> listed_;
  std::vector<OrderTerminal> terminals_;
  /// The engine counts by kind only inside the window, and the tables hold those outside it too.
  std::atomic<std::int64_t> committed_orders_{0};
};

}  // namespace pgconc::workloads::tpcc
