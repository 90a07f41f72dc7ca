#pragma once

#include <boost/endian/conversion.hpp>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

/// The numbers and strings that messages are made of.
namespace pgconc::wire {

/// A message's type, and its length.
inline constexpr std::size_t header_size = 5;

template <typename Integer>
Integer number_at(const char* bytes) {
  Integer big = 0;
  std::memcpy(&big, bytes, sizeof big);
  return boost::endian::big_to_native(big);
}

/// Reads a body from left to right. Past its end it gives zeros, and is no longer `ok`.
class BodyReader {
 public:
  explicit BodyReader(std::string_view body) : rest_(body) {}

  std::string_view bytes(std::size_t count) {
    ok_ = ok_ && count <= rest_.size();
    if (!ok_) return {};
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  std::string_view string() {
    const std::string_view text = bytes(rest_.find('\0'));
    bytes(1);
    return text;
  }
  template <typename Integer>
  Integer number() {
    const std::string_view big = bytes(sizeof(Integer));
    return ok_ ? number_at<Integer>(big.data()) : Integer{0};
  }

  /// Empty for NULL.
  std::optional<std::string_view> value() {
    const auto length = number<std::uint32_t>();
    return length == UINT32_MAX ? std::nullopt : std::optional(bytes(length));
  }
  bool ok() const { return ok_; }
  bool has_ended_well() const { return ok_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

/// Returns where the message starts.
inline std::size_t begin_message(std::string& out, char type) {
  out += type;
  out += std::string_view("\0\0\0\0", 4);
  return out.size() - 5;
}

inline void set_length(std::string& out, std::size_t start, std::size_t end) {
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&out[start + 1]),
                               static_cast<std::uint32_t>(end - start - 1));
}

template <typename Integer>
void append_number(std::string& out, Integer number) {
  const Integer big = boost::endian::native_to_big(number);
  out.append(reinterpret_cast<const char*>(&big), sizeof big);
}

inline void append_string(std::string& out, std::string_view text) {
  out.append(text) += '\0';
}

}  // namespace pgconc::wire
