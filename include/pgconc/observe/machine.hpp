#pragma once

#include <cstdint>

namespace pgconc::observe {

/// The time that this machine's cores have spent since it started, in hundredths of a second.
struct Ticks {
  std::int64_t all = 0;
  std::int64_t idle = 0;
  std::int64_t busy = 0;  ///< without interrupts, which may serve any process
};

/// Zero where the system does not tell.
Ticks machine_ticks();

}  // namespace pgconc::observe
