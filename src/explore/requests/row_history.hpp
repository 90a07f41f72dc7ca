#pragma once

#include <deque>

#include "../tables/change_log.hpp"
#include "pgconc/app/recording.hpp"
#include "pgconc/base/guarded.hpp"

namespace pgconc::explore {

/// Every version of each row that a recording changed. Requests are known by their numbers.
class RowHistory {
 public:
  /// Its text; nothing where the row does not exist.
  using Version = std::optional<std::string>;
  /// A version of each row.
  using State = std::vector<const Version*>;

  struct Change {
    std::size_t row = 0;
    std::int64_t table = 0;
    std::optional<Values> before;
    std::optional<Values> after;
    bool reaches_limit = false;  ///< see `RowHistory::reaches_limit`
  };

  /// `catalog` must outlive it. Clocks in the rows are moved on by the age of the recording, so
  /// that its sessions and tokens have not expired.
  explicit RowHistory(const Catalog& catalog) : catalog_(catalog) {}

  /// Adds the next request, and returns what it changed. Throws `UsageError` for an unknown table.
  std::vector<Change> add(const app::RecordedRequest& request);

  State first() const { return before(0, false); }
  State before(std::size_t request, bool with_earlier_changes = true) const;
  /// The rows before `earlier`, with those that others have added up to `later` and that it
  /// `takes`.
  State joined(std::size_t earlier, std::size_t later,
               const std::function<bool(std::int64_t table, const Values&)>& takes) const;
  /// The rows before `later`, without what is left of the work of `earlier`. The rows of `tables`
  /// are all as before that.
  State undone(std::size_t earlier, std::size_t later, const std::set<std::string>& tables) const;

  /// The row as `later` found it, but with room for the greater of the two changes of each number.
  /// So either fits alone, and both fit only if more did. Any thread may call it.
  const Version* with_room_for_one(const Change& earlier, const Change& later);

  /// Whether a number that it changes ends at 0, or at one of the row that nothing ever changes, as
  /// what is sold does at the stock. Call it once all requests are added.
  bool reaches_limit(const Change& change) const;

  /// Takes a database from one state to another. False, with nothing changed, if the server refuses
  /// those rows.
  bool move(const State& from, const State& to, db::Session& session, ChangeLog& log) const;

 private:
  struct Row {
    std::int64_t table = 0;
    /// By their times: 0 at first, 2n + 1 just before request n, and 2n + 2 by that request.
    std::map<std::size_t, Version> versions;

    const std::pair<const std::size_t, Version>& at(std::size_t time) const {
      return *std::prev(versions.upper_bound(time));
    }
  };

  std::vector<Change> add(const std::vector<app::RowChanges>& changes, std::size_t time,
                          std::int64_t clock);
  std::string with_clocks_moved(std::string row, std::optional<std::int64_t> written_at);

  const Catalog& catalog_;
  std::deque<Row> rows_;
  std::map<std::pair<std::int64_t, Values>, std::size_t> by_key_;
  std::map<std::string, std::string> clocks_;  ///< what each that was seen is moved to
  std::set<std::pair<std::int64_t, std::size_t>> updated_columns_;
  Mutex mutex_;
  std::set<Version> invented_ GUARDED_BY(mutex_);
  std::size_t requests_ = 0;
  std::int64_t age_ = 0;  ///< in seconds
};

}  // namespace pgconc::explore
