#pragma once

#include "change_log.hpp"

namespace pgconc::explore {

/// One statement that puts rows back, so that foreign keys are checked only when all are back.
struct Undo {
  std::string sql;  ///< the same for like changes, whatever their rows; it fails if it misses a row
  Strings arguments;
  std::int64_t rows = 0;
  std::string triggers_off;
  std::string triggers_on;
};

Undo undo_of(const Changes& changes, const Catalog& catalog, bool skips_foreign_keys);

}  // namespace pgconc::explore
