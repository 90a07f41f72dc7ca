#pragma once

#include "../options/settings.hpp"

namespace pgconc::cli {

/// The files that a request's options may name to be read, in its variants too. An option joins by
/// calling its value FILE in the table of options.
Strings input_files(const Request& request);

}  // namespace pgconc::cli
