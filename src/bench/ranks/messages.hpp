#pragma once

#include <variant>

#include "../run/load_share.hpp"

/// What ranks say to each other. Every exchange is between rank 0 and one other:
///
///   RankInfo, once and unasked
///   Visit -> Answer
///   RunOrder -> Answer (connected), Start, the barrier, the run, Answer (measured), Release
///   RollCall -> Answer (running), or none if the rank has finished
///   Dismissal
///
/// A rank with no share gets only the Start. A Release may come in place of the Start, and a rank
/// that answered with trouble ignores it.
///
/// MPI does not encrypt, so no message holds a password.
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
  db::Target::Keywords environment;
};

struct Start {};
/// Connections stay open until this, so that no backend exits while another rank is on the clock.
struct Release {};
struct Dismissal {};
/// Tells a slow rank from one that hangs, in a run by count.
struct RollCall {};

using RankCommand = std::variant<Dismissal, Visit, RunOrder, Start, Release, RollCall>;

struct RankReply {
  enum class Trouble { none, failed, stopped };
  Trouble trouble = Trouble::none;
  std::string problem;
  std::vector<int> backends;
  results::Measurement measurement;
  std::vector<pq::Backend> lost;  ///< for these two, see `engine::RunResult`
  std::vector<pq::Server> servers;
  bool is_running = false;
};

/// For `RankInfo`, `RankCommand` and `RankReply`. Decoding throws `RunError` on damage.
template <typename Message>
std::string encode(Message message);
template <typename Message>
Message decode(std::string bytes);

}  // namespace pgconc::bench::ranks
