#include "pgconc/sql/clauses.hpp"

#include "parts.hpp"

namespace pgconc::sql {
namespace {

class ClauseReader {
 public:
  ClauseReader(const Parts& parts, const Outline& outline, Clauses& clauses)
      : parts_(parts), outline_(outline), clauses_(clauses) {}

  void read() {
    const std::size_t end = parts_.size();
    if (find(0, {"union", "intersect", "except"}) < end) return;
    clauses_.has_returning = find(0, {"returning"}) < end;
    if (at(0).is("select")) read_select();
    if (at(0).is("insert") && outline_.insert) read_inserted();
    if (at(0).is("delete")) read_source(2);
    if (at(0).is("update")) read_update();
  }

 private:
  const FormPart& at(std::size_t index) const { return part_at(parts_, index); }
  std::size_t find(std::size_t from, std::initializer_list<std::string_view> stops) const {
    return find_part(parts_, from, stops);
  }
  std::size_t clause_end(std::size_t from) const {
    return find(from, {"where", "group", "having", "window", "order", "limit", "offset", "fetch",
                       "for", "returning", "set"});
  }
  bool is_enclosed(PartRange span) const {
    return at(span.first).is("(") && find(span.first + 1, {}) + 1 == span.end;
  }

  /// The last name of a span that is only a name, with any qualifiers.
  std::optional<std::size_t> column_in(PartRange span) const {
    while (at(span.first).is_name() && at(span.first + 1).is(".")) span.first += 2;
    const FormPart& name = at(span.first);
    if (span.first + 1 != span.end || !(name.is_name() || name.is("*"))) return std::nullopt;
    return span.first;
  }
  QualifiedName table_of(std::size_t column) const {
    const auto found = outline_.tables.find(name_of(at(column - 2)));
    return at(column - 1).is(".") && found != outline_.tables.end() ? found->second
                                                                    : outline_.table;
  }

  void read_select() {
    const std::size_t from = clauses_.selected_end = std::min(find(1, {"from"}), clause_end(1));
    std::size_t first = at(1).is_any({"distinct", "all"}) ? 2 : 1;
    if (at(first).is("on")) first = find(first + 2, {}) + 1;
    while (first < from) {
      const std::size_t end = std::min(find(first, {","}), from);
      read_item({first, end});
      first = end + 1;
    }
    // ORMs wrap a query in EXISTS (...) or in count(*) FROM (...).
    if (at(1).is("exists") && !at(from).is("from")) return read_source(find(4, {"from"}) + 1);
    if (!at(from).is("from")) return;
    const bool wraps = at(from + 2).is("select") && clauses_.is_aggregate();
    read_source((wraps ? find(from + 2, {"from"}) : from) + 1);
  }

  void read_item(PartRange span) {
    Clauses::Item item;
    const FormPart& before_last = at(span.end - 2);
    if (span.end - span.first > 1 && at(span.end - 1).is_name() &&
        (before_last.is_name() || before_last.is(")") || before_last.holds_value())) {
      item.name = name_of(at(--span.end));
      if (before_last.is("as")) --span.end;
    }
    item.expression = span;
    // As in coalesce(max(n), 0) and count(*)::int.
    const std::size_t call = span.first + (at(span.first).is("coalesce") ? 2 : 0);
    PartRange column = span;
    if (at(call).is_any({"count", "sum", "avg", "min", "max", "exists"}) && at(call + 1).is("(")) {
      column = {call + 2, find(call + 2, {})};
      if (!at(column.end + 1).is("over")) item.aggregate = name_of(at(call));
      item.is_compared = find(span.first, {"=", "<", ">"}) < span.end;
      if (item.name.empty() && is_enclosed({span.first + 1, span.end}))
        item.name = name_of(at(span.first));
    }
    if (const std::optional<std::size_t> name = column_in(column)) {
      item.column = name_of(at(*name));
      item.table = table_of(*name);
      if (item.name.empty() && column.first == span.first) item.name = item.column;
    }
    clauses_.selected.push_back(std::move(item));
  }

  void read_source(std::size_t first) {
    const std::size_t end = clause_end(first);
    clauses_.source = {first, end};
    clauses_.joins = at(first).is("(") || find(first, {",", "join", "using"}) < end ||
                     at(find(first, {"from"})).is("from");
    if (const std::size_t where = find(end, {"where"}); at(where).is("where"))
      read_condition(clauses_.condition = {where + 1, clause_end(where + 1)});
    clauses_.is_grouped = at(find(end, {"group"})).is("group");
    clauses_.has_limit = at(find(end, {"limit", "fetch"})).is_name();
    clauses_.locks = at(find(end, {"for"})).is("for");
    const std::size_t order = find(end, {"order"});
    const std::size_t desc = find(order, {"desc"});
    if (const auto name = column_in({order + 2, desc}); name && at(desc).is("desc"))
      clauses_.descending = name_of(at(*name));
  }

