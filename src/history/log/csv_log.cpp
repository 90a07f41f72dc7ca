#include "csv_log.hpp"

namespace pgconc::history {
namespace {

/// Later versions only add columns at the end.
enum CsvColumn : std::size_t {
  time_column = 0,
  user_column = 1,
  database_column = 2,
  session_column = 5,
  virtual_id_column = 9,
  severity_column = 11,
  sqlstate_column = 12,
  message_column = 13,
  detail_column = 14,
  statement_column = 19,
  application_column = 22,
};

bool begins_record(std::string_view line) {
  return take_time(line) && take_zone(line) && take(line, ",");
}

}  // namespace

bool CsvLog::read(std::string_view line, bool is_finished) {
  using Progress = CsvParser::Progress;
  const bool goes_on = open_bytes_ > 0;
  if (!goes_on && !begins_record(line)) return false;
  const Progress progress = record_.feed(line);
  if (progress == Progress::malformed) {
    // A record that was cut short shows as a misplaced quote in the next one.
    give_up(Completeness::cut);
    return goes_on && read(line, is_finished);
  }
  if (progress == Progress::record) {
    open_bytes_ = 0;
    return send(record_.size() > application_column ? Completeness::whole
                : is_finished                       ? Completeness::cut
                                                    : Completeness::unfinished);
  }
  if (!goes_on) first_line_ = line;
  open_bytes_ += line.size() + 1;
  if (open_bytes_ > 3 * longest_message) give_up(Completeness::cut);
  return true;
}

void CsvLog::give_up(Completeness ending) {
  if (open_bytes_ == 0) return;
  record_.reset();
  if (record_.feed(first_line_ + '"') == CsvParser::Progress::record) send(ending);
  record_.reset();
  open_bytes_ = 0;
}

bool CsvLog::send(Completeness ending) {
  if (record_.size() <= sqlstate_column) return false;
  const auto column = [&](std::size_t index) {
    return index < record_.size() ? record_[index].value_or("") : "";
  };
  entry_.clear();
  std::string_view time = column(time_column);
  entry_.time = take_time(time);
  entry_.session = hash_of(column(session_column));
  entry_.transaction = transaction_id(column(virtual_id_column), {});
  entry_.severity = severity_named(column(severity_column));
  entry_.user = column(user_column);
  entry_.database = column(database_column);
  entry_.application = column(application_column);
  entry_.sqlstate = column(sqlstate_column);
  entry_.append(entry_.message, column(message_column));
  entry_.append(entry_.detail, column(detail_column));
  entry_.append(entry_.statement, column(statement_column));
  entry_.is_too_long = entry_.is_too_long || open_bytes_ > 3 * longest_message;
  entry_.ending = ending;
  // A log_line_prefix may have commas too.
  if (ending != Completeness::whole && entry_.severity == Severity::translated) return false;
  sink_(entry_);
  return true;
}

}  // namespace pgconc::history
