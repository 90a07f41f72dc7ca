#pragma once

#include "../play/operation.hpp"

namespace pgconc::explore {

/// What one operation has done in its serial orders. Where it did nothing, nothing could go wrong.
class Activity {
 public:
  void note(const Play& play, std::size_t connection);
  void add(const Activity& other);

  bool has_committed() const { return has_committed_; }
  /// The first step at which it failed.
  const std::optional<Step>& failure() const { return failure_; }
  /// Of one that has committed: which of its work met no rows. Empty if all of it did.
  std::string idle_work(const OperationFacts& operation) const;

 private:
  /// Of a statement that uses tables.
  struct Rows {
    const KnownStatement* statement = nullptr;
    bool updates = false;
    bool were_found = false;
  };

  std::string places_with_no_rows(bool only_updates) const;

  bool has_committed_ = false;
  bool has_written_ = false;
  std::optional<Step> failure_;
  std::map<std::size_t, Rows> rows_;  ///< by the statement's number
};

}  // namespace pgconc::explore
