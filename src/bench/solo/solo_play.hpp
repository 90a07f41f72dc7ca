#pragma once

#include <map>
#include <set>

#include "query_plan.hpp"

/// What a script did when it ran alone, as plain data. Relations go by their OIDs.
namespace pgconc::bench {

struct PlayedRelation {
  std::string name;        ///< as SQL; of a partition, its root's
  std::string bare_name;   ///< as plans have it
  std::int64_t table = 0;  ///< itself, unless it is an index
  bool is_own = false;     ///< its table is pgconc's
  double pages = 1;
  double rows = 1;
  Strings columns;  ///< the keys of a B-tree index, as SQL
};

/// What one statement did to one table, also through functions and triggers.
struct TableWork {
  double seq_scans = 0;
  double read = 0;  ///< rows, through indexes
  double inserted = 0;
  double changed = 0;  ///< updated or deleted
  double moved = 0;    ///< updated, with new index entries
};

/// The predicate locks that one statement took on one relation, and that lasted to the end.
struct PredicateLocks {
  bool is_whole = false;
  std::set<std::string> pages;
  std::set<std::string> rows;
};

struct SoloStep {
  std::size_t statement = 0;
  Strings values;  ///< these two never leave the process
  Strings keys;    ///< the values by which it chooses rows
  QueryPlan plan;
  std::map<std::int64_t, TableWork> work;
  std::map<std::int64_t, PredicateLocks> locks;
};

struct SoloPlay {
  std::size_t client = 0;
  std::vector<SoloStep> steps;
  bool is_whole = true;      ///< every statement ran
  bool is_opaque = false;    ///< one did not, and its plan does not tell what it would have done
  bool hides_locks = false;  ///< one that uses an index was only planned
  bool only_reads = true;
  bool is_deferrable = false;
};

}  // namespace pgconc::bench
