#pragma once

#include "draft.hpp"

namespace pgconc::import {

struct ScriptText {
  std::string text;
  std::size_t statements = 0;
};

/// Nothing if a variable stands where the server needs a constant.
std::optional<ScriptText> script_text(const Draft& draft, const std::vector<File>& samples);

/// The CSV files: none if no variable is sampled, and two if wide values would make one too large.
std::vector<File> sample_files(const Draft& draft);

/// The text of pgconc.toml.
std::string config_text(const Benchmark& benchmark, const std::string& name, const LoggedMix& mix);

}  // namespace pgconc::import
