#include "json_log.hpp"

#include <rapidjson/reader.h>

#include "log_file.hpp"

namespace pgconc::history {
namespace {

/// The members that matter, at whatever depth. They point into the object.
struct JsonRecord {
  std::string_view time;
  std::string_view user;
  std::string_view database;
  std::string_view application;
  std::string_view session;
  std::string_view process;
  std::string_view virtual_id;
  std::string_view severity;
  std::string_view sqlstate;
  std::string_view message;
  std::string_view detail;
  std::string_view statement;
  std::string_view azure_severity;
  std::string_view azure_prefix;
  std::string_view cloud_sql_text;
  std::string_view docker_text;
  std::string_view journal_text;
};

std::string_view JsonRecord::*member_named(std::string_view key) {
  // The commonest first, since a search of so few is quicker than a hash.
  static constexpr std::pair<std::string_view, std::string_view JsonRecord::*> members[] = {
      {"timestamp", &JsonRecord::time},
      {"user", &JsonRecord::user},
      {"dbname", &JsonRecord::database},
      {"application_name", &JsonRecord::application},
      {"session_id", &JsonRecord::session},
      {"vxid", &JsonRecord::virtual_id},
      {"error_severity", &JsonRecord::severity},
      {"state_code", &JsonRecord::sqlstate},
      {"message", &JsonRecord::message},
      {"detail", &JsonRecord::detail},
      {"statement", &JsonRecord::statement},
      // CloudNativePG has the names of csvlog's columns.
      {"log_time", &JsonRecord::time},
      {"user_name", &JsonRecord::user},
      {"database_name", &JsonRecord::database},
      {"virtual_transaction_id", &JsonRecord::virtual_id},
      {"sql_state_code", &JsonRecord::sqlstate},
      {"query", &JsonRecord::statement},
      {"errorLevel", &JsonRecord::azure_severity},
      {"prefix", &JsonRecord::azure_prefix},
      {"processId", &JsonRecord::process},
      {"textPayload", &JsonRecord::cloud_sql_text},
      {"@timestamp", &JsonRecord::time},
      {"@message", &JsonRecord::message},
      {"LogFileData", &JsonRecord::message},
      {"log", &JsonRecord::docker_text},
      {"MESSAGE", &JsonRecord::journal_text},
      {"_PID", &JsonRecord::process}};
  for (const auto& [name, member] : members) {
    if (name.size() == key.size() && name[0] == key[0] && name == key) return member;
  }
  return nullptr;
}

/// Its member functions have the names that RapidJSON calls.
class JsonFields : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonFields> {
 public:
  const JsonRecord& record() const { return record_; }
  bool has_list() const { return has_list_; }

  bool StartObject() { return !(has_list_ = arrays_ > 0) && ++objects_ <= deepest; }
  bool EndObject(rapidjson::SizeType /*members*/) { return --objects_ >= 0; }
  bool StartArray() { return ++arrays_ <= deepest; }
  bool EndArray(rapidjson::SizeType /*elements*/) { return --arrays_ >= 0; }

  bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    member_ = member_named({text, length});
    return true;
  }

  /// Numbers come here too.
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    if (member_ != nullptr && arrays_ == 0 && (record_.*member_).empty())
      record_.*member_ = {text, length};
    return true;
  }

 private:
  /// It bounds the parser's recursion.
  static constexpr int deepest = 16;

  JsonRecord record_;
  std::string_view JsonRecord::*member_ = nullptr;
  int objects_ = 0;
  int arrays_ = 0;
  bool has_list_ = false;
};

void fill(Entry& entry, const JsonRecord& record) {
  entry.clear();
  std::string_view time = record.time;
  entry.time = take_time(time);
  entry.session = hash_of(record.session);
  entry.transaction = transaction_id(record.virtual_id, {});
  entry.severity = severity_named(record.severity);
  entry.append(entry.user, record.user);
  entry.append(entry.database, record.database);
  entry.append(entry.application, record.application);
  entry.append(entry.sqlstate, record.sqlstate);
  entry.append(entry.message, record.message);
  entry.append(entry.detail, record.detail);
  entry.append(entry.statement, record.statement);
}

