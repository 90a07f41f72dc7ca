#pragma once

#include "pgconc/db/schema.hpp"

namespace pgconc::db {

/// Why a DROP failed. The server's hint is to cascade, which is just what pgconc must not suggest.
std::string reason_without_hint(const SqlError& error);

/// Stands in for `Marks` on a server that cannot list its objects. An object is pgconc's
/// only if this process ran a plain CREATE of it, which would have failed had the name been taken.
/// Each command commits by itself, since such servers seldom take definitions in a transaction.
class CreatedObjects {
 public:
  CreatedObjects(Session& session, std::string schema)
      : session_(session), schema_(std::move(schema)) {}

  void build(const std::string& group, const std::vector<FileCommand>& commands);
  void build_users(const std::string& group, const std::vector<FileCommand>& commands,
                   const Protection& protection);

  /// The newest first. With no group, all of them, and the schema if pgconc created it.
  Schema::Removal drop(const std::optional<std::string>& group);

 private:
  struct Entry {
    std::string group;
    std::string object;  ///< its type and its name, as DROP takes them
  };

  void enter();
  void refuse_drop_of_users_table(const FileCommand& command);

  Session& session_;
  std::string schema_;
  std::vector<Entry> entries_;
};

}  // namespace pgconc::db
