#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pgconc/results/fields.hpp"

/// Whether statements found rows. One that never does takes no lock, and so tests nothing.
namespace pgconc::results {

/// The server's answers to one statement on tables, in any phase.
struct RowCounts {
  std::int64_t answers = 0;
  std::int64_t with_rows = 0;  ///< those that returned or changed a row, or may have
  std::int64_t updates = 0;    ///< those of `answers` that were to an UPDATE, DELETE or MERGE
  std::int64_t updates_with_rows = 0;

  template <typename Field>
  static void fields(const Field& field) {
    field("answers", &RowCounts::answers, Sum());
    field("with_rows", &RowCounts::with_rows, Sum());
    field("updates", &RowCounts::updates, Sum());
    field("updates_with_rows", &RowCounts::updates_with_rows, Sum());
  }
};

struct StatementRows : RowCounts {
  std::string script;
  std::string name;
  bool is_poll = false;     ///< it asks whether there is any work, so it may well find none
  bool only_reads = false;  ///< it neither writes nor locks rows

  template <typename Field>
  static void fields(const Field& field) {
    field("script", &StatementRows::script, Greatest());  // these four are the same in all
    field("name", &StatementRows::name, Greatest());
    field("is_poll", &StatementRows::is_poll, Greatest());
    field("only_reads", &StatementRows::only_reads, Greatest());
    RowCounts::fields(field);
  }
};

}  // namespace pgconc::results
