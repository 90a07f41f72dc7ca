#pragma once

#include "data_source.hpp"

namespace pgconc::lab {

/// A pg_dump archive, and the pg_restore that can read it. Without --create, pg_restore does not
/// reconnect, and runs nothing of the archive that concerns the database as a whole.
class Archive {
 public:
  /// For a server of `server_major`. Throws `RunError` or `Interrupted`, as do all the others.
  Archive(const LoadFile& file, int server_major, const Loading& loading);

  const DumpSummary& summary() const { return summary_; }
  DatabaseProperties properties() const;

  /// Without `roles`, everything belongs to the target's role, and nothing is granted.
  void restore(const db::Target& database, bool roles) const;

 private:
  ClientProgram program(Strings options) const;
  Descriptor output_of(Strings options) const;

  const LoadFile& file_;
  std::string name_;
  int server_major_;
  const Loading& loading_;
  std::string pg_restore_;
  Descriptor wanted_;  ///< the entries to restore, for --use-list
  bool has_user_mappings_ = false;
  DumpSummary summary_;
};

}  // namespace pgconc::lab
