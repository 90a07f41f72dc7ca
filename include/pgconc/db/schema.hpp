#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pgconc/base/source_location.hpp"
#include "pgconc/db/session.hpp"

namespace pgconc::db {

/// One command of a set-up, reset or check file.
struct FileCommand {
  std::string sql;
  std::string keyword;  ///< its first word, in lower case
  SourceLocation location;
  std::string comment;
};

/// Throws `SqlError` with the command's place in front, and one line of the server's message.
Rows execute(Session& session, const FileCommand& command);

class CreatedObjects;
class Marks;
class FileWatcher;
struct Protection;

/// The name of the group of a user's set-up begins so. Alone, it stands for all such groups.
inline constexpr const char* users_group = "--setup";

/// The place where pgconc keeps its tables, and the keeper of its promise: an object is dropped
/// only if it carries the comment that pgconc gave it in the transaction that created it, and only
/// if nothing else depends on it. Objects belong to named groups, which are replaced separately.
class Schema {
 public:
  /// Takes a lock that lasts as long as the session, and takes it again on a new connection.
  /// Throws `RunError` if another pgconc has it.
  Schema(Session& session, std::string name);
  ~Schema();

  /// Runs pgconc's own `commands` with the schema first on the search path, creating the schema if
  /// need be. What they create in it joins `group`, whose tables are then analyzed.
  void build(const std::string& group, const std::vector<FileCommand>& commands);

  /// The same for a user's commands, which may do anything. What they create joins `group`,
  /// wherever it is. Throws `RunError` if `protection` refuses what they did.
  void build_users(const std::string& group, const std::vector<FileCommand>& commands,
                   const Protection& protection);

  /// From now on the marks of the group say which tasks it was built for.
  void dedicate(const std::string& group, const Strings& tasks);

  struct Member {
    std::string group;
    Strings tasks;      ///< none if its mark names none
    std::string name;   ///< without its schema
    std::string shown;  ///< as "table pgconc.t"
  };
  /// The objects in the schema that have a mark.
  std::vector<Member> members() const;

  /// The name of an object in this schema, as SQL.
  std::string qualified(std::string_view name) const {
    return quote_name(name_) + "." + quote_name(name);
  }

  /// Throws `RunError` if the server is a standby, or the role's transactions are read-only.
  void check_writable();

  /// Throws `RunError` if `commands` would create a name that someone else's object has.
  void check_for_clash(const std::string& group, const std::vector<FileCommand>& commands);

  /// See `db::set_unlogged`.
  void set_unlogged(const std::string& group, bool unlogged);

  /// Throws `RunError`, naming the dependents, if some of the group cannot be dropped.
  void drop_group(const std::string& group);

  struct Removal {
    Strings dropped;
    Strings kept;  ///< each with the reason
  };
  /// Drops these groups, or else all, and the schema too if pgconc created it and it is then empty.
  Removal drop(const std::optional<std::set<std::string>>& groups = std::nullopt);

 private:
  void hold_lock();
  void enter(bool for_session);
  /// Throws `RunError` if the error is that an object of another group has the name.
  void blame_other_group(const SqlError& error, const std::string& group) const;
  void run(const std::string& group, const std::vector<FileCommand>& commands, FileWatcher& watcher,
           bool narrows_drops);

  Session& session_;
  std::string name_;
  std::string search_path_;
  std::int64_t locked_in_ = 0;  ///< the generation of the connection that has the lock
  /// Behind a pooler in transaction mode only an open transaction keeps a backend, and so a lock.
  std::unique_ptr<Session> holder_;
  bool has_locks_;
  std::unique_ptr<Marks> marks_;
  std::unique_ptr<CreatedObjects> created_;  ///< on a server that cannot keep the marks
};

/// Why a task cannot have the name of, or change, what another one left with --keep-schema.
std::string say_kept_is_in_the_way(const std::string& object);

/// Rewrites those tables of the query `oids` that are otherwise. It leaves them analyzed, and
/// vacuumed if they were.
void set_unlogged(Session& session, const std::string& oids, bool unlogged);

/// A search path with `schema` in front. The second takes the session's own.
std::string path_with(const std::string& schema, const std::string& path);
std::string search_path_with(Session& session, const std::string& schema);

}  // namespace pgconc::db
