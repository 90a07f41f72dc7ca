#include <fmt/core.h>

#include <cstdlib>

#include "launcher.hpp"
#include "pgconc/bench/bench.hpp"
#include "rank_group.hpp"
#include "shares.hpp"

namespace pgconc::bench {
namespace ranks {
namespace {

/// The first rank of which `holds` is true.
template <typename Predicate>
std::optional<int> find_rank(const RankGroup& group, const Predicate& holds) {
  for (int rank = 0; rank < group.size(); ++rank) {
    if (holds(group.members()[rank])) return rank;
  }
  return std::nullopt;
}

void check_address(const RankGroup& group, const site::ServerOptions& server) {
  if (server.target && !server.target->is_on_this_machine()) return;
  const std::string& host = group.members().front().host;
  const auto far = find_rank(group, [&](const RankInfo& one) { return one.host != host; });
  if (!far) return;
  throw UsageError(fmt::format(
      "{} can be reached only from rank 0's host, {}, and not by {}. Give --dsn an address that "
      "means the same server to every rank",
      server.target ? server.target->name() : "the throwaway cluster", host, group.name_of(*far)));
}

class Ranks final : public LoadProcesses {
 public:
  explicit Ranks(std::unique_ptr<RankTransport> transport) : group_(std::move(transport)) {}
  ~Ranks() override { group_.leave(1); }

  const RankGroup& group() const { return group_; }
  bool leads() const override { return group_.rank() == 0; }
  void follow(const Stop& stop) override { ranks::follow(group_, stop); }
  void leave(int status) override { group_.leave(status); }
  bool has_launcher() const override { return true; }
  std::string ending() const override { return group_.ending(); }
  /// Each rank does so for its share of each run.
  void reserve(const Job& /*job*/) override {}

  std::unique_ptr<OtherShares> divide(RunOrder& order, const Stop& stop) override {
    return run_jointly(group_, order, stop);
  }

  /// Gives each rank its event loops, where the user named no number.
  void take_on(Job& job, const std::vector<site::ServerOptions>& servers) override {
    for (const site::ServerOptions& server : servers) check_address(group_, server);
    std::int64_t cores = group_.members().front().cores;
    std::map<std::string, std::int64_t> ranks_on;
    for (const RankInfo& member : group_.members()) ++ranks_on[member.host];
    for (const RankInfo& member : group_.members()) {
      cores = std::min({cores, member.cores, member.machine_cores / ranks_on[member.host]});
    }
    // As for a lone process, half of the cores.
    const std::int64_t loops = std::max<std::int64_t>(cores / 2, 1) * group_.size();
    for (plan::PlannedCell& cell : job.plan.cells) {
      plan::Load& load = cell.load;
      if (load.scheduler == plan::SchedulerKind::event_loop &&
          !cell.conditions.integer("threads")) {
        load.threads = std::min({loops, load.clients, load.connections});
      }
    }
  }

  Strings warnings(const Job& job) const override {
    Strings warnings;
    const auto leaves_some_idle = [&](const plan::PlannedCell& cell) {
      return cell.skip_reason.empty() &&
             static_cast<int>(ranks::divide(cell.load, group_.size()).size()) < group_.size();
    };
    if (any_of(job.plan.cells, leaves_some_idle)) {
      warnings.push_back(
          fmt::format("If a cell has fewer than {} threads, clients or connections, some ranks sit "
                      "it out and send no load.",
                      group_.size()));
    }
    // Ranks that have a machine's cores between them are bound well enough.
    std::map<std::string, std::int64_t> cores_on;
    for (const RankInfo& member : group_.members()) cores_on[member.host] += member.cores;
    const auto is_pinned = [&](const RankInfo& one) {
      return cores_on[one.host] < one.machine_cores;
    };
    if (const std::optional<int> rank = find_rank(group_, is_pinned)) {
      const RankInfo& member = group_.members()[*rank];
      warnings.push_back(fmt::format(
          "Rank {} may use only {} of the {} cores of {}. If the launcher pins ranks, give it "
          "--bind-to none.",
          *rank, member.cores, member.machine_cores, member.host));
    }
    return warnings;
  }

  void check_reach(const db::Target& target, const Stop& stop) override {
    const Visit visit{db::without_secrets(target.keywords()), db::public_environment()};
    // One at a time, which takes one of the server's slots however many ranks there are.
    for (int rank = 1; rank < group_.size(); ++rank) {
      group_.tell(rank, visit, stop);
      group_.expect_connected(rank, group_.hear(rank, Clock::now() + answer_patience, stop), stop);
    }
  }

 private:
  RankGroup group_;
};

}  // namespace
}  // namespace ranks

std::unique_ptr<LoadProcesses> join_processes(const ranks::Complaint& print_error) {
  const std::optional<ranks::Launcher> launcher = ranks::detect_launcher(getenv);
  if (!launcher) return std::make_unique<LoadProcesses>();
  auto joined = std::make_unique<ranks::Ranks>(ranks::load_transport(*launcher, print_error));
  const ranks::RankGroup& group = joined->group();
  if (group.size() == 1) {
    joined->leave(0);
    return std::make_unique<LoadProcesses>();
  }
  const std::string& version = group.members().front().version;
  const auto differs = [&](const ranks::RankInfo& one) { return one.version != version; };
  if (const auto odd = joined->leads() ? ranks::find_rank(group, differs) : std::nullopt) {
    throw RunError(fmt::format("{} runs pgconc {}, and rank 0 runs {}", group.name_of(*odd),
                               group.members()[*odd].version, version));
  }
  return joined;
}

}  // namespace pgconc::bench
