#include "server_watch.hpp"

#include <fmt/core.h>

#include <random>

#include "pgconc/base/units.hpp"
#include "pgconc/db/session.hpp"
#include "pgconc/pq/connect.hpp"

namespace pgconc::lab {

ServerWatch::ServerWatch(const db::Target& server, bool is_source, const Stop& stop)
    : server_(server),
      target_(server),
      application_(fmt::format("pgconc copy {:08x}", std::random_device()())),
      is_source_(is_source),
      stop_(stop),
      patience_(pq::patience_of(server.keywords())) {
  target_.set("application_name", application_);
}

ServerWatch::Answer ServerWatch::ask() const {
  const TimePoint start = Clock::now();
  try {
    const db::Rows backend =
        db::Session(server_, &stop_)
            .query(
                "SELECT wait_event_type = 'Client' OR state LIKE 'idle%', wait_event_type = 'Lock' "
                "FROM pg_catalog.pg_stat_activity WHERE application_name = " +
                db::quote(application_));
    // On a slow link a sender sleeps for long, while the server waits for its bytes.
    if (backend.rows.empty() || (is_source_ && backend.is_true(0, 0))) return Answer::not_working;
    return backend.is_true(0, 1) ? Answer::awaits_lock : Answer::working;
  } catch (const RunError&) {
    // A quick refusal, as for too many connections, is a sign of life. libpq counts whole seconds.
    return Clock::now() - start < patience_ / 2 ? Answer::unknown : Answer::none;
  }
}

void ServerWatch::check(Duration silence) {
  if (silence < asked_at_) {
    asked_at_ = {};
    answer_ = Answer::unknown;
  }
  // The verdict comes a call after the question, so that bytes which came meanwhile overrule it.
  if (answer_ == Answer::none || answer_ == Answer::not_working) {
    throw RunError(fmt::format("{} stopped answering during the copy (connect_timeout is {})",
                               server_.name(), format_duration(patience_)));
  }
  if (is_source_ && silence / 30 > patience_) {
    throw RunError(fmt::format(
        "{} sent nothing for {}{}. To wait longer, raise connect_timeout in its DSN",
        server_.name(), format_duration(30 * patience_),
        answer_ == Answer::awaits_lock ? ", since another session has locked a table" : ""));
  }
  if (silence - asked_at_ < patience_) return;
  asked_at_ = silence;
  answer_ = ask();
}

}  // namespace pgconc::lab
