#pragma once

#include "pgconc/bench/server_under_test.hpp"

namespace pgconc::bench {

/// Names the servers that one target's load reaches. The first has the target's own name.
class ServerNames {
 public:
  explicit ServerNames(const Site& site);

  /// For `Run::server`.
  std::string name(const std::vector<link::Server>& servers);

 private:
  struct Known {
    link::Server server;  ///< as it was last seen
    std::string name;
  };

  std::string name_one(const link::Server& server);

  std::vector<Known> known_;
};

}  // namespace pgconc::bench
