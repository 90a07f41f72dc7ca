#pragma once

#include "experience.hpp"
#include "race.hpp"

namespace pgconc::explore {

/// How long one job of a search may go on.
struct Allowance {
  TimePoint deadline = TimePoint::max();
  std::int64_t plays = INT64_MAX;
};

/// Compares plays with the serial orders of their transactions, for one job of a search. Every call
/// that plays throws what `Player` does, and `OutOfTime` at the end of its allowance.
class Judge {
 public:
  /// All but the allowance must outlive it.
  Judge(const Mix& of, Player& player, const Experience& known, const Allowance& allowance = {})
      : mix(of), player_(player), known_(known), allowance_(allowance) {}

  /// Plays the operation alone twice, or once after an `earlier` play, and learns what varies.
  void meet(const Trial& alone, const Play* earlier = nullptr);

  Play play(const Trial& trial, const Schedule& schedule,
            Deadlocks deadlocks = Deadlocks::cancelled);
  /// The transactions one after the other. It is played once, and serves every level.
  std::shared_ptr<const Play> serial(const Trial& trial, const Order& order);
  const Noise& noise_of(const Trial& trial);

  /// What the play seems to show.
  std::vector<Race> suspect(const Trial& trial, const Play& play);
  /// Plays it again, and the serial orders too. Nothing unless it shows the same every time, or
  /// once more if it was a free run.
  std::optional<Race> confirm(const Race& race);

  std::int64_t plays() const { return plays_; }
  Experience take_experience() { return std::move(learnt_); }

  const Mix& mix;

 private:
  using SerialKey = std::tuple<Programs, Focus, std::vector<Picks>, Trial::Purpose, Order>;

  static SerialKey key_of(const Trial& trial, const Order& order);
  void admit(const Trial& trial) const;
  Play play_serially(const Trial& trial, const Order& order);
  void note_serial(const Trial& trial, const Order& order, const Play& played);
  bool learn(const Trial& trial, const Play& first, const Play& second);
  bool repeats(const Trial& trial, const Order& order);
  bool happens_serially(const Trial& trial, const Play& play, std::size_t connection);
  std::optional<std::vector<Race::Departure>> departures_of(const Trial& trial, const Play& play);
  bool skipping_explains(const Trial& trial, const Play& play);
  bool only_concurrency_fails_check(const Trial& trial, const Play& play);
  Race with_causes(Race race);
  bool confirm_departures(const Race& race);
  bool start_times_explain(const Race& race);
  bool happens_at_serializable(const Race& race);

  Player& player_;
  const Experience& known_;
  Allowance allowance_;
  std::int64_t plays_ = 0;
  Experience learnt_;
  std::map<SerialKey, std::shared_ptr<const Play>> serial_;
  std::set<SerialKey> recalled_;  ///< those of them that the player had from earlier
  std::size_t remembered_bytes_ = 0;
  std::map<Programs, Noise> noise_;  ///< all that applies to them
};

}  // namespace pgconc::explore
