#pragma once

#include "pgconc/base/prefetch.hpp"
#include "transport.hpp"

/// What a server sends in PostgreSQL's protocol. Nothing here trusts it.
namespace pgconc::engine::backend {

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

/// Fills in the fields of an ErrorResponse or a NoticeResponse. False if it is malformed.
bool read_error(std::string_view body, Response& response, std::string_view& severity);

/// The rows of one result. Each of the functions that fill it is false for a malformed message.
class RowBuffer final : public RowView {
 public:
  /// For a result with no columns.
  void clear();
  bool describe(std::string_view body);
  /// Unless it `keeps_all`, the row replaces the one before.
  bool add(std::string_view body, bool keeps_all);

  int count() const override { return count_; }
  std::int64_t total() const override { return total_; }
  int columns() const override { return static_cast<int>(columns_); }
  const char* name(int column) const override { return &text_[starts_[column]]; }
  const char* value(int row, int column) const override;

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

}  // namespace pgconc::engine::backend
