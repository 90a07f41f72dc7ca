#include "outline.hpp"

#include <map>

namespace pgconc::import {
namespace {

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
  }

 private:
  const FormPart& at(std::size_t index) const { return part_at(parts_, index); }

  /// Moves `index` past it.
  TableName take_table(std::size_t& index) const {
    if (at(index).is("only")) ++index;
    TableName table;
    if (at(index).is_name()) table.name = name_of(at(index++));
    for (; at(index).is(".") && at(index + 1).is_name(); index += 2)
      table = {table.name, name_of(at(index + 1))};
    return table;
  }

  void read_tables() {
    Outline& outline = outline_;
    outline.verb = at(0).is_any({"with", "("}) ? "select" : name_of(at(0));
    bool writes = false;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const bool updates = at(i).is("update") && !at(i - 1).is_any({"for", "key", "do", "then"});
      if (!updates && !at(i).is_any({"from", "join", "into", "using", "table", "call"})) continue;
      std::size_t next = i + 1;
      const TableName table = take_table(next);
      if (table.name.empty()) continue;
      const bool is_written = updates || at(i - 1).is_any({"insert", "delete", "merge"});
      if (!writes && (is_written || outline.table.name.empty())) {
        outline.table = table;
        after_table_ = next;
        verb_at_ = updates ? i : i - 1;
        if (is_written) outline.verb = name_of(at(verb_at_));
      }
      writes = writes || is_written;
      tables_[table.name] = table;
      if (at(next).is("as")) ++next;
      if (at(next).is_name()) tables_.emplace(name_of(at(next)), table);
    }
    if (outline.table.name.empty() && at(2).is("(") && at(1).is_name())
      outline.table.name = name_of(at(1));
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
    const auto table = tables_.find(name_of(at(index - 2)));
    place.table = at(index - 1).is(".") && table != tables_.end() ? table->second : outline_.table;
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

  /// The next part at this depth that is one of `stops`, or else where the depth ends.
  std::size_t find(std::size_t from, std::initializer_list<std::string_view> stops) const {
    for (int depth = 0; from < parts_.size(); ++from) {
      if (depth == 0 && at(from).is_any(stops)) break;
      if (at(from).is_any({"(", "["})) ++depth;
      if (at(from).is_any({")", "]"}) && --depth < 0) break;
    }
    return std::min(from, parts_.size());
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
    insert.is_outermost = verb_at_ == 0;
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
  std::map<std::string, TableName> tables_;  ///< by their names and aliases
  std::size_t verb_at_ = 0;
  std::size_t after_table_ = 0;
};

}  // namespace

const FormPart& part_at(const Parts& parts, std::size_t index) {
  static const FormPart blank;
  return index < parts.size() ? parts[index] : blank;
}

Outline::Outline(const Parts& parts) {
  OutlineReader(parts, *this).read();
}

}  // namespace pgconc::import
