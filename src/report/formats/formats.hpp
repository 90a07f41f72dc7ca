#pragma once

#include "pgconc/report/report.hpp"

/// Each draws a document, and knows nothing of results. Those without pictures leave out charts.
namespace pgconc::report {

std::string draw_terminal(const Document& document, const Terminal& terminal);
std::string draw_markdown(const Document& document);
std::string draw_csv(const Table& table);
std::string draw_html(const Document& document);
std::string draw_ods(const Document& document);
std::string draw_xlsx(const Document& document);

}  // namespace pgconc::report
