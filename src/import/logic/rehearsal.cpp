#include <fmt/core.h>

#include "../mix/shape_name.hpp"
#include "past.hpp"

// On a dump from the log's start, the log's own statements find what the application found.
namespace pgconc::import {
namespace {

constexpr std::int64_t least_match_percent = 90;

/// A superuser would also repeat what the log did to files and programs, as with COPY in a
/// function.
constexpr const char* become_ordinary_role = R"(
    CREATE ROLE pgconc_rehearsal BYPASSRLS;
    DO $$
    DECLARE name text;
    BEGIN
      FOR name IN SELECT nspname FROM pg_catalog.pg_namespace
                  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' LOOP
        EXECUTE format('GRANT ALL ON SCHEMA %1$I TO pgconc_rehearsal;
                        GRANT ALL ON ALL TABLES IN SCHEMA %1$I TO pgconc_rehearsal;
                        GRANT ALL ON ALL SEQUENCES IN SCHEMA %1$I TO pgconc_rehearsal;
                        GRANT ALL ON ALL ROUTINES IN SCHEMA %1$I TO pgconc_rehearsal', name);
      END LOOP;
      FOR name IN SELECT oid::regprocedure FROM pg_catalog.pg_proc WHERE prosecdef LOOP
        EXECUTE format('ALTER ROUTINE %s SECURITY INVOKER', name);
      END LOOP;
      PERFORM set_config('search_path', replace(current_setting('search_path'), '"$user"',
                                                quote_ident(current_user)), false);
    END $$;
    SET SESSION AUTHORIZATION pgconc_rehearsal)";

std::string literal_of(const sql::ValuePosition& place, const sql::InputValue& value) {
  using Kind = sql::InputValue::Kind;
  if (place.kind == sql::FormPart::Kind::value) {
    const bool is_bare = value.kind == Kind::number || value.kind == Kind::boolean;
    const std::string text = value.is_null() ? "NULL"
                             : is_bare       ? std::string(value.text)
                                             : db::quote(value.text);
    return place.cast.empty() ? text : text + "::" + place.cast;
  }
  std::string list(value.is_list() ? value.text : "{");
  if (!value.is_list()) {
    sql::append_element(list, value);
    list += '}';
  }
  const std::string array = db::quote(list) + (place.cast.empty() ? "" : place.cast + "[]");
  if (place.kind == sql::FormPart::Kind::array) return array;
  return (place.is_negated ? "<> ALL (" : "= ANY (") + array + ")";
}

/// Empty unless there is one row.
RowImage only_row(const db::Rows& rows) {
  RowImage image;
  for (std::size_t i = 0; rows.rows.size() == 1 && i < rows.columns.size(); ++i)
    image[rows.columns[i].name] = rows.rows[0][i];
  return image;
}

/// A sequence gave its ids as the inserts were sent, but the rehearsal goes by the order of
/// commits.
class LoggedIds {
 public:
  LoggedIds(const Opening& opening, StepReader& reader, db::Session& copy) {
    struct Draw {
      history::LogTime time;
      std::pair<std::uint64_t, std::size_t> step;
      std::size_t rows;
    };
    std::map<std::string, std::vector<Draw>> draws;  // by table
    for (const Opening::Logged& operation : opening.operations) {
      reader.read(operation, [&](std::size_t step, const sql::Outline& outline, auto&&...) {
        if (!outline.insert || operation.times.empty()) return;
        const std::size_t rows = std::max<std::size_t>(outline.insert->computed.size(), 1);
        // How many rows a query gave is not known.
        draws[outline.table.sql()].push_back(
            {operation.times[step], {operation.order, step}, outline.insert->is_query ? 0 : rows});
      });
    }
    for (auto& [table, own] : draws) {
      if (std::is_sorted(own.begin(), own.end(),
                         [](auto& a, auto& b) { return a.time < b.time; }) ||
          any_of(own, [](const Draw& draw) { return draw.rows == 0; }))
        continue;
      sort_by(own, [](const Draw& draw) { return draw.time; });
      const db::Rows sequences = copy.query(replace_all(sequences_sql, "{}", db::quote(table)));
      for (const db::Rows::Row& row : sequences.rows) {
        std::int64_t next = to_integer(*row[1]).value();
        for (const Draw& draw : own) {
          calls_.emplace(draw.step, fmt::format("SELECT setval({}, {}, false)", *row[0], next));
          next += static_cast<std::int64_t>(draw.rows);
        }
      }
    }
  }

