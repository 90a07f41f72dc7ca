#pragma once

#include "draft.hpp"

namespace pgconc::import {

/// The SQL that stands for an input: its variable with any cast that it needs, or its constant.
/// It moves `input` past those of that part, of which a list may have several.
std::string input_text(const Draft& draft, std::size_t& input);

/// The SQL with the text of each input that it mentions.
std::string with_inputs(const Draft& draft, const std::string& sql);

/// Whether all that it mentions has a value before the script's first statement.
bool is_known_at_start(const Draft& draft, const std::string& sql);

/// Whether some transaction had a list of several values there.
bool is_list(const Draft& draft, std::size_t input);

}  // namespace pgconc::import
