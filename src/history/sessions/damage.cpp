#include "pgconc/history/overview.hpp"

namespace pgconc::history {

void Damage::note_statement(std::size_t line, const sql::Form& form) {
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

}  // namespace pgconc::history
