#pragma once

#include "../tables/catalog.hpp"
#include "pgconc/sql/facts.hpp"

namespace pgconc::explore {

/// By their bare names.
using Tables = std::set<std::string>;

/// Stands among the tables for all advisory locks.
inline constexpr const char* advisory_locks = "advisory locks";

/// Whether it names one of the keys of a set or a map.
template <typename Names>
bool names_any(const sql::Facts& facts, const Names& names) {
  return any_of(facts.names, [&](const std::string& name) { return names.count(name) > 0; });
}

Tables common_to(const Tables& some, const Tables& others);

/// What a statement or an operation may touch. It errs on the side of too much.
struct Footprint {
  /// As far as the text tells.
  static Footprint of(const sql::Statement& statement, const sql::Facts& facts,
                      const Catalog& catalog);

  void add(const Footprint& other);
  Footprint within(const Tables& tables) const;
  Tables all() const;
  bool is_writer() const { return is_unknown || !writes.empty(); }
  bool conflicts_with(const Footprint& other) const;

  Tables reads;
  Tables writes;                    ///< or locks
  Tables locks;                     ///< those of `writes` that it may lock, and leave as they are
  std::set<std::string> sequences;  ///< as SQL
  /// It goes through a view, a routine or a trigger, which may do more with other values.
  bool is_opaque = false;
  /// It is opaque, and the server has not shown what it does. So it may touch any table.
  bool is_unknown = false;
};

}  // namespace pgconc::explore
