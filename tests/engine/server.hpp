#pragma once

#include "pgconc/lab/cluster.hpp"

namespace pgconc::engine {

/// One for all of the engine's tests.
inline const db::Target& server() {
  static const Stop never;
  static const lab::Cluster cluster({}, never);
  return cluster.target();
}

}  // namespace pgconc::engine
