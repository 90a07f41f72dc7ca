#include "pgconc/wire/backend.hpp"

#include <algorithm>
#include <cstring>

#include "bytes.hpp"

namespace pgconc::wire {
namespace {

/// Small buffers share pages and cache lines. One that a read fills grows, up to the second size.
constexpr std::size_t first_room = 512;
constexpr std::size_t ample_room = 65'536;

/// The server cannot build a message of over a gigabyte, and libpq has the same limit for the rest.
std::size_t longest_body(char type) {
  constexpr std::size_t gigabyte = std::size_t{1} << 30U;
  const bool may_be_long =
      type == 'D' || type == 'T' || type == 'd' || type == 'E' || type == 'N' || type == 'A';
  return may_be_long ? gigabyte : 30'000;
}

}  // namespace

MessageReader::Found MessageReader::next(Message& message, bool wants_rows) {
  const std::size_t dropped = std::min(to_skip_, end_ - start_);
  start_ += dropped;
  to_skip_ -= dropped;
  if (end_ - start_ < header_size) return Found::nothing;
  const char* const header = &buffer_[start_];
  const char type = header[0];
  // A length below 4 wraps around.
  const std::size_t length = number_at<std::uint32_t>(header + 1) - std::size_t{4};
  if (length > longest_body(type)) return Found::garbage;
  if ((type == 'D' && !wants_rows) || type == 'd' || type == 'A') {
    message = {type, {}};
    to_skip_ = header_size + length;
    return Found::message;
  }
  if (end_ - start_ < header_size + length) return Found::nothing;
  message = {type, {header + header_size, length}};
  start_ += header_size + length;
  return Found::message;
}

std::pair<char*, std::size_t> MessageReader::room() {
  if (start_ > 0) {
    end_ -= start_;
    if (end_ > 0) std::memmove(buffer_.data(), &buffer_[start_], end_);
    start_ = 0;
  }
  if (2 * end_ >= buffer_.size() ||
      (std::exchange(was_filled_, false) && buffer_.size() < ample_room))
    buffer_.resize(std::max(first_room, 2 * buffer_.size()));
  return {&buffer_[end_], buffer_.size() - end_};
}

bool read_error(std::string_view body, ErrorFields& fields) {
  fields = {};
  BodyReader reader(body);
  while (const auto code = reader.number<std::uint8_t>()) {
    const std::string_view text = reader.string();
    if (code == 'V') fields.severity = text;
    if (code == 'C') fields.sqlstate = text;
    if (code == 'M') fields.message = text;
    if (code == 'D') fields.detail = text;
    if (code == 'W') fields.context = text;
    if (code == 'F') fields.source_file = text;
  }
  return reader.has_ended_well();
}

void RowBuffer::clear() {
  text_.clear();
  starts_.clear();
  names_size_ = columns_ = 0;
  total_ = count_ = 0;
}

bool RowBuffer::describe(std::string_view body) {
  constexpr std::size_t bytes_after_name = 18;
  clear();
  BodyReader reader(body);
  for (auto left = reader.number<std::uint16_t>(); left > 0 && reader.ok(); --left) {
    keep(reader.string());
    reader.bytes(bytes_after_name);
  }
  columns_ = starts_.size();
  names_size_ = text_.size();
  return reader.has_ended_well();
}

bool RowBuffer::add(std::string_view body, bool keeps_all) {
  if (!keeps_all) {
    text_.resize(names_size_);
    starts_.resize(columns_);
    count_ = 0;
  }
  BodyReader reader(body);
  if (reader.number<std::uint16_t>() != columns_) return false;
  for (std::size_t column = 0; column < columns_; ++column) {
    const std::optional<std::string_view> value = reader.value();
    value ? keep(*value) : starts_.push_back(std::string::npos);
  }
  ++count_;
  ++total_;
  return reader.has_ended_well();
}

void RowBuffer::keep(std::string_view text) {
  starts_.push_back(text_.size());
  text_.append(text) += '\0';
}

}  // namespace pgconc::wire
