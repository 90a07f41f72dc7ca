#pragma once

#include "pgconc/report/report.hpp"

namespace pgconc::report {

/// `text` in the tone's colour, or in bold, if the terminal takes colour.
std::string painted(std::string_view text, Tone tone, const Terminal& terminal);
std::string emboldened(std::string_view text, const Terminal& terminal);

/// The header and rows, each on one line. To fit the width it narrows the gaps, then leaves out
/// optional columns, then the spaces around "±", then cuts long text, and at last splits the table,
/// repeating its labels.
std::string draw_terminal_table(const Table& table, const Terminal& terminal);

}  // namespace pgconc::report
