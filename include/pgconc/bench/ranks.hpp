#pragma once

#include <memory>

#include "pgconc/bench/bench.hpp"

namespace pgconc::bench {

namespace ranks {
class RankGroup;
}

/// The processes that an MPI launcher started together. Rank 0 does all that a lone pgconc does,
/// and the others only add load on its orders. Use it on the main thread.
class Ranks {
 public:
  /// Null if no launcher started several, and MPI is then never loaded. Call it before any thread
  /// is started. Throws `RunError` under a launcher that this build cannot work with. If MPI hangs
  /// as it starts, `print_error` is called on another thread, and the process exits.
  static std::unique_ptr<Ranks> join(const std::function<void(const std::string&)>& print_error);

  explicit Ranks(std::unique_ptr<ranks::RankGroup> group);
  ~Ranks();

  bool leads() const;

  /// For the others: carries out orders until rank 0 leaves. Throws only if MPI fails.
  void follow(const Stop& stop);

  /// For rank 0, before the first results: gives each rank its event loops where the user named no
  /// number, and has `job` run on all ranks. Throws `UsageError` if ranks on other hosts would
  /// reach another server, or none.
  void take_on(Job& job, const std::vector<ServerOptions>& servers);

  /// What would make a reader distrust the load of `job`.
  Strings warnings(const Job& job) const;

  /// Has every other rank connect once. Throws `RunError`, which names the rank.
  void check_reach(const db::Target& target, const Stop& stop);

  /// Empty until a rank could not connect, was stopped or is lost; then it says so.
  const std::string& ending() const;

  /// Ends the job on all ranks. If one is lost, the process exits here with `status`.
  void leave(int status);

  ranks::RankGroup& group() { return *group_; }

 private:
  std::unique_ptr<ranks::RankGroup> group_;
};

}  // namespace pgconc::bench
