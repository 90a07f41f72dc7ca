#pragma once

#include <memory>

#include "pgconc/results/scene.hpp"
#include "prepared_query.hpp"

namespace pgconc::observe {

/// Looks at every client backend, about once a second. Its calls throw as `db::Session::query`
/// does.
class Scenes {
 public:
  explicit Scenes(db::Session& session);

  /// Null if it is too soon for another.
  std::shared_ptr<const results::Scene> look();

 private:
  /// The waits of each statement, by its shape.
  using StatementWaits = std::map<std::string, results::Waits>;

  void add_second(const db::Records& activity, std::size_t times);

  PreparedQuery activity_;
  PreparedQuery queues_;
  std::optional<TimePoint> last_second_;
  results::Scene scene_;
  std::deque<StatementWaits> statements_;  ///< one for each of the scene's seconds
};

}  // namespace pgconc::observe
