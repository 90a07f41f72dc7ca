#include "log_parser.hpp"

#include <utility>

#include "log_file.hpp"

namespace pgconc::history {

bool LogParser::read_line(std::string_view line, bool is_finished) {
  if (std::exchange(is_at_start_, false) && table_.begin(line)) return false;
  if (table_.read(line)) return false;
  if (csv_.is_open() && csv_writer_.empty() && csv_.read(line, is_finished)) return false;
  if (document_.goes_on_in(line) || (!is_plain_ && JsonSplitter::begins_with(line))) {
    document_.read(line, json_);
    return false;
  }
  return read_unwrapped(unwrap(line), line, json_, is_finished);
}

bool LogParser::read_unwrapped(Unwrapped unwrapped, std::string_view line, JsonLog& json,
                               bool is_finished) {
  std::string joined;
  if (unwrapped.is_partial || !partial_.empty()) {
    partial_ += unwrapped.text.substr(0, LogFile::longest_line - partial_.size());
    if (unwrapped.is_partial) return false;
    joined.swap(partial_);
    line = unwrapped.text = unwrapped.numbered_text = joined;
  }
  if ((!csv_.is_open() || unwrapped.writer == csv_writer_) &&
      csv_.read(unwrapped.text, is_finished)) {
    csv_writer_ = unwrapped.writer;
    return false;
  }
  const bool is_outermost = &json == &json_;
  // In a log of several programs, the others' JSON is not the server's.
  JsonLog& reader = is_plain_ || !unwrapped.writer.empty() ? exported_json_ : json;
  const JsonLog::Found found = reader.read(unwrapped.text, is_finished);
  if (found == JsonLog::Found::record) return false;
  if (found == JsonLog::Found::list && &reader == &json_) {
    document_.read(unwrapped.text, json_);
    document_.end();
    return false;
  }
  is_plain_ = (stderr_.read(unwrapped, line) && is_outermost) || is_plain_;
  return true;
}

void LogParser::end_file(std::string_view unfinished_line) {
  bool in_line = !unfinished_line.empty() && read_line(unfinished_line, false);
  exported_.flush();
  if (!partial_.empty()) in_line = read_unwrapped(in_record({}), {}, exported_json_, false);
  csv_.give_up(Completeness::unfinished);
  stderr_.end_file(in_line);
  document_.end();
  table_.end();
  is_at_start_ = true;
  is_plain_ = false;
}

void LogParser::flush() {
  exported_.flush();
  stderr_.flush();
}

}  // namespace pgconc::history
