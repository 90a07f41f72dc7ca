#include "pgconc/sql/outline.hpp"

#include <map>

#include "parts.hpp"

namespace pgconc::sql {
namespace {

bool takes_any_type(const std::string& function) {
  return starts_with(function, "concat") || function == "format" || function == "count" ||
         starts_with(function, "num_n") ||
         (starts_with(function, "json") && ends_with(function, "_agg")) ||
         function.find("_build_") != std::string::npos || starts_with(function, "to_json");
}

class OutlineReader {
 public:
  OutlineReader(const Parts& parts, Outline& outline) : parts_(parts), outline_(outline) {}

  void read() {
    read_tables();
    std::vector<std::size_t> open;
    std::map<std::size_t, std::size_t> commas;  // by their parenthesis
    bool in_conflict_target = false;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (at(i).is("(")) open.push_back(i);
      if (at(i).is(")") && !open.empty()) open.pop_back();
      if (at(i).is(",") && !open.empty()) ++commas[open.back()];
      if (at(i).is_any({"conflict", "do"})) in_conflict_target = at(i - 1).is("on");
      outline_.groups = outline_.groups || (at(i).is_any({"group", "distinct"}));
      if (!at(i).holds_value()) continue;
      ValuePosition& place = outline_.places.emplace_back(ValuePosition{i});
      if (!open.empty() && at(open.back() - 1).is_name())
        place.function = name_of(at(open.back() - 1));
      if (!open.empty()) place.argument = commas[open.back()];
      place.in_conflict_target = in_conflict_target;
      place.in_subquery_values = open.size() > 1 && at(open[open.size() - 2] + 1).is("values");
      find_column(place);
    }
    if (outline_.verb == "insert") read_insert();
    for (ValuePosition& place : outline_.places) read_surroundings(place);
  }

 private:
  const FormPart& at(std::size_t index) const { return part_at(parts_, index); }

  /// Each part is one token here, so positions agree.
  Facts facts() const {
    Statement statement;
    for (const FormPart& part : parts_) {
      if (part.is_name()) {
        const bool is_word = part.kind == FormPart::Kind::word;
        statement.tokens.push_back(
            {is_word ? Token::Kind::word : Token::Kind::quoted_name, 1, name_of(part)});
      } else if (part.kind == FormPart::Kind::symbol) {
        statement.tokens.push_back({Token::Kind::symbol, 1, part.text});
      } else {
        statement.tokens.push_back({Token::Kind::string});
      }
    }
    return Facts(statement);
  }

  void read_tables() {
    const Facts known = facts();
    outline_.verb = at(0).is_any({"with", "("}) ? "select" : known.command;
    outline_.defined_type = known.definition.type;
    for (const TableUse& use : known.tables) {
      outline_.tables[use.name.bare()] = use.name;
      if (!use.alias.empty()) outline_.tables.emplace(use.alias, use.name);
    }
    const TableUse* const main = known.main_table();
    if (main == nullptr) return find_routine();
    outline_.table = main->name;
    after_table_ = main->end_token;
    if (!known.changes_rows) return;
    using Action = TableUse::Action;
    outline_.verb = main->action == Action::insert   ? "insert"
                    : main->action == Action::update ? "update"
                    : main->action == Action::remove ? "delete"
                                                     : "merge";
  }

  /// The one that comes after FROM, or else after the first word.
  void find_routine() {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (i > 0 && !at(i).is("from")) continue;
      std::size_t last = i + 1;
      while (at(last + 1).is(".")) last += 2;
      if (at(last).is_name() && (at(last + 1).is("(") || at(0).is("execute")))
        outline_.table = {{name_of(at(last))}};
    }
  }

  /// What the parts beside the value say of its type.
  void read_surroundings(ValuePosition& place) const {
    const FormPart& before = at(place.part - 1);
    const FormPart& after = at(place.part + 1);
    const std::string& function = place.function;
    place.kind = at(place.part).kind;
    place.cast = at(place.part).text;
    place.is_negated = place.kind == FormPart::Kind::in_list && before.is("not");
    place.is_cast = after.is("::") || (after.is("as") && function == "cast");
    const auto is_sign = [](const FormPart& part) {
      return part.is_any({"+", "-", "*", "/", "%"});
    };
    const bool is_loose = is_sign(before) || is_sign(after) || place.in_subquery_values;
    place.is_typed = !is_loose && place.role != ValuePosition::Role::other;
    const bool is_argument = before.is_any({"(", ","}) && after.is_any({")", ","});
    constexpr std::string_view of_numbers[] = {"greatest", "least", "generate_series", "abs",
                                               "round"};
    place.may_be_number = is_loose || before.is_any({"then", "else", "select"}) ||
                          (is_argument && contains(of_numbers, function));
    place.needs_type = after.is("is") || (is_argument && takes_any_type(function));
    place.names_object =
        (after.is("::") && at(place.part + 2).is_any({"regclass", "regconfig", "regtype"})) ||
        (takes_name(function) && place.argument == 0);
    place.is_json_key = (before.is(">") && at(place.part - 2).is_any({"-", ">"})) ||
                        (ends_with(function, "_build_object") && place.argument % 2 == 0);
  }

