#pragma once

#include "pgconc/base/embedded.hpp"
#include "request.hpp"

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
std::optional<Study> find_study(const std::string& name);
/// `names`, and then those of the studies.
Strings with_studies(Strings names);

/// Everything in studies/.
const EmbeddedFiles& study_files();

/// toml++ limits the nesting of arrays and inline tables, but follows a dotted key to any depth, by
/// recursion. Throws `UsageError` for a key with more parts than any config file needs.
void refuse_deep_keys(std::string_view toml, const std::string& file_name);

}  // namespace pgconc::cli