  /// The statement that has the step's insert get its logged id. Empty if it needs none.
  std::string call_before(std::uint64_t order, std::size_t step) const {
    const auto found = calls_.find({order, step});
    return found == calls_.end() ? "" : found->second;
  }

 private:
  /// Each that a column of the table owns, and its next value.
  static constexpr const char* sequences_sql = R"(
      SELECT seqrelid, nextval(seqrelid) FROM pg_catalog.pg_depend
      JOIN pg_catalog.pg_sequence ON seqrelid = objid
      WHERE classid = 'pg_class'::regclass AND refobjid = to_regclass({}) AND seqincrement = 1
      LIMIT 1)";

  std::map<std::pair<std::uint64_t, std::size_t>, std::string> calls_;
};

class Rehearser {
 public:
  Rehearser(const Opening& opening, db::Session& copy, Rehearsal& rehearsal)
      : copy_(copy), rehearsal_(rehearsal), ids_(opening, reader_, copy) {}

  void play(const Opening::Logged& operation) {
    const Shape& shape = operation.shape;
    in_block_ = shape.is_block;
    if (in_block_) copy_.query("BEGIN");
    missed_.clear();
    reader_.read(operation, [&](std::size_t step, const sql::Outline& outline,
                                const sql::Clauses& clauses, const sql::InputValue* values) {
      play_step(operation, step, outline, clauses, values);
    });
    if (in_block_) ask(shape.rolls_back ? "ROLLBACK" : "COMMIT");
  }

  void count_rows() {
    for (const std::string& table : tables_) {
      if (const auto rows = ask("SELECT count(*) FROM " + table))
        rehearsal_.counts[table] = rows->integer();
    }
  }

 private:
  /// Nothing if it fails.
  std::optional<db::Rows> ask(const std::string& sql) {
    try {
      return copy_.query(sql);
    } catch (const db::SqlError&) {
      return std::nullopt;
    }
  }

  /// The rest of the transaction goes on if it fails.
  std::optional<db::Rows> attempt(const std::string& sql) {
    if (!in_block_) return ask(sql);
    ask("SAVEPOINT pgconc");
    std::optional<db::Rows> rows = ask(sql);
    ask(rows ? "RELEASE pgconc" : "ROLLBACK TO pgconc");
    return rows;
  }

  void play_step(const Opening::Logged& operation, std::size_t index, const sql::Outline& outline,
                 const sql::Clauses& clauses, const sql::InputValue* values) {
    const ShapeStep& step = operation.shape.steps[index];
    const Form& form = *step.form;
    if (step.savepoint > 0 || form.delimits()) {
      if (form.delimits()) in_block_ = form.kind == Form::Kind::begin;
      ask(step.savepoint > 0 ? savepoint_sql(step)
                             : sql::text_of(form, {}, {0, form.parts.size()}));
      return;
    }
    Strings texts;
    for (const sql::ValuePosition& place : outline.places)
      texts.push_back(literal_of(place, values[texts.size()]));
    const auto text = [&](sql::PartRange span) { return sql::text_of(form, texts, span); };
    std::string statement = text({0, form.parts.size()});
    const bool changes = (outline.verb == "update" || outline.verb == "delete") &&
                         !clauses.condition.is_empty() && !clauses.joins;
    Execution execution;
    if (changes) {
      const auto before = attempt(fmt::format("SELECT * FROM {} WHERE {} LIMIT 2",
                                              text(clauses.source), text(clauses.condition)));
      if (before) execution.before = only_row(*before);
      statement += clauses.has_returning ? ", *" : " RETURNING *";
    }
    if (const std::string call = ids_.call_before(operation.order, index); !call.empty())
      attempt(call);
    const std::optional<db::Rows> result = attempt(statement);
    if (changes || outline.insert) judge_write(outline, clauses, result);
    if (!result || !(changes || form.is_select)) return;
    execution.rows = result->rows.size();
    if (outline.verb == "delete") rehearsal_.past.changed.emplace(outline.table.bare(), "");
    if (outline.verb == "update") {
      RowImage after = only_row(*result);
      RowImage before;
      for (const sql::Clauses::Term& term : clauses.written) {
        rehearsal_.past.changed.emplace(outline.table.bare(), term.column);
        before.insert(execution.before.extract(term.column));
        execution.after.insert(after.extract(term.column));
      }
      execution.before = std::move(before);
    }
    rehearsal_.past.add(operation.order, index, form, std::move(execution));
  }

