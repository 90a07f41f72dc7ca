#pragma once

#include <optional>

#include "pgconc/base/stop.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::lab {

/// Notices that a server has stopped answering a client program, which would wait for ever. Silence
/// alone proves nothing, so after the target's connect_timeout it asks on a new connection.
class ServerWatch {
 public:
  /// A source may not be silent for 30 times as long, even at work. A restore may build an index.
  ServerWatch(const db::Target& server, bool is_source, const Stop& stop);

  /// For the program, so that its backend can be found.
  const db::Target& target() const { return target_; }

  /// `silence` is for how long the program has done nothing. Throws a `RunError` that names the
  /// server, or `Interrupted`.
  void check(Duration silence);

 private:
  enum class Answer { none, unknown, not_working, working, awaits_lock };
  Answer ask() const;

  db::Target server_;
  db::Target target_;
  std::string application_;
  bool is_source_;
  const Stop& stop_;
  Duration patience_;
  Duration asked_at_{};  ///< the silence at the latest question
  Answer answer_ = Answer::unknown;
};

}  // namespace pgconc::lab
