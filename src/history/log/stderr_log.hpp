#pragma once

#include <array>
#include <unordered_map>

#include "prefixes.hpp"
#include "wrapper.hpp"

namespace pgconc::history {

/// The format "stderr", also as syslog has it. A message goes on in lines that begin with a tab,
/// and its DETAIL and STATEMENT have lines of their own, which other sessions' lines may come
/// before. So the latest few entries wait before they go to the sink.
///
/// Nothing marks the end of a message. So a line that cannot be placed is never just skipped: it
/// sets the `ending` of the message that it might continue.
class StderrLog {
 public:
  StderrLog(Prefixes prefixes, const EntrySink& sink)
      : prefixes_(std::move(prefixes)), sink_(sink) {}

  /// False for a line that is not the server's.
  bool read(Unwrapped unwrapped, std::string_view line);
  /// `in_line` if the last line had no line ending.
  void end_file(bool in_line);
  /// Sends on the entries that wait.
  void flush();

  /// The first line that looked like a statement, but had another prefix.
  const std::string& unknown_prefix() const { return unknown_prefix_; }
  /// Whether some message has gone on, or may have, beyond its first line.
  bool has_further_lines() const { return has_further_lines_; }

 private:
  /// The first line of a message, or of its DETAIL or the like.
  struct Head {
    LinePrefix::Fields fields;
    std::string_view label;
    std::string_view text;
  };
  /// The lines of one writer keep their order, but those of several may be mixed.
  struct Writer {
    std::size_t entry = 0;                ///< the number of the one that its last line belongs to
    std::string Entry::*field = nullptr;  ///< null if that line was not kept
    std::uint64_t session = 0;
    std::optional<Unwrapped::Number> number;
    bool was_interrupted = false;
  };

  bool read_piece(const Unwrapped& unwrapped, std::string_view line, bool may_begin);
  std::optional<Head> read_head(std::string_view line, std::string_view process = {});
  void begin(Writer& writer, const Head& head, std::string_view origin);
  void add_text(Writer& writer, std::string_view text, std::string_view origin);
  void follow_number(Writer& writer, const Unwrapped::Number& number, bool begins);
  void interrupt(Writer& writer, Completeness ending);
  void mark(const Writer& writer, Completeness ending);
  Entry* open_entry(const Writer& writer);
  Writer& writer_named(std::string_view name);
  Writer* known_writer(std::string_view name);

  Prefixes prefixes_;
  const EntrySink& sink_;
  std::array<Entry, 32> ring_;
  std::size_t begun_ = 0;
  std::size_t sent_ = 0;
  std::unordered_map<std::uint64_t, Writer> writers_;
  Writer* latest_ = nullptr;  ///< of the server's last line
  bool follows_server_ = false;
  bool has_further_lines_ = false;
  std::size_t line_length_ = 0;
  std::int64_t lines_ = 0;  ///< of this file, but for those with a tab
  bool first_is_unknown_ = false;
  std::string unknown_prefix_;
};

}  // namespace pgconc::history
