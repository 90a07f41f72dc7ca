#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include "transport.hpp"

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

using Complaint = std::function<void(const std::string&)>;

/// Loads the MPI module and starts MPI. Throws `RunError` if there is no module, or if its MPI
/// does not see the processes that `launcher` started. If MPI hangs, `complain` is called on
/// another thread, and the process exits.
std::unique_ptr<RankTransport> load_transport(const Launcher& launcher, const Complaint& complain);

}  // namespace pgconc::bench::ranks
