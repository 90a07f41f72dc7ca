#pragma once

#include "pgconc/report/report.hpp"

namespace pgconc::report {

/// `text` in the tone's colour, or in bold, if the terminal takes colour.
std::string painted(std::string_view text, Tone tone, const Terminal& terminal);
std::string emboldened(std::string_view text, const Terminal& terminal);

/// Each row on one line. To fit the width it gives up what matters least first, and at last splits
/// the table, repeating its labels. A number is never cut.
std::string draw_terminal_table(const Table& table, const Terminal& terminal);

}  // namespace pgconc::report
