#pragma once

#include "pgconc/workloads/task.hpp"

namespace pgconc::workloads {

/// The file of an event: SQL with the meta-commands of psql and of pgbench, or what a migration
/// tool prints or runs.
class EventScript {
 public:
  /// Where it is played. Whatever these throw ends the play.
  class Server {
   public:
    virtual ~Server() = default;
    /// `command` is a place in `script().commands`. Only one that captures needs its rows.
    virtual db::Rows execute(std::size_t command, const std::string& sql) = 0;
    virtual void sleep(Duration length) = 0;
    /// Outside a block, the statements of a pipeline are one transaction. So are those that
    /// psql sends with AUTOCOMMIT off.
    virtual void set_pipeline(bool is_open) = 0;
  };

  /// `defined` are the names given with -D. Throws `UsageError`, with file, line and column.
  EventScript(SourceFile file, const std::set<std::string>& defined);

  /// Throws `RunError`, which begins with the place.
  void play(const Variables& variables, std::uint64_t seed, Server& server) const;

  const SourceFile& file() const { return file_; }
  const script::Script& script() const { return script_; }
  const script::Symbols& symbols() const { return symbols_; }

 private:
  SourceFile file_;
  script::Symbols symbols_;
  script::Script script_;
};

}  // namespace pgconc::workloads
