#include "exported.hpp"

namespace pgconc::history {
namespace {

constexpr std::size_t most_record_bytes = std::size_t{48} << 20U;

/// 0 if it is no time.
std::int64_t microseconds_in(std::string_view text) {
  const std::optional<std::int64_t> count = to_integer(text);
  if (count) return *count > 0 && *count < 100'000'000'000'000 ? *count * 1000 : 0;
  const std::size_t point = text.find('.');
  std::string_view fraction = point == std::string_view::npos ? "" : text.substr(point + 1);
  const std::string digits = std::string(take_while(fraction, is_digit)) + "000000";
  const std::optional<LogTime> time = take_time(text, 'T');
  return time ? *time * 1000 + *to_integer(digits.substr(3, 3)) : 0;
}

}  // namespace

void Exported::add(std::string lines, std::string_view time, std::string_view process) {
  Record record{microseconds_in(time), std::move(lines), std::string(process)};
  if (record.microseconds == 0) {
    flush();
    return send_lines(record);
  }
  bytes_ += 2 * sizeof record + record.lines.size() + process.size();
  records_.push_back(std::move(record));
  if (bytes_ < most_record_bytes) return;
  if (is_newest_first()) {
    throw UsageError(
        "the log has its newest messages first, and is too long to turn around. Export it with the "
        "oldest first, as with gcloud logging read --order=asc");
  }
  flush();
}

bool Exported::is_newest_first() const {
  return !records_.empty() && records_.front().microseconds > records_.back().microseconds;
}

void Exported::flush() {
  if (is_newest_first()) std::reverse(records_.begin(), records_.end());
  sort_by(records_, [](const Record& record) { return record.microseconds; });
  for (const Record& record : records_) send_lines(record);
  records_.clear();
  bytes_ = 0;
}

void Exported::send_lines(const Record& record) const {
  for (std::string_view rest = record.lines; !rest.empty(); take(rest, "\n")) {
    Unwrapped line = in_record(take_while(rest, [](char c) { return c != '\n'; }));
    line.process = record.process;
    if (record.microseconds != 0) line.time = record.microseconds / 1000;
    sink_(line);
  }
}

std::string indented(std::string_view message) {
  return replace_all(replace_all(message, "\n\t", "\n"), "\n", "\n\t");
}

bool ExportedTable::begin(std::string_view line) {
  record_.reset();
  time_column_.reset();
  if (record_.feed(line) != CsvParser::Progress::record) return false;
  for (std::size_t column = 0; column < record_.size(); ++column) {
    const std::string_view name = record_[column].value_or("");
    // This is csvlog, copied from a table.
    if (name == "error_severity") {
      text_column_.reset();
      return false;
    }
    if (name == "timestamp" || name == "@timestamp") time_column_ = column;
    if (name != "message" && name != "@message" && name != "textPayload") continue;
    text_column_ = column;
    needs_tabs_ = name == "textPayload";
  }
  return text_column_.has_value();
}

bool ExportedTable::read(std::string_view line) {
  if (!text_column_) return false;
  const CsvParser::Progress progress = record_.feed(line);
  open_bytes_ = progress == CsvParser::Progress::in_quotes ? open_bytes_ + line.size() + 1 : 0;
  if (progress == CsvParser::Progress::malformed || open_bytes_ > 3 * longest_message)
    throw UsageError("the log is a CSV file with a quote out of place. Export it as JSON");
  if (progress != CsvParser::Progress::record) return true;
  const auto field = [&](std::optional<std::size_t> column) {
    return column && *column < record_.size() ? record_[*column].value_or("") : "";
  };
  const std::string_view text = field(text_column_);
  if (!text.empty())
    exported_.add(needs_tabs_ ? indented(text) : std::string(text), field(time_column_));
  return true;
}

}  // namespace pgconc::history
