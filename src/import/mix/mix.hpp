#pragma once

#include "omissions.hpp"
#include "opening.hpp"
#include "shapes.hpp"

namespace pgconc::import {

/// All that is known of the logs once they are read.
struct LoggedMix : history::Overview {
  history::LogSigns log;
  double share = 1;  ///< of the application's transactions that were logged
  Shapes shapes;
  Opening opening;
  Omissions left_out;
  Strings unseen;  ///< why transactions may be missing uncounted, as `OmittedOperation::reason`
  Strings warnings;
};

/// `read` writes the events. Throws `UsageError` if the mix is of no use.
LoggedMix make_mix(const LogOptions& options,
                   const std::function<history::LogSigns(const history::EventSink&)>& read);

/// Adds warnings to the mix. Throws `UsageError` if it is of no use.
void diagnose(const LogOptions& options, LoggedMix& mix);

/// Throws `UsageError`, for a log all of whose transactions are left out.
[[noreturn]] void refuse_all(const Omissions& left_out);

}  // namespace pgconc::import