  void judge_write(const sql::Outline& outline, const sql::Clauses& clauses,
                   const std::optional<db::Rows>& result) {
    const std::string table = outline.table.sql();
    tables_.insert(table);
    ++rehearsal_.writes;
    if (!result) return;
    // An UPDATE that an INSERT follows found no row in the application either.
    if (outline.insert) rehearsal_.matching += static_cast<std::int64_t>(missed_.erase(table));
    const bool needs_row = outline.verb == "update" && clauses.conditions.size() == 1 &&
                           clauses.conditions[0].sign == "=";
    if (needs_row && result->rows.empty()) {
      missed_.insert(table);
    } else {
      ++rehearsal_.matching;
    }
  }

  db::Session& copy_;
  Rehearsal& rehearsal_;
  KnownTables no_tables_{nullptr, std::nullopt};
  StepReader reader_{no_tables_};
  LoggedIds ids_;
  bool in_block_ = false;
  std::set<std::string> missed_;  ///< tables in which this operation's UPDATE found no row
  std::set<std::string> tables_;  ///< that were written
};

}  // namespace

std::shared_ptr<const Rehearsal> rehearse(const LoggedMix& mix, db::Session& copy, bool has_end) {
  auto rehearsal = std::make_shared<Rehearsal>();
  // The lexer split the statements by the first of these.
  copy.query("SET standard_conforming_strings = on; SET statement_timeout = '10s'");
  copy.query(become_ordinary_role);
  for (const auto& [name, value] : mix.settings.shared()) {
    try {
      copy.query(
          fmt::format("SELECT set_config({}, {}, false)", db::quote(name), db::quote(value)));
    } catch (const db::SqlError&) {
      // The match shows whether it mattered.
    }
  }
  Rehearser rehearser(mix.opening, copy, *rehearsal);
  for (const Opening::Logged& operation : mix.opening.operations) rehearser.play(operation);
  if (has_end && mix.opening.is_whole_log) rehearser.count_rows();
  return rehearsal;
}

bool judge(const Rehearsal& rehearsal, KnownTables& end, std::string& sentence) {
  bool matches = 100 * rehearsal.matching >= least_match_percent * rehearsal.writes;
  sentence = fmt::format("{} of {} succeeded and found their rows", with_commas(rehearsal.matching),
                         counted(rehearsal.writes, "logged write"));
  if (!end.has_database() || rehearsal.counts.empty()) return matches;
  std::int64_t same = 0;
  std::int64_t larger = 0;
  for (const auto& [table, count] : rehearsal.counts) {
    const std::optional<std::int64_t> expected = end.count_rows(table);
    same += expected == count ? 1 : 0;
    larger += expected && count > *expected ? 1 : 0;
  }
  const auto tables = static_cast<std::int64_t>(rehearsal.counts.size());
  sentence +=
      fmt::format(", and {} of {} ended with as many rows as the data from after the log has", same,
                  counted(tables, "table"));
  // A dump from well after the log has more rows. Fewer show that the log's rows came twice.
  return matches && 4 * larger <= tables;
}

}  // namespace pgconc::import
