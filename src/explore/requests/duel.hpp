#pragma once

#include "../play/participant.hpp"
#include "pgconc/app/tap.hpp"
#include "recorded_mix.hpp"

namespace pgconc::explore {

/// One play of recorded requests. Each goes to an instance of the application of its own, so the
/// proxy that a statement comes through tells whose it is. A move lets one statement through.
class Duel {
 public:
  /// All must outlive it. `tap` holds statements back until it is destroyed.
  Duel(RecordedMix& mix, app::Tap& tap, db::Session& observer, Play& play, const Stop& stop);
  ~Duel();

  /// Adds the next connection's request.
  void add(const Replay& request, const Address& instance);
  /// Fills in the play, but for its changes and how each ended. Returns the connection of each
  /// backend that took part. Throws `RunError` or `Interrupted`.
  std::map<int, std::size_t> run(const Schedule& schedule);

 private:
  class Contender;
  friend class Contender;

  void settle();
  void sort_out(const std::shared_ptr<app::ProxiedStatement>& execution);
  bool has_background_work(int pid) const { return background_.count(pid) > 0; }
  void ask_who_blocks(const std::vector<app::Tap::Backend>& backends);
  void fill_in_replies();

  RecordedMix& mix_;
  app::Tap& tap_;
  db::Session& observer_;
  Play& play_;
  const Stop& stop_;
  std::vector<std::unique_ptr<Contender>> contenders_;
  std::map<std::size_t, std::shared_ptr<app::ProxiedStatement>> sent_;  ///< by their steps
  std::set<int> background_;                                            ///< the backends of pollers
  /// Each backend that is blocked, with the instance that it waits for.
  std::map<int, std::size_t> blocked_;
};

}  // namespace pgconc::explore
