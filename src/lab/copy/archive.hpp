#pragma once

#include "data_source.hpp"

namespace pgconc::lab {

/// A pg_dump archive, and the pg_restore that can read it. Without --create, pg_restore does not
/// reconnect, and runs nothing of the archive that concerns the database as a whole.
class Archive {
 public:
  /// For a server of `server_major`. Throws `RunError` or `Interrupted`, as do all the others.
  Archive(const LoadFile& file, int server_major, bool is_throwaway, const Loading& loading);

  DatabaseProperties properties() const;

  /// Into the empty database of `session`. On a user's server everything belongs to the session's
  /// role, and nothing is granted, unless the server has the very roles of the source.
  void restore(db::Session& session) const;

 private:
  /// Returns whether the archive's owners and grants can be restored.
  bool prepare(db::Session& session) const;
  ClientProgram program(Strings options) const;
  Descriptor output_of(Strings options) const;

  const LoadFile& file_;
  std::string name_;
  int server_major_;
  bool is_throwaway_;
  const Loading& loading_;
  std::string pg_restore_;
  Descriptor wanted_;  ///< the entries to restore, for --use-list
  Strings left_out_;   ///< extensions
  DumpSummary summary_;
};

}  // namespace pgconc::lab
