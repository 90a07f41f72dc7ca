#pragma once

#include "pgconc/sql/statement.hpp"

/// The details of commands that are no queries.
namespace pgconc::sql {

/// The server may refuse it inside a block. Any other statement that is so refused calls a function
/// which raises that error, and could do anything.
bool may_refuse_transaction(const Statement& statement);

/// Whether it is a COPY whose rows the client sends ("from") or receives ("to").
bool copies_through_client(const Statement& statement, std::string_view direction);

/// Of PREPARE TRANSACTION, COMMIT PREPARED or ROLLBACK PREPARED.
const std::string& prepared_transaction_name(const Statement& statement);

struct SearchPathChange {
  std::optional<std::string> path;  ///< absent for the session's default
};

/// That of a SET, a RESET or a plain call of set_config.
std::optional<SearchPathChange> search_path_change(const Statement& statement);

/// The first meta-command of psql in `sql`, such as "\echo"; empty if there is none.
std::string meta_command_in(std::string_view sql);

}  // namespace pgconc::sql
