#include "damage.hpp"

namespace pgconc::import {
namespace {

bool has_word(const Parts& parts, std::initializer_list<std::string_view> words) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](const FormPart& part) { return part.is_any(words); });
}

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
  return parts.size() > 1 && std::all_of(parts.begin(), parts.end(), belongs);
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

void Damage::note_statement(std::size_t line, const Form& form) {
  if (line < longest_) return;
  if (line > longest_) {
    longest_ = line;
    longest_form_ = form.hash;
    several_are_longest_ = longest_changes_every_row_ = false;
  }
  several_are_longest_ = several_are_longest_ || form.hash != longest_form_;
  longest_changes_every_row_ = longest_changes_every_row_ || form.changes_every_row;
}

bool Damage::may_be_shortened(std::size_t line) const {
  constexpr std::size_t screen_width = 80;
  constexpr std::size_t lowest_syslog_limit = 1000;
  // A limit may count characters, or spare the last one.
  constexpr std::size_t slack = 3;
  if (line + slack < longest_ || longest_ == 0) return false;
  if (is_seen() && broken_.rbegin()->first + slack >= longest_) return true;
  return longest_changes_every_row_ &&
         longest_ >= (several_are_longest_ ? screen_width : lowest_syslog_limit);
}

std::int64_t Damage::unexplained() const {
  std::int64_t count = 0;
  for (const auto& [line, statements] : broken_) count += may_be_shortened(line) ? 0 : statements;
  return count;
}

}  // namespace pgconc::import