  void read_condition(PartRange span) {
    if (span.is_empty() || find(span.first, {"or"}) < span.end) return;
    if (is_enclosed(span)) return read_condition({span.first + 1, span.end - 1});
    if (const std::size_t next = find(span.first, {"and"}); next < span.end) {
      read_condition({span.first, next});
      return read_condition({next + 1, span.end});
    }
    const bool is_negated = at(span.first).is("not");
    const bool has_is =
        at(span.end - 2).is("is") && at(span.end - 1).is_any({"null", "true", "false"});
    if (const auto name =
            column_in({span.first + (is_negated ? 1 : 0), span.end - (has_is ? 2 : 0)});
        name && !(is_negated && has_is)) {
      return clauses_.conditions.push_back({table_of(*name), name_of(at(*name)),
                                            has_is       ? name_of(at(span.end - 1))
                                            : is_negated ? "false"
                                                         : "true"});
    }
    const std::optional<std::size_t> index = only_place(span);
    if (!index) return;
    const ValuePosition& place = outline_.places[*index];
    if (place.role != ValuePosition::Role::compared) return;
    const auto has = [&](std::initializer_list<std::string_view> signs) {
      return find(span.first, signs) < span.end;
    };
    const bool is_equality = has({"="}) || place.kind == FormPart::Kind::in_list;
    const bool differs = (has({"<"}) && has({">"})) || (is_equality && has({"!", "not"}));
    const bool is_plain = is_equality && !has({"<", ">", "+", "-", "*", "/", "|"});
    clauses_.conditions.push_back({place.table, place.column,
                                   differs    ? "<>"
                                   : is_plain ? "="
                                              : "",
                                   *index});
  }

  /// Nothing if the span has no value, several, or a subquery.
  std::optional<std::size_t> only_place(PartRange span) const {
    std::size_t values = 0;
    for (std::size_t i = span.first; i < span.end; ++i)
      values += at(i).holds_value() ? 1 : at(i).is("select") ? 2 : 0;
    if (values != 1) return std::nullopt;
    const std::vector<ValuePosition>& places = outline_.places;
    return std::partition_point(places.begin(), places.end(),
                                [&](const ValuePosition& each) { return each.part < span.first; }) -
           places.begin();
  }

  void read_update() {
    read_source(1);
    const std::size_t last = find(1, {"from", "where", "returning"});
    for (std::size_t first = clauses_.source.end + 1; first < last;) {
      const std::size_t end = std::min(find(first, {","}), last);
      const std::size_t sign = find(first, {"="});
      const std::string column = name_of(at(sign - 1));
      const std::optional<std::size_t> place = only_place({sign, end});
      const bool is_bare = at(sign + 1).holds_value() &&
                           (sign + 2 == end || (at(sign + 2).is("::") &&
                                                find(sign, {"+", "-", "*", "/", "|"}) >= end));
      if (place && (is_bare || at(sign + 1).is("cast"))) {
        clauses_.written.push_back({outline_.table, column, "=", *place});
      } else {
        clauses_.computed.push_back(column);
        read_shift(column, {sign + 1, end});
      }
      first = end + 1;
    }
  }

  void read_shift(const std::string& column, PartRange span) {
    bool has_column = false;
    for (std::size_t i = span.first; i < span.end; ++i) {
      has_column = has_column || (at(i).is_name() && name_of(at(i)) == column);
      if (has_column && at(i).is_any({"+", "-"}) && at(i + 1).holds_value())
        return clauses_.shifted.push_back(
            {outline_.table, column, at(i).text, *only_place({i, i + 2})});
    }
  }

  void read_inserted() {
    clauses_.updates_on_conflict = find(0, {"update"}) < parts_.size();
    if (outline_.insert->computed.size() != 1 || outline_.insert->is_query) return;
    for (std::size_t i = 0; i < outline_.places.size(); ++i) {
      const ValuePosition& place = outline_.places[i];
      if (place.role == ValuePosition::Role::inserted)
        clauses_.written.push_back({outline_.table, place.column, "=", i});
    }
  }

  const Parts& parts_;
  const Outline& outline_;
  Clauses& clauses_;
};

}  // namespace

Clauses::Clauses(const Form& form, const Outline& outline) {
  ClauseReader(form.parts, outline, *this).read();
}

}  // namespace pgconc::sql
