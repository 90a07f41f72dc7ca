#pragma once

#include <memory>

#include "launcher.hpp"
#include "transport.hpp"

namespace pgconc::bench::ranks {

using Complaint = std::function<void(const std::string&)>;

/// Loads the MPI module and starts MPI. Throws `RunError` if there is no module, or if its MPI
/// does not see the processes that `launcher` started. If MPI hangs, `complain` is called on
/// another thread, and the process exits.
std::unique_ptr<RankTransport> load_transport(const Launcher& launcher, const Complaint& complain);

}  // namespace pgconc::bench::ranks
