#pragma once

#include "pgconc/base/embedded.hpp"
#include "settings.hpp"

namespace pgconc::cli {

/// Folds in `--config` and `--study`. The command line overrides the file, and the file the study.
/// Throws `UsageError`, with the file and line.
Request with_config_files(Request request);

/// A config file with the request's settings and variants. Paths stay as they were given.
std::string config_text(const Request& request);

/// A study is a built-in config file whose first line is a comment that describes it.
struct Study {
  std::string name;
  std::string description;
  std::string_view text;
};
std::vector<Study> studies();

/// Everything in studies/.
const EmbeddedFiles& study_files();

}  // namespace pgconc::cli
