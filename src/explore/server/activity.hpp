#pragma once

#include "../play/play.hpp"
#include "program.hpp"

namespace pgconc::explore {

/// What one program has done in all of its plays. Where it did nothing, nothing could go wrong.
class Activity {
 public:
  void note(const Play& play, std::size_t connection);

  bool was_played() const { return was_played_; }
  bool has_committed() const { return has_committed_; }
  /// The first step at which it failed.
  const std::optional<Step>& failure() const { return failure_; }
  /// Of a program that has committed: which of its work met no rows. Empty if all of it did.
  std::string idle_work(const Program& program) const;

 private:
  /// Whether each statement has found a row, by its place.
  using Finds = std::map<std::string, bool>;

  bool was_played_ = false;
  bool has_committed_ = false;
  bool has_written_ = false;
  std::optional<Step> failure_;
  Finds updates_;
  Finds statements_;  ///< all that use tables
};

}  // namespace pgconc::explore
