#pragma once

#include "cursor.hpp"

namespace pgconc::script {

/// The most arguments of any function, as in pgbench.
inline constexpr std::size_t most_arguments = 16;

/// Reads an expression that fills the rest of a meta-command.
Expression read_expression(ScriptCursor& cursor);

}  // namespace pgconc::script
