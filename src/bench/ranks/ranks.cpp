#include "pgconc/bench/ranks.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "worker_rank.hpp"
#include "joint_run.hpp"
#include "loader.hpp"
#include "shares.hpp"

namespace pgconc::bench {
namespace {

using ranks::Member;

results::Settings libpq_environment() {
  results::Settings variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::size_t equals = text.find('=');
    if (starts_with(text, "PG") && equals != std::string::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

/// The first rank of which `holds` is true.
template <typename Predicate>
std::optional<int> find_rank(const ranks::Crew& crew, const Predicate& holds) {
  for (int rank = 0; rank < crew.size(); ++rank) {
    if (holds(crew.members()[rank])) return rank;
  }
  return std::nullopt;
}

void check_address(const ranks::Crew& crew, const SiteOptions& site) {
  if (site.target && !site.target->is_on_this_machine()) return;
  const std::string& host = crew.members().front().host;
  const auto far = find_rank(crew, [&](const Member& one) { return one.host != host; });
  if (!far) return;
  throw UsageError(fmt::format(
      "{} can be reached only from rank 0's host, {}, and not by {}. Give --dsn an address that "
      "means the same server to every rank",
      site.target ? site.target->name() : "the throwaway cluster", host, crew.name_of(*far)));
}

}  // namespace

std::unique_ptr<Ranks> Ranks::join(const ranks::Complaint& print_error) {
  const std::optional<ranks::Launcher> launcher = ranks::detect_launcher(getenv);
  if (!launcher) return nullptr;
  auto joined = std::make_unique<Ranks>(
      std::make_unique<ranks::Crew>(ranks::load_transport(*launcher, print_error)));
  const ranks::Crew& crew = joined->crew();
  if (crew.size() == 1) {
    joined->leave(0);
    return nullptr;
  }
  if (!joined->leads()) return joined;
  const std::string& version = crew.members().front().version;
  if (const auto odd = find_rank(crew, [&](const Member& one) { return one.version != version; })) {
    throw RunError(fmt::format("{} runs pgconc {}, and rank 0 runs {}", crew.name_of(*odd),
                               crew.members()[*odd].version, version));
  }
  return joined;
}

Ranks::Ranks(std::unique_ptr<ranks::Crew> crew) : crew_(std::move(crew)) {}

Ranks::~Ranks() {
  leave(1);
}

bool Ranks::leads() const {
  return crew_->rank() == 0;
}

void Ranks::follow(const Stop& stop) {
  ranks::follow(*crew_, stop);
}

void Ranks::take_on(Job& job, const std::vector<SiteOptions>& sites) {
  for (const SiteOptions& site : sites) check_address(*crew_, site);
  job.options.ranks = this;
  std::int64_t cores = crew_->members().front().cores;
  std::map<std::string, std::int64_t> ranks_on;
  for (const Member& member : crew_->members()) ++ranks_on[member.host];
  for (const Member& member : crew_->members()) {
    cores = std::min({cores, member.cores, member.machine_cores / ranks_on[member.host]});
  }
  // As for a lone process, half of the cores.
  const std::int64_t loops = std::max<std::int64_t>(cores / 2, 1) * crew_->size();
  for (plan::Cell& cell : job.plan.cells) {
    plan::Load& load = cell.load;
    if (load.scheduler == plan::Scheduler::event_loop && !cell.conditions.integer("threads")) {
      load.threads = std::min({loops, load.clients, load.connections});
    }
  }
}

Strings Ranks::warnings(const Job& job) const {
  Strings warnings;
  const auto leaves_some_idle = [&](const plan::Cell& cell) {
    return cell.skip_reason.empty() &&
           static_cast<int>(ranks::divide(cell.load, crew_->size()).size()) < crew_->size();
  };
  if (std::any_of(job.plan.cells.begin(), job.plan.cells.end(), leaves_some_idle)) {
    warnings.push_back(fmt::format(
        "Where a cell has fewer than {} threads, clients or connections, some ranks sit it out.",
        crew_->size()));
  }
  // Ranks that have a machine's cores between them are bound well enough.
  std::map<std::string, std::int64_t> cores_on;
  for (const Member& member : crew_->members()) cores_on[member.host] += member.cores;
  const auto is_pinned = [&](const Member& one) { return cores_on[one.host] < one.machine_cores; };
  if (const std::optional<int> rank = find_rank(*crew_, is_pinned)) {
    const Member& member = crew_->members()[*rank];
    warnings.push_back(fmt::format(
        "Rank {} may use only {} of the {} cores of {}. If the launcher pins ranks, give it "
        "--bind-to none.",
        *rank, member.cores, member.machine_cores, member.host));
  }
  return warnings;
}

void Ranks::check_reach(const db::Target& target, const Stop& stop) {
  const ranks::Visit visit{target.keywords(), libpq_environment()};
  // One at a time, which takes one of the server's slots however many ranks there are.
  for (int rank = 1; rank < crew_->size(); ++rank) {
    crew_->tell(rank, visit, stop);
    const ranks::Answer answer = crew_->hear(rank, Clock::now() + ranks::answer_patience, stop);
    ranks::expect_connected(*crew_, rank, answer, stop);
  }
}

const std::string& Ranks::ending() const {
  return crew_->ending();
}

void Ranks::leave(int status) {
  crew_->leave(status);
}

}  // namespace pgconc::bench
