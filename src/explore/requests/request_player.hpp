#pragma once

#include "pgconc/explore/requests.hpp"
#include "recorded_mix.hpp"

namespace pgconc::explore {

inline constexpr std::size_t instances_needed = 2;
/// The obstacle of requests that wrote when first played again, and then only read, as others of
/// their route do.
inline constexpr const char* fills_cache = "it fills a cache";

/// Plays recorded requests on two instances of the application, and one cluster of its own. The
/// level is that cluster's default, which the application's connections take up as they are.
class RequestPlayer final : public Player {
 public:
  /// Starts the first instance. All must outlive it. Every call may throw `RunError` or
  /// `Interrupted`.
  RequestPlayer(const app::Commands& commands, site::ServerUnderTest& server, const Stop& stop);

  /// The first instance may make tables, so the second starts only then.
  void await_instance(std::size_t number);
  Catalog read_tables() { return read_catalog(session_); }
  /// Once both instances are ready.
  void take_up(RecordedMix& mix);
  /// Does not wait.
  void end();

  Play play(const Trial& trial, const Schedule& schedule, Deadlocks deadlocks) override;
  std::shared_ptr<const Play> recall(const Trial& trial, const Order& order) override;

 private:
  void restart(std::size_t number);
  void set_level(std::size_t level);
  Changes take_changes();
  bool set_rows(const RowHistory::State& rows);
  Play perform(const Staging& staging, const Trial& trial, const Schedule& schedule);
  void recheck_refusals(const std::shared_ptr<const Staging>& staging, const Trial& trial,
                        const Play& split);
  Rehearsal rehearse(const Encounter& encounter, const Trial& trial);
  std::shared_ptr<const Staging> staging_of(const Trial& trial);

  const app::Commands& commands_;
  const Stop& stop_;
  db::Session session_;
  app::Tap tap_;
  std::array<std::optional<app::Application>, instances_needed> instances_;
  RecordedMix* mix_ = nullptr;
  std::optional<ChangeLog> log_;
  RowHistory::State rows_;
  Changes dirt_;  ///< since the database had those
  std::size_t level_ = SIZE_MAX;
};

}  // namespace pgconc::explore
