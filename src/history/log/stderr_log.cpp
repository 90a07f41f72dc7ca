#include "stderr_log.hpp"

#include <utility>

namespace pgconc::history {
namespace {

/// The word at the end of `head`, as LOG or DETAIL. A prefix need not end in a space.
std::string_view label_ending(std::string_view head) {
  for (const std::string_view label : {"LOG", "DETAIL", "ERROR", "STATEMENT", "FATAL"}) {
    if (!head.empty() && head.back() == label.back() && ends_with(head, label)) return label;
  }
  const auto in_label = [](char c) { return (c >= 'A' && c <= 'Z') || !is_ascii(c); };
  // French puts a space before the colon.
  const auto last = head.rbegin() + (ends_with(head, " ") ? 1 : 0);
  return head.substr(head.rend() - std::find_if_not(last, head.rend(), in_label));
}

/// With log_error_verbosity = verbose, a message begins with its SQLSTATE.
std::string_view take_sqlstate(std::string_view& text) {
  const std::string_view code = text.substr(0, 5);
  if (text.size() < 7 || text.substr(5, 2) != ": " || none_of(code, is_digit)) {
    return {};
  }
  text.remove_prefix(7);
  return code;
}

constexpr std::string_view label_end = ":  ";

/// journalctl shows a tab as spaces.
bool take_indent(std::string_view& text, bool is_syslog) {
  return take(text, "\t") || (is_syslog && take(text, "        "));
}

}  // namespace

bool StderrLog::read(Unwrapped unwrapped, std::string_view line) {
  line_length_ = line.size();
  if (line.empty() || line[0] != '\t') ++lines_;
  if (!unwrapped.is_syslog || line.find("#01") == std::string_view::npos) {
    return follows_server_ = read_piece(unwrapped, line, true);
  }
  const Strings lines = split(without_syslog_escapes(unwrapped.text), '\n');
  for (const std::string& each : lines) {
    // Text in a value may look like these escapes, and must not pass for a statement.
    const bool is_first = &each == &lines.front();
    if (!is_first) unwrapped.number.reset();
    unwrapped.text = unwrapped.numbered_text = each;
    follows_server_ = read_piece(unwrapped, each, is_first);
  }
  return follows_server_;
}

bool StderrLog::read_piece(const Unwrapped& unwrapped, std::string_view line, bool may_begin) {
  std::string_view text = unwrapped.text;
  std::optional<Unwrapped::Number> number = unwrapped.number;
  const bool is_indented = take_indent(text, unwrapped.is_syslog);
  std::optional<Head> head = is_indented ? std::nullopt : read_head(text, unwrapped.process);
  if (!is_indented && !head && unwrapped.was_wrapped && prefixes_.is_given()) {
    // What looked like a wrapper may be part of the prefix that the user gave.
    if ((head = read_head(unwrapped.numbered_text)) || (head = read_head(line))) number.reset();
  }
  const bool begins = head && severity_named(head->label) != Severity::other;
  if (number && number->message && number->piece > 1) may_begin = false;
  if (head && (may_begin || !begins)) {
    Writer& writer = *(latest_ = &writer_named(unwrapped.writer));
    // The file began within a prefix.
    if (lines_ == 2 && std::exchange(first_is_unknown_, false)) unknown_prefix_.clear();
    if (number) follow_number(writer, *number, begins);
    // A wrapper's time is a little late, but may be finer than the prefix's.
    if (std::optional<LogTime>& time = head->fields.time;
        unwrapped.time && (!time || *unwrapped.time - *unwrapped.time % 1000 == *time)) {
      time = unwrapped.time;
    }
    begin(writer, *head, unwrapped.origin);
    add_text(writer, head->text, unwrapped.origin);
    return true;
  }
  Writer* const own = unwrapped.was_wrapped ? known_writer(unwrapped.writer) : latest_;
  if (own != nullptr && (is_indented || number) && (unwrapped.was_wrapped || follows_server_)) {
    if (number) follow_number(*own, *number, false);
    if (own->was_interrupted) mark(*own, Completeness::cut);
    // A numbered piece with no indent is the rest of a long line.
    if (is_indented) add_text(*own, "\n", unwrapped.origin);
    add_text(*own, text, unwrapped.origin);
    latest_ = own;
    has_further_lines_ = true;
    return true;
  }
  if (trim(text).empty()) return follows_server_;
  if (const std::size_t end = text.find(label_end); end < 1000 && unknown_prefix_.empty()) {
    const std::string_view rest = text.substr(end + label_end.size());
    if (!is_indented && (starts_with(rest, "statement: ") || starts_with(rest, "execute ") ||
                         starts_with(rest, "duration: "))) {
      unknown_prefix_ = text.substr(0, end + 1);
      first_is_unknown_ = lines_ == 1;
    }
  }
  // In a log with no wrappers, a line of SQL may look as if it had one.
  if (Writer* const writer = own != nullptr ? own : known_writer("")) {
    interrupt(*writer, contains(line, '\t') ? Completeness::cut : Completeness::doubtful);
    has_further_lines_ = true;
  }
  return false;
}

std::optional<StderrLog::Head> StderrLog::read_head(std::string_view line,
                                                    std::string_view process) {
  constexpr std::size_t longest_prefix = 1000;
  const std::size_t colon = line.substr(0, longest_prefix).find(label_end);
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view label = label_ending(line.substr(0, colon));
  const std::optional<LinePrefix::Fields> fields =
      label.empty() ? std::nullopt : prefixes_.match(line.substr(0, colon - label.size()), process);
  if (!fields) return std::nullopt;
  return Head{*fields, label, line.substr(colon + label_end.size())};
}

void StderrLog::begin(Writer& writer, const Head& head, std::string_view origin) {
  const LinePrefix::Fields& fields = head.fields;
  writer.session = hash_of(fields.session.empty() ? fields.process : fields.session) +
                   3 * hash_of(origin);  // two containers may use the same PIDs
  writer.field = nullptr;
  writer.was_interrupted = false;
  const Severity severity = severity_named(head.label);
  if (severity == Severity::other) {
    if (head.label != "DETAIL" && head.label != "STATEMENT") return;
    const auto field = head.label == "DETAIL" ? &Entry::detail : &Entry::statement;
    for (writer.entry = begun_; writer.entry-- > sent_;) {
      const Entry& entry = ring_[writer.entry % ring_.size()];
      if (entry.session != writer.session) continue;
      // A second one belongs to a message that is not kept, as a NOTICE.
      if ((entry.*field).empty()) writer.field = field;
      break;
    }
    return;
  }
  if (begun_ - sent_ == ring_.size()) sink_(ring_[sent_++ % ring_.size()]);
  writer.entry = begun_++;
  writer.field = &Entry::message;
  Entry& entry = *open_entry(writer);
  entry.clear();
  entry.severity = severity;
  entry.time = fields.time;
  entry.session = writer.session;
  entry.transaction = transaction_id(fields.virtual_id, fields.assigned_id);
  entry.user = fields.user;
  entry.database = fields.database;
  entry.application = fields.application;
  entry.sqlstate = fields.sqlstate;
}

void StderrLog::add_text(Writer& writer, std::string_view text, std::string_view origin) {
  if (Entry* const entry = open_entry(writer)) {
    if (writer.field == &Entry::message) {
      const std::string_view sqlstate = entry->message.empty() ? take_sqlstate(text) : "";
      if (!sqlstate.empty()) entry->sqlstate = sqlstate;
      entry->longest_line = std::max(entry->longest_line, line_length_);
    }
    entry->append(entry->*writer.field, text);
  } else {
    mark(writer, Completeness::cut);
  }
  // Another message begins within this line: two sessions wrote at once, or a log that ends in
  // mid-line was joined to the next. Both are lost, since a value could look the same.
  constexpr std::string_view label = "LOG:  ";
  constexpr std::size_t longest_prefix = 200;
  const std::size_t end = text.find(label);
  if (end == std::string_view::npos) return;
  for (std::size_t start = end - std::min(end, longest_prefix); start < end; ++start) {
    const std::optional<LinePrefix::Fields> fields =
        prefixes_.match(text.substr(start, end - start));
    if (!fields) continue;
    mark(writer, Completeness::cut);
    begin(writer, {*fields, "LOG"}, origin);
    return mark(writer, Completeness::cut);
  }
}

void StderrLog::follow_number(Writer& writer, const Unwrapped::Number& number, bool begins) {
  const std::optional<Unwrapped::Number> last = std::exchange(writer.number, number);
  if (!last) return;
  if (!begins && (number.message != last->message || number.piece - 1 != last->piece)) {
    mark(writer, Completeness::cut);
  } else if (begins && number.message && last->message && *number.message - 1 > *last->message) {
    // Syslog drops lines that come too fast, and the gap may have begun within the last message.
    mark(writer, Completeness::doubtful);
  }
}

void StderrLog::interrupt(Writer& writer, Completeness ending) {
  mark(writer, ending);
  writer.was_interrupted = true;
}

void StderrLog::mark(const Writer& writer, Completeness ending) {
  // Parameters that lack a line show it, by an open quote.
  if (writer.field == nullptr ||
      (writer.field != &Entry::message && ending < Completeness::unfinished))
    return;
  if (Entry* const entry = open_entry(writer)) {
    entry->ending = std::max(entry->ending, ending);
  } else if (ending == Completeness::cut) {
    Entry rest;
    rest.session = writer.session;
    rest.is_late_rest = true;
    sink_(rest);
  }
}

Entry* StderrLog::open_entry(const Writer& writer) {
  return writer.field != nullptr && writer.entry >= sent_ ? &ring_[writer.entry % ring_.size()]
                                                          : nullptr;
}

StderrLog::Writer* StderrLog::known_writer(std::string_view name) {
  const auto found = writers_.find(hash_of(name));
  return found == writers_.end() ? nullptr : &found->second;
}

/// In syslog each of the server's processes is a writer, so those that fell silent are forgotten.
StderrLog::Writer& StderrLog::writer_named(std::string_view name) {
  constexpr std::size_t most_writers = 40'000;
  if (writers_.size() > most_writers) {
    for (auto each = writers_.begin(); each != writers_.end();)
      each =
          each->second.entry + most_writers / 2 < begun_ ? writers_.erase(each) : std::next(each);
    if (writers_.size() > most_writers * 3 / 4) writers_.clear();
  }
  return writers_[hash_of(name)];
}

/// The next file need not be the one that the server wrote next, so no message goes on there.
void StderrLog::end_file(bool in_line) {
  if (in_line && follows_server_) mark(*latest_, Completeness::unfinished);
  for (auto& entry : writers_) interrupt(entry.second, Completeness::last);
  lines_ = 0;
  first_is_unknown_ = false;
}

void StderrLog::flush() {
  while (sent_ < begun_) sink_(ring_[sent_++ % ring_.size()]);
}

}  // namespace pgconc::history
