#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace pgconc::bench::ranks {

/// What started this process as one of several, as its environment tells. MPI cannot be asked:
/// starting it takes up to 0.4 s, and under another implementation's launcher it sees one process.
struct Launcher {
  std::string name;
  std::int64_t rank = 0;
  std::optional<std::int64_t> size;  ///< PMIx alone does not say
};

/// Nothing for a process that runs alone, even if a launcher started it. `variable` is `getenv`.
std::optional<Launcher> detect_launcher(const std::function<const char*(const char*)>& variable);

}  // namespace pgconc::bench::ranks
