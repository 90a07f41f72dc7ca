#include "workload.hpp"

#include "../script_workload.hpp"
#include "pgconc/workloads/script_levels.hpp"
#include "transactions.hpp"

namespace pgconc::workloads::tpcc {

/// Carries out terminals' transactions on one connection.
class OrderEntryWorkload::TerminalExecutor final : public engine::Executor {
 public:
  TerminalExecutor(OrderEntryWorkload& workload, engine::Sender& connection)
      : workload_(workload),
        sender_(workload.task_, connection, workload.style_ == plan::Style::pipeline) {}

  std::size_t begin(std::size_t client) override {
    return static_cast<std::size_t>(workload_.terminals_[client].begin());
  }

  /// Transactions with the same seed choose the same rows.
  void begin_afresh(std::size_t client, std::size_t kind, script::Draws& draws) override {
    workload_.terminals_[client].begin(static_cast<Kind>(kind), draws.integer(0, 1 << 30));
  }

  engine::Attempt run(std::size_t client) override {
    const OrderTerminal& terminal = workload_.terminals_[client];
    sender_.start(workload_.listed_[static_cast<std::size_t>(terminal.kind())]);
    draw_and_send(terminal);
    const engine::Attempt step = sender_.end();
    if (terminal.kind() == Kind::new_order && step.outcome == engine::Attempt::Outcome::committed) {
      workload_.committed_orders_.fetch_add(1, std::memory_order_relaxed);
    }
    return step;
  }

 private:
  void draw_and_send(const OrderTerminal& terminal) {
    const Company& company = workload_.company_;
    const Home home = terminal.home();
    Random random = terminal.inputs();
    switch (terminal.kind()) {
      case Kind::new_order:
        return send(draw_new_order(company, home, random));
      case Kind::payment:
        return send(draw_payment(company, home, random));
      case Kind::order_status:
        return send(draw_order_status(company, home, random));
      case Kind::delivery:
        return send(draw_delivery(home, random));
      case Kind::stock_level:
        return send(draw_stock_level(home, random));
    }
  }

  template <typename Inputs>
  void send(const Inputs& inputs) {
    workload_.style_ == plan::Style::function ? call(sender_, inputs)
                                              : send_statements(sender_, inputs);
  }

  OrderEntryWorkload& workload_;
  StatementSender sender_;
};

OrderEntryWorkload::OrderEntryWorkload(const Task& task, int warehouses, const plan::Load& load,
                                       std::uint64_t seed)
    : task_(task), style_(load.style), paced_(load.paced), company_(warehouses, seed) {
  const bool calls = style_ == plan::Style::function;
  if (calls) listed_.fill(list_statements(task.styled.at(style_).front()));
  for (std::size_t kind = 0; kind < kind_count; ++kind) {
    for (std::size_t i = 0; i < task.scripts.size(); ++i) {
      if (!ends_with(task.scripts[i].name, "/" + kinds_[kind] + ".sql")) continue;
      deck_[kind] = static_cast<std::uint8_t>(task.source.scripts[i].weight);
      scripts_[kind] = script_at_level(task, i, load.levels).script;
      if (!calls) listed_[kind] = list_statements(scripts_[kind]);
    }
  }
  terminals_.reserve(load.clients);
  for (std::int64_t id = load.first_client; id < load.first_client + load.clients; ++id) {
    terminals_.emplace_back(deck_, home_of(id, warehouses), Random::derive(seed, id));
    if (paced_) terminals_.back().stagger();
  }
}

ListedStatements OrderEntryWorkload::list_statements(const script::Script& script) {
  const std::string file = split(script.name, '/').back();
  ListedStatements listed;
  for (const script::Command& command : script.commands) {
    listed.push_back({&command.sql, statements_.size()});
    statements_.push_back({file + ": " + command.sql.comment, command.location,
                           command.sql.with_placeholders(), true, command.sql.statements()});
  }
  return listed;
}

Duration OrderEntryWorkload::idle_time(std::size_t client) {
  return paced_ ? terminals_[client].idle_time() : Duration::zero();
}

std::unique_ptr<engine::Executor> OrderEntryWorkload::make_executor(engine::Sender& connection) {
  return std::make_unique<TerminalExecutor>(*this, connection);
}

void OrderEntryWorkload::add_figures(results::Measurement& measurement) const {
  measurement.run.new_orders.emplace().committed = committed_orders_;
}

}  // namespace pgconc::workloads::tpcc
