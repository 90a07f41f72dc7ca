#pragma once

#include <variant>

#include "pgconc/engine/engine.hpp"
#include "pgconc/workloads/task.hpp"

/// What ranks say to each other. Every exchange is between rank 0 and one other:
///
///   Member   once, unasked
///   Visit -> Answer
///   Order -> Answer (connected), Start, the barrier, the run, Answer (measured), Release
///   Dismissal
///
/// A rank with no share gets only the Start. A Release may come in place of the Start, and a rank
/// that answered with trouble ignores it.
namespace pgconc::bench::ranks {

struct RankInfo {
  std::string version;
  std::string host;
  std::int64_t cores = 0;  ///< that it may use
  std::int64_t machine_cores = 0;
};

/// Asks for proof that the server can be reached.
struct Visit {
  db::Target::Keywords keywords;
  /// libpq's variables at rank 0, which hold from now on. Not every launcher passes them on.
  results::Settings environment;
};

/// All that a share of a run needs, since another machine has neither the files nor the plan.
struct Order {
  workloads::TaskSource task;
  workloads::Variables variables;
  plan::Load load;
  engine::Endpoint endpoint;  ///< of the server itself: each rank has a relay of its own
  Duration round_trip{};
  std::uint64_t seed = 0;         ///< of the workload; the same for all, as client ids differ
  std::uint64_t engine_seed = 0;  ///< of arrivals and backoff; the same for all
  bool per_statement = false;
  Duration grace{};
};

struct Start {};
/// Connections stay open until this, so that no backend exits while another rank is on the clock.
struct Release {};
struct Dismissal {};

using Command = std::variant<Dismissal, Visit, Order, Start, Release>;

struct Answer {
  enum class Trouble { none, failed, stopped };
  Trouble trouble = Trouble::none;
  std::string problem;
  std::vector<int> backends;
  results::Measurement measurement;
  std::vector<pq::Backend> lost;  ///< for these two, see `engine::RunResult`
  std::vector<pq::Server> servers;
};

/// For `RankInfo`, `Command` and `Answer`. Decoding throws `RunError` on damage.
template <typename Message>
std::string encode(Message message);
template <typename Message>
Message decode(std::string bytes);

}  // namespace pgconc::bench::ranks
