#pragma once

#include "draft.hpp"

namespace pgconc::import {

struct ScriptText {
  std::string text;
  std::size_t statements = 0;
};

/// `has_samples` if there is a CSV file of the script's name. Nothing if a variable stands where
/// the server needs a constant.
std::optional<ScriptText> script_text(const Draft& draft, bool has_samples);

/// Empty if no variable is sampled.
std::string samples_text(const Draft& draft);

/// The text of pgconc.toml.
std::string config_text(const Benchmark& benchmark, const std::string& name, const Mix& mix);

}  // namespace pgconc::import
