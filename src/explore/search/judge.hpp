#pragma once

#include "../play/player.hpp"
#include "outcome.hpp"

namespace pgconc::explore {

/// Something that a schedule shows, and no serial order does.
struct Race {
  enum class Kind : std::uint8_t { anomaly, error, deadlock };

  /// How the play differs from one serial order.
  struct Departure {
    Order order;
    std::shared_ptr<const Play> reference;
    OutcomeDifference difference;
  };

  Kind kind = Kind::anomaly;
  Trial trial;
  Play play;
  std::vector<Departure> departures;  ///< of an anomaly; none if only a check shows it
  std::size_t step = 0;               ///< of an error
};

/// Compares plays with the serial orders of their transactions.
class Judge {
 public:
  explicit Judge(Player& player) : player_(player) {}

  /// Plays the program alone a few times, and learns what varies.
  void meet(const Trial& alone);

  /// The transactions one after the other. It is played once, and serves every level.
  std::shared_ptr<const Play> serial(const Trial& trial, const Order& order);

  /// What the play seems to show.
  std::vector<Race> suspect(const Trial& trial, const Play& play);

  /// Plays it again, and the serial orders too. Nothing unless it shows the same every time.
  std::optional<Race> confirm(const Race& finding);

  /// The differences that came again and again, but that isolation does not explain.
  std::int64_t dismissed() const { return dismissed_; }
  /// The columns of tables that were left out of comparisons, as "table.column".
  Strings ignored_columns() const;
  /// Why some of what the program does could not be judged; empty if all could.
  std::string blind_spot(std::size_t program) const;
  /// A check that failed with no concurrency.
  const std::optional<std::string>& serial_failure() const { return serial_failure_; }

 private:
  using SerialKey = std::tuple<std::vector<std::size_t>, Focus, std::vector<Picks>, Order>;

  Noise& noise_of(const Trial& trial);
  Play play_serially(const Trial& trial, const Order& order);
  bool repeats(const Trial& trial, const Order& order);
  bool happens_serially(const Trial& trial, const Play& play, std::size_t connection);
  std::optional<std::vector<Race::Departure>> departures_of(const Trial& trial, const Play& play);
  bool skipping_explains(const Trial& trial, const Play& play);
  bool only_concurrency_fails_check(const Trial& trial, const Play& play);
  bool confirm_departures(const Race& finding);
  bool start_times_explain(const Race& finding);
  bool happens_at_serializable(const Race& finding);
  void follow_sequences();

  Player& player_;
  std::map<SerialKey, std::shared_ptr<const Play>> serial_;
  std::size_t remembered_bytes_ = 0;
  Noise common_noise_;
  /// What is learnt from some programs is not held against others, where it may mean something.
  std::map<std::vector<std::size_t>, Noise> noise_;
  std::set<std::vector<std::size_t>> confirmed_;
  std::set<std::size_t> unsteady_;  ///< programs of a suspect whose serial order did not repeat
  std::set<std::tuple<std::size_t, std::size_t, std::string>> serial_errors_;
  std::optional<std::string> serial_failure_;
  std::int64_t dismissed_ = 0;
};

/// The schedule that makes the same moves again.
Schedule schedule_of(const Play& play);

}  // namespace pgconc::explore
