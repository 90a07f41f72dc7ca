#include "failovers.hpp"

#include <fmt/core.h>

#include "pgconc/db/abilities.hpp"
#include "pgconc/observe/standby_watch.hpp"

namespace pgconc::bench {

Failovers::Failovers(db::Session& session, Strings& notes)
    : session_(session),
      notes_(notes),
      last_(sight()),
      standbys_(observe::standby_names(session)) {}

Failovers::Sighting Failovers::sight() const {
  const auto ask = [&](const char* sql) {
    const std::optional<db::Rows> rows = db::query_if_supported(session_, sql);
    return rows ? rows->text() : "";
  };
  return {session_.server(), session_.name(),
          ask("SELECT system_identifier FROM pg_catalog.pg_control_system()"),
          ask("SELECT pg_catalog.pg_is_in_recovery()") == "t"};
}

std::string Failovers::describe_move(const Sighting& now) const {
  const std::string other = now.name == last_.name ? "another server at that address" : now.name;
  if (!now.system.empty() && now.system == last_.system && !last_.is_standby && !now.is_standby) {
    return fmt::format("The primary changed during the job, from {} to {}.", last_.name, other);
  }
  return fmt::format("The server changed during the job, from {} to {}{}.", last_.name, other,
                     now.is_standby ? ", a standby" : "");
}

void Failovers::start_anew() {
  last_ = sight();
  standbys_.clear();
}

bool Failovers::look() {
  const Sighting now = sight();
  const bool moved = !now.server.is_same_as(last_.server);
  if (moved || (last_.is_standby && !now.is_standby)) {
    std::string note =
        moved ? describe_move(now)
              : fmt::format("The standby {} was promoted to primary during the job.", now.name);
    const Strings before = std::exchange(standbys_, observe::standby_names(session_));
    if (before.size() != standbys_.size()) {
      note += fmt::format(" The number of standbys went from {} to {}.", before.size(),
                          standbys_.size());
    }
    add_once(notes_, note);
    any_ = true;
  }
  last_ = now;
  return moved;
}

}  // namespace pgconc::bench
