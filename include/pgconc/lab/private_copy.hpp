#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "pgconc/db/session.hpp"
#include "pgconc/lab/cluster.hpp"

namespace pgconc::lab {

/// Where the rows of private copies come from. It is read when the first copy needs it, and copies
/// on several servers share what was read.
class DataSource;

/// For psql. One that has no value is not set, and a script that reads it gets a warning.
using ScriptVariables = std::map<std::string, std::optional<std::string>>;

/// A psql script, or a pg_dump file or folder of any format; gzip is undone, and "-" is standard
/// input. A script gets `variables`. Throws `UsageError` if `path` cannot be read.
std::shared_ptr<DataSource> data_from_file(const std::string& path,
                                           const ScriptVariables& variables);
/// A live database, which is only read. Its target must be `db::made_explicit`.
std::shared_ptr<DataSource> data_from_database(const db::Target& database);
/// A copy of this is an empty database, with the encoding, locale and settings of the one that its
/// server's target names. It needs no client program, and its description is empty.
std::shared_ptr<DataSource> no_data();

struct CopyOptions {
  std::shared_ptr<DataSource> source;
  bool keep = false;  ///< leave the last clone on a user's server
  /// Told how far the load is, from 0 to 1.
  std::function<void(const std::string& what, double done)> progress = [](auto&&...) {};
  /// Told, in a sentence, of each way in which the copy differs from its source, and of a database
  /// that is left at the end.
  std::function<void(const std::string& text)> warn = [](auto&&...) {};
};

/// A template database that is loaded once, and a clone of it that can be made anew at any time.
/// Both are dropped with this object, even after a stop. Neither can reach another server.
///
/// libpq's variables must be unset (`db::forget_environment`), since it may start a throwaway
/// cluster. For the same reason, construct it on the main thread.
class PrivateCopy {
 public:
  /// On a user's own server. A psql script never runs there: it runs in a throwaway cluster, and
  /// pg_dump and pg_restore bring the result over. Throws `RunError`, `UsageError` or
  /// `Interrupted`.
  PrivateCopy(const db::Target& server, CopyOptions options, const Stop& stop);
  /// On a new cluster that is `isolated`, and that nothing else is connected to.
  PrivateCopy(Cluster& cluster, CopyOptions options, const Stop& stop);
  ~PrivateCopy();

  /// The clone. Its name never changes.
  const db::Target& target() const;

  /// Replaces the clone, which ends every connection to it. The new one's files are on disk, so no
  /// writes are left for later. Throws `RunError` or `Interrupted`.
  void renew();

  /// Likewise for another clone, whose number is above 0.
  db::Target renew_other(std::size_t number);

  /// From now on each new clone is as the present one is now. Call `renew` next.
  void keep_as_template(db::Session& clone);

  /// Only the first clone stays, and it cannot be renewed.
  void drop_template();

  /// "user@host:port/database", of the connection that makes the clones.
  std::string server_name() const;
  /// As "shop.dump, 1,000 rows in 4 tables, locale en_US.UTF-8".
  const std::string& description() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Makes every table of the session's database unlogged. Only for a clone. Throws `RunError`.
void make_all_unlogged(db::Session& clone);

}  // namespace pgconc::lab
