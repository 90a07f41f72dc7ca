#pragma once

#include <deque>

#include "../scripts/draft.hpp"

namespace pgconc::import {

/// The operations of one shape that are to become a script.
struct ScriptSource {
  const Shape* shape = nullptr;
  Strings comments;
  WholeRows whole;

  /// A value that is the key of a row that an earlier step has just inserted.
  struct ProducedKey {
    std::size_t step = 0;
    std::size_t place = 0;
    sql::QualifiedName table;
    std::string column;
  };
  std::optional<ProducedKey> produced;
};

/// A statement that uses a row up, as one that closes a ticket, finds none in a dump from the
/// log's end. So it gets the operation that makes such rows before it. `shapes` keeps the new ones.
void give_producers(std::vector<ScriptSource>& candidates, std::deque<Shape>& shapes,
                    KnownTables& catalog);

}  // namespace pgconc::import
