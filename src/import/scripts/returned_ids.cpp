#include <fmt/core.h>

#include "key_evidence.hpp"
#include "pgconc/script/value.hpp"

// A log has no results. But a value that first appears after an insert, in a column that refers to
// the one returned, and that no two transactions share, is the id that the insert returned.
namespace pgconc::import {
namespace {

/// As drivers do that do not use RETURNING.
bool asks_for_last_id(const Draft& draft, std::size_t step) {
  return step < draft.shape.steps.size() && draft.shape.steps[step].form->reads_last_id;
}

/// Those whose values the server made.
Strings returned_columns(const Draft& draft, std::size_t step, KnownTables& catalog) {
  const Outline& outline = draft.outlines[step];
  const Insert& insert = *outline.insert;
  Strings columns = insert.returned;
  if (contains(columns, "*") || (columns.empty() && asks_for_last_id(draft, step + 1))) {
    const db::Relation* const table = catalog.table(outline.table);
    columns = table == nullptr ? Strings{"id"} : Strings();
    for (std::size_t i = 0; table != nullptr && i < table->keys.size(); ++i) {
      if (table->keys[i].columns.size() == 1) add_once(columns, table->keys[i].columns[0]);
    }
  }
  const auto is_given = [&](const std::string& column) {
    return any_of(outline.places, [&](const ValuePosition& place) {
      return place.role == ValuePosition::Role::inserted && place.column == column;
    });
  };
  erase_if(columns, is_given);
  return columns;
}

class ReturnedColumn {
 public:
  ReturnedColumn(const Draft& draft, std::size_t step, const std::string& column,
                 KnownTables& catalog)
      : draft_(draft),
        step_(step),
        outline_(draft.outlines[step]),
        column_(column),
        catalog_(catalog) {}

  /// The first input of each value that may be a returned one.
  std::vector<std::size_t> candidates() const {
    std::vector<std::size_t> found;
    std::set<std::size_t> classes;
    for (std::size_t i = 0; i < draft_.inputs.size(); ++i) {
      const Input& input = draft_.inputs[i];
      const bool is_new =
          input.never_repeats() || (outline_.insert->handles_conflicts && input.filled > 0);
      if (refers(input) && classes.insert(input.value_class).second && input.step > step_ &&
          is_new && is_free(input)) {
        found.push_back(i);
      }
    }
    return found;
  }

  void assign(std::vector<Input>& inputs, std::size_t first, std::size_t variable) const {
    const Input model = draft_.inputs[first];
    const bool was_known = draft_.inputs[model.value_class].step <= step_;
    // Columns whose names say nothing, as an audit table's, follow if the match is not by chance.
    const bool others_follow =
        !was_known && (model.distinct > 2 || !draft_.all_values(first, is_integer));
    for (Input& input : inputs) {
      if (input.step <= step_ || input.value_class != model.value_class || !is_free(input))
        continue;
      if (!refers(input) && (!others_follow || input.source != Input::Source::sampled ||
                             catalog_.reference(input.table, input.column) != nullptr)) {
        continue;
      }
      input.source = Input::Source::returned;
      input.variable = variable;
      input.is_certain = refers(input);
    }
  }

 private:
  bool refers(const Input& input) const {
    return refers_to(input, outline_.table, column_, catalog_);
  }
  static bool is_free(const Input& input) {
    if (input.is_added()) return false;
    return input.source == Input::Source::sampled ||
           (input.source == Input::Source::returned && !input.is_certain);
  }

  const Draft& draft_;
  std::size_t step_;
  const Outline& outline_;
  const std::string& column_;
  KnownTables& catalog_;
};

}  // namespace

bool returns_used_id(const Draft& draft, std::size_t step, KnownTables& catalog) {
  const Strings columns = returned_columns(draft, step, catalog);
  return any_of(columns, [&](const std::string& column) {
    return !ReturnedColumn(draft, step, column, catalog).candidates().empty();
  });
}

void pass_on_ids(Draft& draft, std::size_t step, KnownTables& catalog, Notes& notes) {
  const Outline& outline = draft.outlines[step];
  const Insert& insert = *outline.insert;
  Amendment& amendment = draft.amendments[step];
  const std::size_t rows = std::max<std::size_t>(insert.computed.size(), 1);
  for (const std::string& column : returned_columns(draft, step, catalog)) {
    const ReturnedColumn returned(draft, step, column, catalog);
    std::vector<std::size_t> users = returned.candidates();
    if (users.empty()) continue;
    const bool may_lack_rows =
        insert.handles_conflicts || amendment.skips_conflicts || insert.is_query;
    if (!insert.is_outermost || !script::is_variable_name(column) || (rows > 1 && may_lack_rows)) {
      add_once(notes.warnings,
               fmt::format("Not resolved: {}.sql seems to use the {}.{} that it has inserted, but "
                           "replays the logged value. Read the new one with \\gset.",
                           draft.name, outline.table.bare(), column));
      continue;
    }
    users.resize(std::min(users.size(), rows));
    draft.start_capture(step);
    if (insert.returned.empty()) amendment.added_returning = column;
    amendment.may_return_nothing = may_lack_rows;
    if (rows > 1) amendment.rows_read.emplace_back(column, users.size());
    for (std::size_t i = 0; i < users.size(); ++i) {
      const std::string name =
          amendment.prefix + column + (rows > 1 ? fmt::format("_{}", i + 1) : "");
      // The logged id stands in where the insert returns no row.
      returned.assign(
          draft.inputs, users[i],
          draft.add_variable({users[i], name, may_lack_rows, "", !may_lack_rows, true}));
    }
    add_once(notes.keys, fmt::format("Later statements use the new {}.{}, from RETURNING.",
                                     outline.table.bare(), column));
    if (insert.returned.empty()) break;
  }
}

}  // namespace pgconc::import
