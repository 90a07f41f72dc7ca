#include "standbys.hpp"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>

namespace pgconc::lab {
namespace {

constexpr const char* synchronous = "state = 'streaming' AND sync_state = 'sync'";

std::string name_of(std::int64_t number) {
  return fmt::format("standby{}", number);
}

}  // namespace

void Standbys::add(const Stop& stop) {
  const std::int64_t number = count() + 1;
  // It flushes the copy, which the kernel would otherwise write out during the run.
  home_.run({"pg_basebackup", "--host", home_.socket_folder(), "--port",
             std::to_string(ClusterFolder::primary_port), "--username", ClusterFolder::superuser,
             "--checkpoint=fast", "--write-recovery-conf"},
            name_of(number), stop);
  Process::Launch launch =
      home_.server_launch(name_of(number), ClusterFolder::primary_port + static_cast<int>(number));
  // The slot keeps the WAL that a lagging standby needs, and goes with it.
  launch.arguments.insert(launch.arguments.end(), {"-c", "cluster_name=" + name_of(number), "-c",
                                                   "wal_receiver_create_temp_slot=on"});
  // A standby that waits to try the primary again may sleep through its promotion.
  launch.arguments.insert(launch.arguments.end(), {"-c", "wal_retrieve_retry_interval=50ms"});
  servers_.emplace_back(launch);
}

void Standbys::keep(std::int64_t count) {
  while (this->count() > count) {
    const std::string folder = home_.data_folder(name_of(this->count()));
    servers_.pop_back();
    std::error_code reported_by_the_next_copy;
    std::filesystem::remove_all(folder, reported_by_the_next_copy);
  }
}

void Standbys::reload() {
  for (Process& server : servers_) server.signal(SIGHUP);
}

int Standbys::promote(const db::Target& primary, const Stop& stop) {
  const auto target_of = [&](std::int64_t number) {
    db::Target target = primary;
    target.set("port", std::to_string(ClusterFolder::primary_port + number));
    return target;
  };
  std::int64_t most = -1;
  std::int64_t best = 0;
  for (std::int64_t number = 1; number <= count(); ++number) {
    const std::int64_t received = db::Session(target_of(number), &stop)
                                      .query("SELECT pg_last_wal_receive_lsn() - '0/0'")
                                      .integer();
    if (received > std::exchange(most, std::max(most, received))) best = number;
  }
  for (std::int64_t number = 1; number <= count(); ++number) {
    if (number != best) servers_[number - 1].signal(SIGQUIT);
  }
  promoted_ = best;
  db::Session session(target_of(best), &stop);
  session.query("SELECT pg_reload_conf(), pg_promote(false)");
  const auto is_ready = [&] {
    return session
        .query(
            "SELECT NOT pg_is_in_recovery() AND current_setting('synchronous_standby_names') = ''")
        .is_true();
  };
  if (!await(stop, std::chrono::minutes(10), is_ready))
    home_.fail("the standby was not promoted in 10 minutes");
  return ClusterFolder::primary_port + static_cast<int>(best);
}

void Standbys::hand_over(const std::string& server, const Stop& stop) {
  Process& promoted = servers_[promoted_ - 1];
  promoted.signal(SIGINT);
  await(stop, std::chrono::minutes(10), [&] { return promoted.outcome().has_value(); });
  std::error_code error;
  std::filesystem::remove_all(home_.data_folder(server), error);
  std::filesystem::rename(home_.data_folder(name_of(std::exchange(promoted_, 0))),
                          home_.data_folder(server), error);
  keep(0);
  if (error) throw RunError("cannot move the promoted standby's files: " + error.message());
}

Configuration Standbys::settings() const {
  if (servers_.empty()) return {};
  Strings names;
  for (std::int64_t number = 1; number <= count(); ++number) names.push_back(name_of(number));
  // The timeout bounds the wait for a standby that hangs.
  return {{"synchronous_standby_names", fmt::format("FIRST {} ({})", count(), join(names, ", "))},
          {"wal_sender_timeout", "15s"}};
}

bool Standbys::all_meet(db::Session& primary, const std::string& condition) const {
  return primary.query("SELECT count(*) FROM pg_stat_replication WHERE " + condition).integer() ==
         count();
}

bool Standbys::are_synchronous(db::Session& primary) const {
  return all_meet(primary, synchronous);
}

void Standbys::await_all(db::Session& primary, const std::string& condition, const Stop& stop) {
  const auto any_ended = [&] {
    return any_of(servers_, [](Process& server) { return server.outcome().has_value(); });
  };
  if (!await(stop, std::chrono::minutes(2),
             [&] { return any_ended() || all_meet(primary, condition); })) {
    home_.fail("the standbys were not ready in 2 minutes");
  }
  if (any_ended()) home_.fail("a standby died");
}

void Standbys::await_synchronous(db::Session& primary, const Stop& stop) {
  await_all(primary, synchronous, stop);
}

void Standbys::await_replay(db::Session& primary, const Stop& stop) {
  const std::string end = primary.query("SELECT pg_current_wal_flush_lsn()").text();
  await_all(primary, "replay_lsn >= " + db::quote(end), stop);
}

}  // namespace pgconc::lab
