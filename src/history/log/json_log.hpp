#pragma once

#include "exported.hpp"

namespace pgconc::history {

/// A JSON object that is a message, as in the format "jsonlog" and from CloudNativePG, or that
/// holds lines of a log, as from Docker, journald and the clouds' log services.
class JsonLog {
 public:
  enum class Found : std::uint8_t {
    nothing,
    record,
    list,  ///< of objects, to be read one by one
  };

  /// With no `exported`, it reads only messages.
  explicit JsonLog(const EntrySink& sink, Exported* exported = nullptr)
      : sink_(sink), exported_(exported) {}

  Found read(std::string_view object, bool is_finished = true);

 private:
  const EntrySink& sink_;
  Exported* exported_;
  std::string object_;  ///< the parser decodes strings in place
  Entry entry_;
};

/// Finds the records in JSON that spans lines or has lists: the objects that are no member of
/// another, and hold no list of objects. A whole document may not fit into memory.
class JsonSplitter {
 public:
  static bool begins_with(std::string_view line);

  /// Whether the line is the next of a document that has begun.
  bool goes_on_in(std::string_view line);
  void read(std::string_view line, JsonLog& records);
  void end();

 private:
  std::string open_;  ///< the brackets and braces
  std::string record_;
  std::optional<std::size_t> record_depth_;
};

}  // namespace pgconc::history
