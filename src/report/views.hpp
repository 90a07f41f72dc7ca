#pragma once

#include <iterator>

#include "matrix.hpp"
#include "pgconc/report/document.hpp"

/// What a report says, and in which order, for each kind of reader.
namespace pgconc::report {

/// For the terminal and Markdown: tables, then notes.
Document text_view(const Matrix& matrix);

template <typename Item>
void append(Section& section, std::vector<Item> blocks) {
  std::move(blocks.begin(), blocks.end(), std::back_inserter(section.blocks));
}

}  // namespace pgconc::report
