#pragma once

#include <cstddef>

namespace pgconc {

inline constexpr std::size_t cache_line = 64;

/// Starts to load the memory. Among hundreds of connections each one's is cold when its answer
/// comes, and these loads then overlap the work on the answer before it.
inline void prefetch(const void* start, std::size_t lines = 1) {
  for (std::size_t line = 0; line < lines; ++line) {
    __builtin_prefetch(static_cast<const char*>(start) + line * cache_line);
  }
  // GCC would otherwise drop each call of a function that does nothing but this.
  asm volatile("");
}

}  // namespace pgconc
