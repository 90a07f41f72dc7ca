#pragma once

#include <array>
#include <initializer_list>
#include <variant>

#include "../call_maker.hpp"
#include "pgconc/workloads/task.hpp"

namespace pgconc::workloads::tpcc {

/// A statement of a script, which is sent by the name in the comment above it.
struct ListedStatement {
  const script::Sql* sql = nullptr;
  std::size_t statement = 0;  ///< the engine's number
};
using ListedStatements = std::vector<ListedStatement>;

/// The value of one of a statement's variables.
struct Argument {
  std::string_view name;
  std::variant<int, std::string_view> value;
};

/// The first value of a statement's result, which is all that a later statement ever needs.
class FirstValue final : public engine::RowReader {
 public:
  void read(const engine::RowView& rows) override;

  bool found() const { return found_; }

  /// Throws `RunError` if there was none: the tables then lack a row that the load made.
  std::string_view text() const;
  int integer() const;

 private:
  std::array<char, 32> text_{};
  std::size_t length_ = 0;
  bool found_ = false;
};

/// One try of a transaction, on one connection. The same code serves the interactive and pipeline
/// styles: it sends statements, and waits only where it needs their answers. After a failure
/// nothing more is sent.
class StatementSender {
 public:
  StatementSender(const Task& task, engine::Sender& connection, bool pipelined)
      : task_(task),
        connection_(connection),
        pipelined_(pipelined),
        variables_(task.symbols.names().size()) {}

  /// `listed` must last until `end`.
  void start(const ListedStatements& listed);

  /// `answer` must last until the next `wait`, and is valid if that returns true.
  void send(std::string_view name, std::initializer_list<Argument> arguments = {},
            FirstValue* answer = nullptr);

  /// False if any statement has failed.
  bool wait();

  /// Waits, and says what came of the transaction.
  engine::Attempt end();

 private:
  void assign(script::Slot slot, std::initializer_list<Argument> arguments);

  const Task& task_;
  engine::Sender& connection_;
  bool pipelined_;
  const ListedStatements* listed_ = nullptr;
  engine::Reply reply_;
  std::vector<script::Variable> variables_;
  CallMaker calls_;
};

}  // namespace pgconc::workloads::tpcc
