#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pgconc/base/prefetch.hpp"

/// What a server sends in PostgreSQL's protocol. Nothing here trusts it.
namespace pgconc::wire {

struct Message {
  char type = 0;
  std::string_view body;  ///< empty for one that is skipped
};

/// Cuts a stream into messages. Its buffer grows only with bytes that have come and are wanted.
class MessageReader {
 public:
  enum class Found : std::uint8_t { message, nothing, garbage };

  /// Rows that are not wanted, COPY data and notifications are skipped: they are found by their
  /// header, and the rest is dropped as it comes. A body lasts until the next `room`.
  Found next(Message& message, bool wants_rows);

  /// Where to put more bytes, and how many fit. Then `add` says how many came.
  std::pair<char*, std::size_t> room();
  void add(std::size_t count) {
    end_ += count;
    was_filled_ = end_ == buffer_.size();
  }

  bool is_between_messages() const { return start_ == end_ && to_skip_ == 0; }
  void prefetch() const { pgconc::prefetch(buffer_.data(), 2); }

 private:
  std::vector<char> buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t to_skip_ = 0;
  bool was_filled_ = false;
};

/// Of an ErrorResponse or a NoticeResponse. They point into its body.
struct ErrorFields {
  std::string_view severity;  ///< in English
  std::string_view sqlstate;
  std::string_view message;
  std::string_view detail;
  std::string_view context;
  std::string_view source_file;
};

/// False if it is malformed.
bool read_error(std::string_view body, ErrorFields& fields);

/// The rows of one result. Each of the functions that fill it is false for a malformed message.
class RowBuffer {
 public:
  /// For a result with no columns.
  void clear();
  bool describe(std::string_view body);
  /// Unless it `keeps_all`, the row replaces the one before.
  bool add(std::string_view body, bool keeps_all);

  int count() const { return count_; }
  /// With those that were replaced.
  std::int64_t total() const { return total_; }
  int columns() const { return static_cast<int>(columns_); }
  const char* name(int column) const { return &text_[starts_[column]]; }
  /// A null pointer for NULL.
  const char* value(int row, int column) const {
    const std::size_t start = starts_[(static_cast<std::size_t>(row) + 1) * columns_ + column];
    return start == std::string::npos ? nullptr : &text_[start];
  }

 private:
  void keep(std::string_view text);

  // The names, and then each row's values. A NULL starts at `npos`.
  std::string text_;
  std::vector<std::size_t> starts_;
  std::size_t names_size_ = 0;
  std::size_t columns_ = 0;
  int count_ = 0;
  std::int64_t total_ = 0;
};

}  // namespace pgconc::wire
