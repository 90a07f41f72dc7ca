#pragma once

#include "../play/player.hpp"
#include "outcome.hpp"
#include "passes.hpp"

namespace pgconc::explore {

/// What is wrong in a race, apart from the scripts and the inputs that show it.
struct Cause {
  /// The most harmful first.
  enum class Kind : std::uint8_t {
    lost_update,
    extra_rows,
    missing_rows,
    granted_twice,
    wrong_rows,
    failed_check,
    deadlock,
    error,
    stale_read,
  };

  bool is_wrong_data() const { return kind < Kind::deadlock; }
  /// As the results file has it.
  std::string harm() const;

  Kind kind = Kind::wrong_rows;
  Tables tables;       ///< where the harm shows
  std::string detail;  ///< a column, a SQLSTATE or a check; it may be empty
  std::string key;     ///< the same wherever this cause shows
  Tables misread;      ///< of wrong rows that are no lost update
};

/// Something that a schedule shows, and no serial order does.
struct Race {
  enum class Kind : std::uint8_t { anomaly, error, deadlock };

  /// How the play differs from one serial order.
  struct Departure {
    Order order;
    std::shared_ptr<const Play> reference;
    OutcomeDifference difference;
  };

  /// The part of the search that showed it.
  struct Origin {
    Members group;
    Pass::Way way;
    std::size_t trial;
  };

  bool has_cause(const std::string& key) const {
    return any_of(causes, [&](const Cause& cause) { return cause.key == key; });
  }

  Kind kind = Kind::anomaly;
  Trial trial;
  Play play;
  std::vector<Departure> departures;  ///< of an anomaly; none if only a check shows it
  std::size_t step = 0;               ///< of an error
  std::vector<Cause> causes;          ///< at least one; lost updates come first
  std::optional<Origin> origin;
  /// Of the steps that are not compared, the first that would have read something else if each
  /// transaction had run when it ended.
  std::optional<std::size_t> misread;
};

inline bool is_anomaly(const Race& race) {
  return race.kind == Race::Kind::anomaly;
}

}  // namespace pgconc::explore
