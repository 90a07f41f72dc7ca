#pragma once

#include <functional>

#include "pgconc/db/schema.hpp"

/// Runs the files that users write, and keeps them from harming the user's own objects unnoticed.
namespace pgconc::db {

struct Protection {
  /// What on the server is the user's, unless pgconc has marked it as its own.
  enum class Scope : std::uint8_t {
    nothing,         ///< as on the throwaway cluster
    shared_objects,  ///< roles, databases and tablespaces: the database itself is a private copy
    everything,
  };

  Scope scope = Scope::nothing;
  std::string schema;  ///< pgconc's
  /// Gets a sentence on each change to what is the user's, before it commits.
  std::function<void(const std::string&)> announce;
  /// The user has said yes to such changes. Nobody is asked later: a file's locks would be held
  /// while pgconc waited for the answer.
  bool is_agreed = false;

  bool covers_tables() const { return scope == Scope::everything; }
  /// Announces these sentences, or throws `RunError` with them if the user has not agreed.
  void permit(const Strings& changes) const;
};

/// The refusal of changes that the user has not agreed to, each of them a sentence.
std::string say_consent_is_needed(const Strings& changes);

/// Why a command of a set-up or reset cannot be run; empty if it can.
std::string objection_to_setup(std::string_view sql);
/// The same for a check.
std::string objection_to_check(std::string_view sql);

/// Whether it is a COPY whose rows are to follow it in the file.
bool copies_from_stdin(std::string_view sql);

/// Runs a reset that has no set-up. What it creates is the user's. Throws `RunError`.
void run_reset(Session& session, const std::vector<FileCommand>& commands,
               const Protection& protection);

/// Runs a check in the open transaction, which the caller rolls back. Throws `SqlError`, also if
/// it would advance a sequence of the user's, which no rollback undoes.
Rows run_check(Session& session, const FileCommand& command, const Protection& protection);

/// The same, but any write is an error.
Rows run_read_only(Session& session, const FileCommand& command);

}  // namespace pgconc::db
