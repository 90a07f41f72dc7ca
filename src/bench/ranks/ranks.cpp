#include "pgconc/bench/ranks.hpp"

#include <fmt/core.h>

#include "joint_run.hpp"
#include "loader.hpp"
#include "shares.hpp"
#include "worker_rank.hpp"

namespace pgconc::bench {
namespace {

using ranks::RankInfo;

/// The first rank of which `holds` is true.
template <typename Predicate>
std::optional<int> find_rank(const ranks::RankGroup& group, const Predicate& holds) {
  for (int rank = 0; rank < group.size(); ++rank) {
    if (holds(group.members()[rank])) return rank;
  }
  return std::nullopt;
}

void check_address(const ranks::RankGroup& group, const site::ServerOptions& server) {
  if (server.target && !server.target->is_on_this_machine()) return;
  const std::string& host = group.members().front().host;
  const auto far = find_rank(group, [&](const RankInfo& one) { return one.host != host; });
  if (!far) return;
  throw UsageError(fmt::format(
      "{} can be reached only from rank 0's host, {}, and not by {}. Give --dsn an address that "
      "means the same server to every rank",
      server.target ? server.target->name() : "the throwaway cluster", host, group.name_of(*far)));
}

}  // namespace

std::unique_ptr<Ranks> Ranks::join(const ranks::Complaint& print_error) {
  const std::optional<ranks::Launcher> launcher = ranks::detect_launcher(getenv);
  if (!launcher) return nullptr;
  auto joined = std::make_unique<Ranks>(
      std::make_unique<ranks::RankGroup>(ranks::load_transport(*launcher, print_error)));
  const ranks::RankGroup& group = *joined->group_;
  if (group.size() == 1) {
    joined->leave(0);
    return nullptr;
  }
  if (!joined->leads()) return joined;
  const std::string& version = group.members().front().version;
  if (const auto odd =
          find_rank(group, [&](const RankInfo& one) { return one.version != version; })) {
    throw RunError(fmt::format("{} runs pgconc {}, and rank 0 runs {}", group.name_of(*odd),
                               group.members()[*odd].version, version));
  }
  return joined;
}

Ranks::Ranks(std::unique_ptr<ranks::RankGroup> group) : group_(std::move(group)) {}

Ranks::~Ranks() {
  leave(1);
}

bool Ranks::leads() const {
  return group_->rank() == 0;
}

void Ranks::follow(const Stop& stop) {
  ranks::follow(*group_, stop);
}

void Ranks::take_on(Job& job, const std::vector<site::ServerOptions>& servers) {
  for (const site::ServerOptions& server : servers) check_address(*group_, server);
  std::int64_t cores = group_->members().front().cores;
  std::map<std::string, std::int64_t> ranks_on;
  for (const RankInfo& member : group_->members()) ++ranks_on[member.host];
  for (const RankInfo& member : group_->members()) {
    cores = std::min({cores, member.cores, member.machine_cores / ranks_on[member.host]});
  }
  // As for a lone process, half of the cores.
  const std::int64_t loops = std::max<std::int64_t>(cores / 2, 1) * group_->size();
  for (plan::PlannedCell& cell : job.plan.cells) {
    plan::Load& load = cell.load;
    if (load.scheduler == plan::SchedulerKind::event_loop && !cell.conditions.integer("threads")) {
      load.threads = std::min({loops, load.clients, load.connections});
    }
  }
}

Strings Ranks::warnings(const Job& job) const {
  Strings warnings;
  const auto leaves_some_idle = [&](const plan::PlannedCell& cell) {
    return cell.skip_reason.empty() &&
           static_cast<int>(ranks::divide(cell.load, group_->size()).size()) < group_->size();
  };
  if (any_of(job.plan.cells, leaves_some_idle)) {
    warnings.push_back(
        fmt::format("If a cell has fewer than {} threads, clients or connections, some ranks sit "
                    "it out and send no load.",
                    group_->size()));
  }
  // Ranks that have a machine's cores between them are bound well enough.
  std::map<std::string, std::int64_t> cores_on;
  for (const RankInfo& member : group_->members()) cores_on[member.host] += member.cores;
  const auto is_pinned = [&](const RankInfo& one) {
    return cores_on[one.host] < one.machine_cores;
  };
  if (const std::optional<int> rank = find_rank(*group_, is_pinned)) {
    const RankInfo& member = group_->members()[*rank];
    warnings.push_back(fmt::format(
        "Rank {} may use only {} of the {} cores of {}. If the launcher pins ranks, give it "
        "--bind-to none.",
        *rank, member.cores, member.machine_cores, member.host));
  }
  return warnings;
}

void Ranks::check_reach(const db::Target& target, const Stop& stop) {
  const ranks::Visit visit{db::without_secrets(target.keywords()), db::public_environment()};
  // One at a time, which takes one of the server's slots however many ranks there are.
  for (int rank = 1; rank < group_->size(); ++rank) {
    group_->tell(rank, visit, stop);
    const ranks::RankReply answer = group_->hear(rank, Clock::now() + ranks::answer_patience, stop);
    ranks::expect_connected(*group_, rank, answer, stop);
  }
}

std::unique_ptr<OtherShares> Ranks::divide(RunOrder& order, const Stop& stop) {
  return std::make_unique<ranks::JointRun>(*group_, order, stop);
}

std::string Ranks::ending() const {
  return group_->ending();
}

void Ranks::leave(int status) {
  group_->leave(status);
}

}  // namespace pgconc::bench
