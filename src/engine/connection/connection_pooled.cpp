// Transactions that carry settings, in the round trip that begins them. Behind a pooler in
// transaction mode all do, since each may get another backend.

#include "../transport/transport.hpp"
#include "local_settings.hpp"
#include "pgconc/engine/connection.hpp"

namespace pgconc::engine {

using sql::Role;

/// The statements of one simple query are one transaction, which a BEGIN among them takes over.
bool Connection::send_with_settings(const StatementCall& request) {
  text_.clear();
  for (const std::string& setting : local_settings_) text_.append(setting).append("; ");
  const WorkloadStatement& statement = statements_[request.statement];
  if (has_own_setting(statement)) text_.append(statement.own_setting).append("; ");
  text_ += protocol_ == plan::Protocol::simple ? request.text : statement.sql.c_str();
  return transport_->query(text_.c_str());
}

void Connection::queue_with_settings(const StatementCall& request, RowReader* reader) {
  const WorkloadStatement& statement = statements_[request.statement];
  const Role role = statement.role();
  const bool begins = queued_block_ == Block::none && !ends_block(role);
  // Outside a block SET LOCAL draws a warning, as does a second BEGIN, and the server logs those.
  // But the modes that a BEGIN names must come after the cell's.
  const bool goes_first = begins && role == Role::begin &&
                          (statement.parts[0].modes.is_empty() || local_settings_.empty());
  if (goes_first) queue_as_it_is(request, reader);
  if (begins) {
    if (!goes_first) queue_own("BEGIN");
    for (const std::string& setting : local_settings_) queue_own(setting.c_str());
    if (has_own_setting(statement)) queue_own(statement.own_setting.c_str());
    queued_block_ = Block::own;
  }
  if (!goes_first) queue_as_it_is(request, reader);
  if (delimits(role)) queued_block_ = role == Role::begin ? Block::scripts : Block::none;
}

void Connection::queue_own(const char* sql) {
  queued_.push_back({Queued::Kind::own});
  pipeline_sent_ = pipeline_sent_ && transport_->queue(sql);
}

}  // namespace pgconc::engine