  /// The column whose name ends at `index`.
  void set_column(ValuePosition& place, std::size_t index, ValuePosition::Role role) const {
    if (at(index - 1).is("::")) index -= 2;
    // As in lower(email) and UPPER(users.email::text).
    const std::size_t inner = index - (at(index - 2).is("::") ? 3 : 1);
    if (at(index).is(")") && at(inner - 1).is_any({"(", "."})) index = inner;
    if (!at(index).is_name() || at(index).is("end")) return;
    place.role = role;
    place.column = name_of(at(index));
    const auto table = outline_.tables.find(name_of(at(index - 2)));
    place.table =
        at(index - 1).is(".") && table != outline_.tables.end() ? table->second : outline_.table;
  }

  void find_column(ValuePosition& place) const {
    using Role = ValuePosition::Role;
    std::size_t before = place.part - 1;
    if (at(before).is_any({"limit", "offset", "first", "next"})) {
      place.role = Role::limit;
      place.column = at(before).is("offset") ? "offset" : "limit";
      return;
    }
    if (at(before).is_any({"+", "-", "*", "/"})) return set_column(place, before - 1, Role::other);
    if (at(before).is("(") && at(before - 1).is_any({"any", "all", "lower", "upper"})) before -= 2;
    if (const std::size_t low = before - (at(before - 2).is("::") ? 3 : 1);
        at(before).is("and") && at(low - 1).is("between")) {
      before = low - 1;
    }
    const std::size_t sign = before;
    while (at(before).is_any({"=", "<", ">", "!", "~", "@", "like", "ilike", "between", "not"}))
      --before;
    if (before != sign || at(place.part).kind == FormPart::Kind::in_list)
      return set_column(place, before, Role::compared);
    std::size_t after = place.part + (at(place.part + 1).is("::") ? 3 : 1);
    if (!at(after++).is("=")) return;
    while (at(after + 1).is(".")) after += 2;
    if (!at(after + 1).is("(")) set_column(place, after, Role::compared);
  }

  std::size_t find(std::size_t from, std::initializer_list<std::string_view> stops) const {
    return find_part(parts_, from, stops);
  }

  Strings names_within(std::size_t open) const {
    Strings names;
    for (std::size_t i = open + 1, close = find(i, {}); i < close; ++i) {
      if (at(i).is_name()) names.push_back(name_of(at(i)));
    }
    return names;
  }

  void read_insert() {
    Insert& insert = outline_.insert.emplace();
    insert.is_outermost = at(0).is("insert");
    std::size_t next = find(after_table_, {"(", "values", "select"});
    if (at(next).is("(") && !at(next + 1).is("select")) {
      insert.columns = names_within(next);
      next = find(next, {"values", "select"});
    }
    // SQLAlchemy inserts several rows as SELECT ... FROM (VALUES ...).
    const std::size_t from = find(next, {"from"});
    if (at(next).is("select") && at(from + 2).is("values")) next = from + 2;
    if (at(next).is("select")) {
      insert.is_query = true;
      read_row(next + 1, find(next, {"from", "where", "on", "returning"}));
    }
    for (bool more = at(next).is("values"); more && at(next + 1).is("(");) {
      const std::size_t close = find(next + 2, {});
      read_row(next + 2, close);
      more = at(next = close + 1).is(",");
    }
    const std::size_t conflict = find(after_table_, {"conflict"});
    insert.handles_conflicts = at(conflict).is("conflict");
    if (at(conflict + 1).is("(")) insert.conflict_target = names_within(conflict + 1);
    insert.returning = find(after_table_, {"returning"});
    for (std::size_t end = insert.returning; at(end).is_any({"returning", ","});) {
      end = find(end + 1, {","});
      if (at(end - 1).is_name() || at(end - 1).is("*"))
        insert.returned.push_back(name_of(at(end - 1)));
    }
  }

  void read_row(std::size_t start, std::size_t row_end) {
    Insert& insert = *outline_.insert;
    std::vector<bool>& computed = insert.computed.emplace_back();
    for (; start < row_end; ++start) {
      const std::size_t end = std::min(find(start, {","}), row_end);
      std::vector<ValuePosition*> places;
      bool is_computed = false;
      for (; start < end; ++start) {
        is_computed = is_computed || at(start).is_any({"default", "select", "current_timestamp"}) ||
                      (at(start).is_name() && at(start + 1).is("(") && !at(start - 1).is("::") &&
                       !at(start).is_any({"cast", "lower", "upper"}));
        if (at(start).holds_value()) places.push_back(&place_of(start));
      }
      const std::size_t position = computed.size();
      computed.push_back(is_computed);
      const bool is_named = position < insert.columns.size();
      if (places.size() != 1 || is_computed || (!is_named && !insert.columns.empty())) continue;
      ValuePosition& place = *places.front();
      place.role = ValuePosition::Role::inserted;
      place.table = outline_.table;
      place.column = is_named ? insert.columns[position] : "";
      place.row = insert.computed.size() - 1;
      place.position = position;
    }
  }

  ValuePosition& place_of(std::size_t part) {
    return *std::partition_point(outline_.places.begin(), outline_.places.end(),
                                 [part](const ValuePosition& place) { return place.part < part; });
  }

  const Parts& parts_;
  Outline& outline_;
  std::size_t after_table_ = 0;
};

}  // namespace

std::size_t find_part(const Parts& parts, std::size_t from,
                      std::initializer_list<std::string_view> stops) {
  for (int depth = 0; from < parts.size(); ++from) {
    if (depth == 0 && parts[from].is_any(stops)) break;
    if (parts[from].is_any({"(", "["})) ++depth;
    if (parts[from].is_any({")", "]"}) && --depth < 0) break;
  }
  return std::min(from, parts.size());
}

Outline::Outline(const Form& form) {
  OutlineReader(form.parts, *this).read();
}

}  // namespace pgconc::sql