/// Azure has the prefix within the message or beside it, and the details always beside it.
std::string lines_of_azure(const JsonRecord& record) {
  const std::string label = std::string(record.azure_severity) + ":  ";
  std::string_view message = record.message;
  std::string prefix(record.azure_prefix);
  if (const std::size_t end = message.find(label); prefix.empty() && end != std::string::npos) {
    prefix = message.substr(0, end);
    message.remove_prefix(end + label.size());
  }
  std::string lines = prefix + label + indented(message);
  if (!record.detail.empty()) lines += "\n" + prefix + "DETAIL:  " + indented(record.detail);
  if (!record.statement.empty())
    lines += "\n" + prefix + "STATEMENT:  " + indented(record.statement);
  return lines;
}

/// False if it holds no lines.
bool pass_on(const JsonRecord& record, Exported& exported) {
  if (!record.azure_severity.empty()) {
    exported.add(lines_of_azure(record), record.time, record.process);
  } else if (!record.cloud_sql_text.empty()) {
    exported.add(indented(record.cloud_sql_text), record.time);
  } else if (!record.journal_text.empty()) {
    exported.send(in_journal(record.journal_text, record.process));
  } else if (!record.docker_text.empty()) {
    Unwrapped line = in_record(record.docker_text);
    // Docker keeps the line ending, and splits a line at 16 kB.
    line.is_partial = line.text.size() >= 16'000 && !ends_with(line.text, "\n");
    for (const char* ending : {"\n", "\r"})
      line.text.remove_suffix(ends_with(line.text, ending) ? 1 : 0);
    exported.send(line);
  } else if (!record.message.empty()) {
    exported.add(std::string(record.message), record.time);
  } else {
    return false;
  }
  return true;
}

}  // namespace

JsonLog::Found JsonLog::read(std::string_view object, bool is_finished) {
  if (object.empty() || object[0] != '{') return Found::nothing;
  object_ = object;
  JsonFields fields;
  rapidjson::InsituStringStream stream(object_.data());
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  const bool is_whole = !rapidjson::Reader().Parse<flags>(stream, fields).IsError();
  if (fields.has_list()) return Found::list;
  if (fields.record().severity.empty()) {
    return is_whole && exported_ != nullptr && pass_on(fields.record(), *exported_)
               ? Found::record
               : Found::nothing;
  }
  fill(entry_, fields.record());
  entry_.is_too_long = entry_.is_too_long || (!is_whole && object.size() >= LogFile::longest_line);
  if (!is_whole) entry_.ending = is_finished ? Completeness::cut : Completeness::unfinished;
  sink_(entry_);
  return Found::record;
}

bool JsonSplitter::begins_with(std::string_view line) {
  if (!take(line, "[")) return starts_with(line, "{") && trim(line) == "{";
  return trim(line).empty() || starts_with(trim(line), "{");
}

bool JsonSplitter::goes_on_in(std::string_view line) {
  if (open_.empty() || line.empty()) return !open_.empty();
  if (!contains(std::string_view(open_.back() == '[' ? " \t{]," : " \t},\""), line[0])) end();
  return !open_.empty();
}

void JsonSplitter::read(std::string_view line, JsonLog& records) {
  if (line.size() >= LogFile::longest_line) {
    throw UsageError(
        "the log is JSON with a line of over 4 MB. Break it into lines, as with: jq . FILE");
  }
  bool in_string = false;
  std::size_t start = 0;  // of the record, within the line
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (in_string || c == '"') {
      at += c == '\\' ? 1 : 0;
      in_string = in_string != (c == '"');
    } else if (c == '{' || c == '[') {
      if (c == '{' && (open_.empty() || open_.back() == '[')) {
        record_.clear();
        record_depth_ = open_.size();
        start = at;
      }
      open_ += c;
    } else if ((c == '}' || c == ']') && !open_.empty()) {
      open_.pop_back();
      if (record_depth_ != open_.size()) continue;
      record_depth_.reset();
      records.read(record_ += line.substr(start, at + 1 - start));
    }
  }
  if (record_depth_) record_ += line.substr(start);
  if (record_.size() + open_.size() > 2 * LogFile::longest_line) end();
}

void JsonSplitter::end() {
  open_.clear();
  record_.clear();
  record_depth_.reset();
}

}  // namespace pgconc::history
