#pragma once

#include <memory>

#include "pgconc/bench/bench.hpp"

namespace pgconc::bench {

namespace ranks {
class RankGroup;
}

/// The processes that an MPI launcher started together. Rank 0 does all that a lone pgconc does,
/// and the others only add load on its orders. Use it on the main thread.
class Ranks final : public LoadProcesses {
 public:
  /// Null if no launcher started several, and MPI is then never loaded. Call it before any thread
  /// is started. Throws `RunError` under a launcher that this build cannot work with. If MPI hangs
  /// as it starts, `print_error` is called on another thread, and the process exits.
  static std::unique_ptr<Ranks> join(const std::function<void(const std::string&)>& print_error);

  explicit Ranks(std::unique_ptr<ranks::RankGroup> group);
  ~Ranks() override;

  bool leads() const;

  /// For the others: carries out orders until rank 0 leaves. Throws only if MPI fails.
  void follow(const Stop& stop);

  /// Gives each rank its event loops, where the user named no number.
  void take_on(Job& job, const std::vector<site::ServerOptions>& servers) override;
  Strings warnings(const Job& job) const override;
  bool has_launcher() const override { return true; }
  void check_reach(const db::Target& target, const Stop& stop) override;
  /// Each rank does so for its share of each run.
  void reserve(const Job& /*job*/) override {}
  std::unique_ptr<OtherShares> divide(RunOrder& order, const Stop& stop) override;
  std::string ending() const override;

  /// Ends the job on all ranks. If one is lost, the process exits here with `status`.
  void leave(int status);

 private:
  std::unique_ptr<ranks::RankGroup> group_;
};

}  // namespace pgconc::bench
