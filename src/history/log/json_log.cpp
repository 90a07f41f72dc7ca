#include "json_log.hpp"

#include <rapidjson/reader.h>

#include "log_file.hpp"

namespace pgconc::history {
namespace {

/// Its member functions have the names that RapidJSON calls.
class JsonFields : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonFields> {
 public:
  explicit JsonFields(Entry& entry) : entry_(entry) {}

  bool has_severity() const { return has_severity_; }

  /// The server nests nothing, and refusing it bounds the parser's recursion.
  bool StartObject() { return ++objects_ == 1; }
  static bool StartArray() { return false; }

  bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    key_ = {text, length};
    return true;
  }

  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    std::string_view value(text, length);
    if (key_ == "timestamp") {
      entry_.time = take_time(value);
    } else if (key_ == "session_id") {
      entry_.session = hash_of(value);
    } else if (key_ == "vxid") {
      entry_.transaction = transaction_id(value, {});
    } else if (key_ == "error_severity") {
      entry_.severity = severity_named(value);
      has_severity_ = true;
    } else if (std::string* const field = field_of_key()) {
      entry_.append(*field, value);
    }
    return true;
  }

 private:
  std::string* field_of_key() {
    if (key_ == "user") return &entry_.user;
    if (key_ == "dbname") return &entry_.database;
    if (key_ == "message") return &entry_.message;
    if (key_ == "detail") return &entry_.detail;
    if (key_ == "application_name") return &entry_.application;
    if (key_ == "state_code") return &entry_.sqlstate;
    return key_ == "statement" ? &entry_.statement : nullptr;
  }

  Entry& entry_;
  std::string_view key_;
  int objects_ = 0;
  bool has_severity_ = false;
};

}  // namespace

bool JsonLog::read(std::string_view line, bool is_finished) {
  if (!starts_with(line, "{")) return false;
  line_ = line;
  entry_.clear();
  JsonFields fields(entry_);
  rapidjson::InsituStringStream stream(line_.data());
  const bool is_whole =
      !rapidjson::Reader().Parse<rapidjson::kParseInsituFlag>(stream, fields).IsError();
  if (!fields.has_severity()) return false;
  entry_.is_too_long = entry_.is_too_long || (!is_whole && line.size() >= LogFile::longest_line);
  if (!is_whole) entry_.ending = is_finished ? Completeness::cut : Completeness::unfinished;
  sink_(entry_);
  return true;
}

}  // namespace pgconc::history
