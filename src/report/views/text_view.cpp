#include "../sections/criteria.hpp"
#include "../sections/durability.hpp"
#include "../sections/header.hpp"
#include "../sections/level_ratios.hpp"
#include "../sections/notes/legend.hpp"
#include "../sections/order_entry.hpp"
#include "../sections/ranks.hpp"
#include "../sections/script_tables.hpp"
#include "../sections/timing_tables.hpp"
#include "../sections/waits.hpp"
#include "views.hpp"

namespace pgconc::report {

Document text_view(const Matrix& matrix, bool all_waits) {
  const Footnotes footnotes(matrix);
  Section tables;
  for (const Level& level : matrix.levels) append(tables, level_tables(matrix, level, footnotes));
  append(tables, script_tables(matrix, Detail::brief));
  append(tables, level_ratios(matrix));
  append(tables, durability_tables(matrix));
  if (all_waits) append(tables, lag_tables(matrix));
  if (all_waits || matrix.cells.size() <= few_lines) append(tables, wait_tables(matrix));
  if (matrix.cells.size() <= few_lines) append(tables, rank_tables(matrix));
  Section notes;
  append(notes, footnotes.notes());
  Section ending;
  append(ending, legend(matrix));
  append(ending, conclusions(matrix));
  Document document{
      "", header_lines(matrix), {std::move(tables), std::move(notes), std::move(ending)}};
  add_order_entry(document, matrix, mix_tables(matrix, Detail::brief));
  add_assessment(document, matrix);
  return document;
}

}  // namespace pgconc::report
