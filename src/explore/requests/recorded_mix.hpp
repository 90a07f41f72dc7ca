#pragma once

#include <variant>

#include "../play/player.hpp"
#include "encounter.hpp"

namespace pgconc::explore {

/// Requests of a recording, with rows from which each does what it did then.
struct Staging {
  Encounter encounter;
  RowHistory::State rows;
  std::string start;  ///< as in `Play`
};

using StagingOrRefusal = std::variant<std::shared_ptr<const Staging>, std::string>;

/// A recording as a mix. An operation is the requests of one route that changed the same tables in
/// the same ways. A trial only names a place in a list of encounters; the first player to need it
/// finds an encounter that can be played, and its rows.
class RecordedMix : public Mix, public TrialSource {
 public:
  using Rehearse = std::function<StagingOrRefusal(const Encounter&)>;

  /// Throws `UsageError`.
  RecordedMix(Catalog of, std::string recording);

  /// Once the noise is known, and before any pair is played.
  void find_encounters(const Noise& learnt);

  bool may_conflict(std::size_t one, std::size_t other) const override;
  Tables hot_tables(std::size_t one, std::size_t other) const override;
  std::vector<Trial> trials(const Members& members, std::size_t count) const override;
  /// Throws `NoStart`, or `Unplayable` if no request of a kind can be played alone. Any thread may
  /// call it.
  std::shared_ptr<const Staging> staging_of(const Trial& trial, const Rehearse& rehearse);

  /// The latest play of a serial order, while there is room. Any thread may call these two.
  void keep(const std::shared_ptr<const Staging>& staging, const Order& order, Play play);
  std::shared_ptr<const Play> recall(const std::shared_ptr<const Staging>& staging,
                                     const Order& order);

  /// Notes a table that changed in a play of that kind alone. Any thread may call it.
  void note_write(std::size_t kind, const std::string& table);

  /// The kinds of which no two requests were found to work from the same rows.
  std::vector<std::pair<std::size_t, std::size_t>> pairs_with_no_start() const;
  /// Keeps how a request that met a conflict ended. Any thread may call these two.
  void note_loser(const Trial& trial, const Ending& ending);
  std::optional<Ending> loser_of(const Trial& trial) const;

  const std::string folder;
  StatementBook book{catalog};
  RowHistory history{catalog};
  /// Stands for its answer among the steps of a request.
  const KnownStatement answer{{"", {}, "(its answer)", false, sql::classify("SELECT")}, catalog};
  app::Surroundings surroundings;
  std::int64_t requests = 0;
  bool has_writer = false;
  /// While it is set, an encounter is passed over if one that has been staged stands for it.
  bool wants_news = true;
  std::map<std::string, int> best_statuses;  ///< the lowest of each route that is meant to write
  /// Those that changed beside a request which does not write them, and in the recording after an
  /// answer. Whose work that is depends on timing. `find_encounters` fills it in.
  Tables job_tables;
  Noise noise;  ///< that `find_encounters` got

 private:
  struct Kind : OperationFacts {
    std::deque<Replay> replays;
    std::set<const RequestStatement*> forms;
  };
  /// The encounters of two kinds, or the double submits of one.
  struct Cast {
    std::vector<Encounter> encounters;
    std::set<const Encounter*> tried;
    std::size_t failures = 0;
    std::string refusal;                                             ///< the first
    std::map<std::size_t, std::shared_ptr<const Staging>> stagings;  ///< by their places
  };
  /// The two kinds, and whether it is a double submit.
  using CastKey = std::tuple<std::size_t, std::size_t, bool>;

  void add(app::RecordedRequest&& recorded);
  void mark_limits();
  std::vector<const Replay*> some_of(std::size_t kind) const;
  const std::vector<Encounter>& encounters_of(std::size_t one, std::size_t other,
                                              bool is_double) const;

  std::deque<Kind> kinds_;
  std::map<std::string, std::size_t> by_signature_;
  std::map<std::string, std::size_t> routes_;  ///< their positions
  std::map<std::string, std::size_t> courses_;
  std::map<CastKey, Cast> casts_;  ///< `mutex_` guards all but their encounters
  Footprint late_work_;
  mutable Mutex mutex_;
  Tables stray_tables_ GUARDED_BY(mutex_);
  std::vector<const Encounter*> staged_ GUARDED_BY(mutex_);
  std::map<std::pair<std::shared_ptr<const Staging>, Order>, std::shared_ptr<const Play>>
      serial_orders_ GUARDED_BY(mutex_);
  std::size_t kept_bytes_ GUARDED_BY(mutex_) = 0;
  std::map<std::tuple<Members, Focus, std::vector<Picks>>, Ending> losers_ GUARDED_BY(mutex_);
};

}  // namespace pgconc::explore
