#pragma once

#include "pgconc/script/samples.hpp"
#include "pgconc/script/script.hpp"
#include "play.hpp"

namespace pgconc::explore {

/// A unique index that a fix adds.
struct UniqueKey {
  std::string table;    ///< as SQL; empty for none
  std::string columns;  ///< likewise

  auto key() const { return std::tie(table, columns); }
};

/// What a search knows of one request or job before it is played.
struct OperationFacts {
  explicit OperationFacts(std::string called = {}, std::size_t place = 0)
      : name(std::move(called)), position(place) {}
  OperationFacts(OperationFacts&&) = default;
  OperationFacts(const OperationFacts&) = default;
  OperationFacts& operator=(const OperationFacts&) = default;
  virtual ~OperationFacts() = default;

  /// Where the application sent the statement of that step from, if a comment says so.
  virtual std::optional<std::string> source_of(const Step& step) const {
    return step.source.empty() ? std::nullopt : std::optional(step.source);
  }
  /// Null if no command of a script is there.
  virtual const script::Command* command_at(const SourceLocation& /*location*/) const {
    return nullptr;
  }
  virtual bool reads_variable(const std::string& /*variable*/) const { return false; }

  /// Adds what the statement tells.
  void add(const sql::Statement& statement, const SourceLocation& location, const Catalog& catalog);
  /// Adds what a probe of it has shown.
  void learn(const Play& probe);
  const Footprint& footprint_of(const Step& step) const;
  /// Whether it may read that column of a table, by a query or through a function.
  bool may_read(const std::string& table, const std::string& column) const;

  std::string name;
  std::size_t position =
      0;  ///< in the mix; the same for each version of it, and each kind of a route
  std::string named_level;    ///< empty unless it names one
  bool takes_level = true;    ///< another can be put in place of that
  std::string obstacle;       ///< why it cannot be explored; empty if it can
  bool is_request = false;    ///< of a running application
  bool is_migration = false;  ///< it may change the schema
  UniqueKey index;            ///< that the database must have for it
  Footprint footprint;
  std::map<std::size_t, Footprint> probed;  ///< by the statement's number
  std::set<std::int64_t> unknown_lines;     ///< of its opaque statements that no probe has reached
  std::set<std::pair<std::string, std::size_t>> plain_parameters;  ///< as in `Play`
  bool skips_locks = false;
  bool means_to_write = false;
  bool calls_routines = false;  ///< that may write
  bool builds_lists = false;    ///< as array_agg does, in any order
  bool draws_in_sql = false;
  std::vector<std::int64_t> constants;  ///< the numbers that it compares a column with
  std::set<std::string> literals;       ///< the strings in its SQL
  std::vector<const script::Samples*> samples;
  std::set<std::string> keys;  ///< the variables by which it finds rows
  std::vector<sql::Facts> queries;
};

}  // namespace pgconc::explore
