#pragma once

#include <functional>

#include "pgconc/app/conversation.hpp"

namespace pgconc::app {

/// Gives the bytes of both sides to a `Conversation`, as a proxy does.
class Followed {
 public:
  /// `next_size` says how many bytes come at once.
  explicit Followed(std::function<std::size_t()> next_size = [] { return SIZE_MAX; })
      : next_size_(std::move(next_size)) {}

  void from_client(std::string_view bytes) {
    scan(client_, bytes, [&](const wire::Message& message) {
      if (auto execution = conversation.from_client(message)) executions.push_back(execution);
    });
  }
  void from_server(std::string_view bytes) {
    scan(server_, bytes, [&](const wire::Message& message) { conversation.from_server(message); });
  }

  /// For each execution: "SQL (values) -> [columns] (row) (row) tags SQLSTATE".
  Strings transcript() const {
    const auto text_of = [](const TextRow& row) {
      Strings values;
      for (const auto& value : row) values.push_back(value.value_or("NULL"));
      return " (" + join(values, ",") + ")";
    };
    Strings lines;
    for (const auto& execution : executions) {
      const ProxiedReply& reply = execution->reply;
      std::string& line = lines.emplace_back(execution->sql);
      line += (execution->values.empty() ? "" : text_of(execution->values)) + " ->";
      for (const wire::ResultColumn& column : reply.columns) line += " [" + column.name + "]";
      for (const TextRow& row : reply.rows) line += text_of(row);
      for (const std::string& tag : reply.tags) line += " " + tag;
      if (!reply.sqlstate.empty()) line += " " + reply.sqlstate;
    }
    if (has_garbage_) lines.emplace_back("garbage");
    return lines;
  }

  Conversation conversation;
  std::vector<std::shared_ptr<ProxiedStatement>> executions;

 private:
  using Scanner = wire::Scanner;

  void scan(Scanner& scanner, std::string_view bytes,
            const std::function<void(const wire::Message&)>& take) {
    while (!bytes.empty() && !has_garbage_) {
      // A copy, so that a sanitizer sees any use of a piece that has passed.
      const std::string piece(bytes.substr(0, next_size_()));
      bytes.remove_prefix(piece.size());
      wire::Message message;
      Scanner::Found found{};
      for (std::string_view rest = piece;
           (found = scanner.next(rest, message)) == Scanner::Found::message;)
        take(message);
      has_garbage_ = found == Scanner::Found::garbage;
    }
  }

  std::function<std::size_t()> next_size_;
  Scanner client_{Scanner::Sender::client, Conversation::interest_in_client};
  Scanner server_{Scanner::Sender::server, Conversation::interest_in_server};
  bool has_garbage_ = false;
};

}  // namespace pgconc::app
