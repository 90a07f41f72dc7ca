#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

struct gzFile_s;

namespace pgconc::history {

/// The lines of a file, which may be compressed with gzip. Throws `UsageError`.
class LogFile {
 public:
  /// "-" is standard input.
  explicit LogFile(const std::string& path);

  /// Without its line ending, and valid until the next call. A line is cut at `longest_line`.
  std::optional<std::string_view> next_line();

  const std::string& name() const { return name_; }
  std::int64_t bytes() const { return bytes_; }
  /// Whether the file ended in the line that was last returned.
  bool ended_in_line() const { return ended_in_line_; }
  /// Whether the compressed data stopped early.
  bool is_truncated() const { return is_truncated_; }

  static constexpr std::size_t longest_line = std::size_t{4} << 20U;

 private:
  bool fill();
  void read_start();

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::unique_ptr<char[]> buffer_;
  std::string_view unread_;
  std::int64_t bytes_ = 0;
  bool has_carriage_returns_ = false;
  bool in_long_line_ = false;
  bool ended_in_line_ = false;
  bool is_truncated_ = false;
};

}  // namespace pgconc::history
