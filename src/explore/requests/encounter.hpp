#pragma once

#include "../search/outcome.hpp"
#include "replay.hpp"

namespace pgconc::explore {

/// How two recorded requests would meet if they ran together, as far as the recording tells.
struct Encounter {
  /// Changes that are only noise do not count. The two may be one.
  Encounter(const Replay& one, const Replay& other, const Catalog& catalog, const Noise& noise);

  bool may_conflict() const { return !depends && (!certain.empty() || !possible.empty()); }
  /// Whether it has the same routes as `other`, and they meet in every way in which those do.
  /// One more lock could keep it from their race, and an earlier one from a deadlock.
  bool stands_for(const Encounter& other) const;
  const Replay& earlier() const {
    return *(requests[0]->number < requests[1]->number ? requests[0] : requests[1]);
  }
  const Replay& later() const {
    return *(requests[0]->number < requests[1]->number ? requests[1] : requests[0]);
  }

  std::array<const Replay*, 2> requests;
  Tables certain;       ///< where one looks up, or has read, a row that the other writes
  Tables common_locks;  ///< where both lock or write one row
  Tables possible;      ///< where one scans what the other writes
  /// The rows of which both change only numbers, as the stock of an item. The earlier's change
  /// comes first.
  std::vector<std::pair<const RowHistory::Change*, const RowHistory::Change*>> counters;
  std::string meeting_place;  ///< a value by which one finds the other's rows
  bool shares_row = false;    ///< both write it
  bool crosses = false;       ///< they lock two rows in opposite orders
  bool exhausts = false;      ///< the later takes a number of such a row to its limit
  bool depends = false;       ///< the later came with the id of a row that the earlier inserted
  /// Who writes, which table, whether the row exists before and after, and the other's statement
  /// that may see it, with how surely. That is null if both write the row.
  std::set<std::tuple<std::size_t, std::int64_t, bool, bool, const RequestStatement*, bool>> ways;
};

/// Whether one of its statements asks for such a row by a value.
bool looks_up(const Replay& request, std::int64_t table, const Values& row, const Catalog& catalog,
              const Noise& noise);

/// The likeliest to race first, but each way of meeting before any has a second turn.
void rank(std::vector<Encounter>& encounters);

}  // namespace pgconc::explore
