#pragma once

#include "pgconc/report/report.hpp"

/// Each draws a document, and knows nothing of results. Those without pictures leave out charts.
namespace pgconc::report {

std::string draw_terminal(const Document& document, const Terminal& terminal);
/// Each row on one line. To fit the width it gives up what matters least first, and at last splits
/// the table, repeating its labels. A number is never cut.
std::string draw_terminal_table(const Table& table, const Terminal& terminal);
/// `text` in the tone's colour, or in bold, if the terminal takes colour.
std::string painted(std::string_view text, Tone tone, const Terminal& terminal);
std::string emboldened(std::string_view text, const Terminal& terminal);

std::string draw_markdown(const Document& document);
std::string draw_csv(const Table& table);
std::string draw_html(const Document& document);
std::string draw_ods(const Document& document);
std::string draw_xlsx(const Document& document);

/// This one is no document: the counter-examples of an exploration, as input for PostgreSQL's
/// isolationtester. Throws `UsageError` if there are several tasks, since a spec has one set-up.
std::string write_spec(const results::Results& results);

}  // namespace pgconc::report
