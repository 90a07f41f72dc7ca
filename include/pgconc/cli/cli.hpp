#pragma once

#include "pgconc/base/text.hpp"

namespace pgconc::cli {

/// Carries out a command line, without the program's name, and returns the exit status. It is
/// the one place where errors are printed. Call it once, from the main thread.
int run(const Strings& arguments);

}  // namespace pgconc::cli
