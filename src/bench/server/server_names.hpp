#pragma once

#include "pgconc/site/server_under_test.hpp"

namespace pgconc::bench {

/// Names the servers that one target's load reaches. The first has the target's own name.
class ServerNames {
 public:
  explicit ServerNames(const site::ServerUnderTest& server);

  /// For `Run::server`.
  std::string name(const std::vector<pq::Server>& servers);

 private:
  struct Known {
    pq::Server server;  ///< as it was last seen
    std::string name;
  };

  std::string name_one(const pq::Server& server);

  std::vector<Known> known_;
};

}  // namespace pgconc::bench
