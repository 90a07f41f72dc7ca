// A connection behind a pooler in transaction mode. Each transaction may get another backend, so
// each carries the cell's settings, in the round trip that begins it.

#include <libpq-fe.h>

#include "pgconc/base/text.hpp"
#include "pgconc/engine/connection.hpp"

namespace pgconc::engine {
namespace {

using Role = Statement::Role;

/// Whether a BEGIN may name a level or a mode, which must then come after the cell's.
bool may_name_mode(std::string_view sql) {
  return trim(sql).size() > std::string_view("START TRANSACTION").size() ||
         to_lower(sql).find("read") != std::string::npos ||
         to_lower(sql).find("defer") != std::string::npos;
}

}  // namespace

/// The statements of one simple query are one transaction, which a BEGIN among them takes over.
bool Connection::send_with_settings(const Request& request) {
  text_.clear();
  for (const std::string& setting : local_settings_) text_.append(setting).append("; ");
  text_ += protocol_ == plan::Protocol::simple ? request.text
                                               : statements_[request.statement].sql.c_str();
  return PQsendQuery(native(), text_.c_str()) == 1;
}

/// A statement with parameters that stands alone, between a BEGIN and a COMMIT of pgconc's own.
Reply Connection::execute_wrapped(const Request& request, RowReader* reader) {
  start_pipeline();
  queue_with_settings(request, reader);
  return end_pipeline();
}

void Connection::queue_with_settings(const Request& request, RowReader* reader) {
  const Statement& statement = statements_[request.statement];
  const bool begins = queued_block_ == Block::none &&
                      (statement.role == Role::begin || statement.role == Role::other);
  // Outside a block SET LOCAL draws a warning, as does a second BEGIN, and the server logs those.
  const bool goes_first = begins && statement.role == Role::begin && !may_name_mode(statement.sql);
  if (goes_first) queue_as_it_is(request, reader);
  if (begins) {
    if (!goes_first) queue_own("BEGIN");
    for (const std::string& setting : local_settings_) queue_own(setting.c_str());
    queued_block_ = Block::own;
  }
  if (!goes_first) queue_as_it_is(request, reader);
  if (statement.role != Role::other)
    queued_block_ = statement.role == Role::begin ? Block::scripts : Block::none;
}

void Connection::queue_own(const char* sql) {
  queued_.emplace_back(own_mark, nullptr);
  pipeline_sent_ = pipeline_sent_ &&
                   PQsendQueryParams(native(), sql, 0, nullptr, nullptr, nullptr, nullptr, 0) == 1;
}

}  // namespace pgconc::engine
