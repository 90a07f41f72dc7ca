#pragma once

#include "changes.hpp"
#include "file_runner.hpp"
#include "marks.hpp"
#include "pgconc/db/protection.hpp"

namespace pgconc::db {

/// Learns from the server what a user's file did, before that commits. It refuses what would lose
/// an object of the user's, and other changes to them unless the user has agreed. It marks what the
/// file created.
class Audit final : public FileWatcher {
 public:
  /// Unless `takes_new_objects`, what the file creates is the user's. Construct it outside a
  /// transaction; all of these must outlive it.
  Audit(Session& session, Marks& marks, const Protection& protection,
        const std::vector<FileCommand>& commands, bool takes_new_objects);

  void transaction_began() override;
  void before_commit() override;
  void command_failed() override;
  void run_alone(const FileCommand& command) override;

 private:
  void find_named_drops();
  /// Makes up for what the transaction's view of the catalogs hides, or shows too much of.
  void correct(Inventory& after, const HeldLocks& locks) const;
  void refuse_losses(const ObjectChanges& changes, const HeldLocks& locks);
  void refuse_harm_to_kept(const ObjectChanges& changes);
  Strings describe(const ObjectChanges& changes) const;
  ObjectKeys protected_among(const ObjectKeys& keys) const;
  Strings shown(const ObjectKeys& keys) const;

  Session& session_;
  Marks& marks_;
  const Protection& protection_;
  bool takes_new_objects_;
  std::string file_;
  std::set<Strings> drop_names_;
  Catalogs catalogs_;
  ObjectKey private_copy_;  ///< the one database that is not the user's

  // As the transaction began.
  Inventory before_;
  Marked marked_;
  std::map<ObjectKey, Identity> identities_;  ///< only if the file drops something by name
  ObjectKeys named_;
};

/// Runs a statement that allows no transaction, and so cannot be looked at afterwards and undone.
void run_without_transaction(Session& session, Marks& marks, const Protection& protection,
                             const FileCommand& command, bool takes_new_objects);

}  // namespace pgconc::db
