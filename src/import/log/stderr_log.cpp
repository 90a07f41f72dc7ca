#include "stderr_log.hpp"

namespace pgconc::import {
namespace {

/// The word at the end of `head`, as LOG or DETAIL. A prefix need not end in a space.
std::string_view label_ending(std::string_view head) {
  for (const std::string_view label : {"LOG", "DETAIL", "ERROR", "STATEMENT", "FATAL"}) {
    if (ends_with(head, label)) return label;
  }
  const auto in_label = [](char c) { return (c >= 'A' && c <= 'Z') || !is_ascii(c); };
  // French puts a space before the colon.
  const auto last = head.rbegin() + (ends_with(head, " ") ? 1 : 0);
  return head.substr(head.rend() - std::find_if_not(last, head.rend(), in_label));
}

/// With log_error_verbosity = verbose, a message begins with its SQLSTATE.
std::string_view take_sqlstate(std::string_view& text) {
  const std::string_view code = text.substr(0, 5);
  if (text.size() < 7 || text.substr(5, 2) != ": " ||
      std::none_of(code.begin(), code.end(), is_digit)) {
    return {};
  }
  text.remove_prefix(7);
  return code;
}

}  // namespace

bool StderrLog::read(std::string_view line) {
  if (take(line, "\t")) {
    if (open_field_ != nullptr) {
      open_entry_->append(*open_field_, "\n");
      open_entry_->append(*open_field_, line);
    }
    return in_message_;
  }
  open_field_ = nullptr;
  in_message_ = false;
  constexpr std::size_t longest_prefix = 1000;
  const std::size_t colon = line.substr(0, longest_prefix).find(":  ");
  if (colon == std::string_view::npos) return false;
  const std::string_view label = label_ending(line.substr(0, colon));
  const std::string_view prefix = line.substr(0, colon - label.size());
  const std::string_view text = line.substr(colon + 3);
  const std::optional<LinePrefix::Fields> fields = label.empty() ? std::nullopt : match(prefix);
  if (!fields) {
    const bool is_statement = starts_with(text, "statement: ") || starts_with(text, "execute ") ||
                              starts_with(text, "duration: ");
    if (is_statement && unknown_prefix_.empty()) unknown_prefix_ = line.substr(0, colon + 1);
    return false;
  }
  in_message_ = true;
  begin(*fields, label, text);
  return true;
}

std::optional<LinePrefix::Fields> StderrLog::match(std::string_view prefix) {
  for (LinePrefix& candidate : prefixes_) {
    std::optional<LinePrefix::Fields> fields = candidate.match(prefix);
    if (!fields) continue;
    if (&candidate != &prefixes_.front()) std::swap(candidate, prefixes_.front());
    return fields;
  }
  return std::nullopt;
}

void StderrLog::begin(const LinePrefix::Fields& fields, std::string_view label,
                      std::string_view text) {
  const std::uint64_t session = hash_of(fields.session.empty() ? fields.process : fields.session);
  const Severity severity = severity_named(label);
  if (severity == Severity::other) {
    open_entry_ = latest_of(session);
    if (open_entry_ == nullptr || (label != "DETAIL" && label != "STATEMENT")) return;
    std::string& field = label == "DETAIL" ? open_entry_->detail : open_entry_->statement;
    // A second one belongs to a message that is not kept, as a NOTICE.
    if (!field.empty()) return;
    open_field_ = &field;
  } else {
    if (begun_ - sent_ == ring_.size()) sink_(ring_[sent_++ % ring_.size()]);
    Entry& entry = ring_[begun_++ % ring_.size()];
    entry.clear();
    entry.severity = severity;
    entry.time = fields.time;
    entry.session = session;
    entry.user = fields.user;
    entry.database = fields.database;
    entry.application = fields.application;
    entry.sqlstate = take_sqlstate(text);
    if (entry.sqlstate.empty()) entry.sqlstate = fields.sqlstate;
    open_entry_ = &entry;
    open_field_ = &entry.message;
  }
  open_entry_->append(*open_field_, text);
}

Entry* StderrLog::latest_of(std::uint64_t session) {
  for (std::size_t number = begun_; number-- > sent_;) {
    if (Entry& entry = ring_[number % ring_.size()]; entry.session == session) return &entry;
  }
  return nullptr;
}

void StderrLog::flush(std::size_t kept) {
  while (sent_ + kept < begun_) sink_(ring_[sent_++ % ring_.size()]);
  open_field_ = nullptr;
}

}  // namespace pgconc::import
