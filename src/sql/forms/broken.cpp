#include "parts.hpp"

namespace pgconc::sql {
namespace {

bool is_balanced(const Parts& parts) {
  int depth = 0;
  for (const FormPart& part : parts) {
    if (part.is("(")) ++depth;
    if (part.is(")") && --depth < 0) return false;
  }
  return depth == 0;
}

/// Columns, with no table to take them from.
bool lists_bare_names(const Parts& parts) {
  const auto belongs = [](const FormPart& part) {
    if (!part.is_name()) return part.is_any({",", ".", "*"});
    return !starts_with(name_of(part), "current_") &&
           !part.is_any({"from", "user", "session_user", "system_user", "localtime",
                         "localtimestamp", "null", "true", "false"});
  };
  return parts.size() > 1 && all_of(parts, belongs);
}

}  // namespace

bool is_broken(const Parts& parts) {
  const FormPart& first = parts.front();
  const FormPart& last = parts.back();
  if (first.is_any({"where", "and", "or", "from"})) return true;
  if (first.is_any({"begin", "commit"})) return has_word(parts, {"where", "from"});
  if (!first.is_any({"select", "insert", "update", "delete", "with", "merge"})) return false;
  const bool ends_in_name = parts.size() > 1 && parts[parts.size() - 2].is_any({".", "as"});
  return !is_balanced(parts) || last.is_any({",", "=", "<", ">", "+", "-", "|", "::"}) ||
         (!ends_in_name && last.is_any({"where", "and", "or", "not", "from", "into", "join", "on",
                                        "in", "as", "when", "then", "else", "returning"})) ||
         (first.is("update") && (last.is("set") || !has_word(parts, {"set"}))) ||
         (first.is("insert") && !has_word(parts, {"values", "select", "table"})) ||
         (first.is("select") && lists_bare_names(parts));
}

bool changes_every_row(const Parts& parts) {
  int depth = 0;
  bool changes = false;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    depth += parts[i].is("(") ? 1 : parts[i].is(")") ? -1 : 0;
    if (depth > 0) continue;
    if (parts[i].is("where")) return false;
    const bool is_verb = i == 0 || (parts[0].is("with") && parts[i - 1].is(")"));
    changes = changes || (is_verb && parts[i].is_any({"update", "delete"}));
  }
  return changes;
}

}  // namespace pgconc::sql
