#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "pgconc/base/error.hpp"
#include "pgconc/results/fields.hpp"
#include "pgconc/results/histogram.hpp"

/// Values as bytes, exactly: JSON would alter text that is not UTF-8. A number takes eight bytes,
/// lowest first. A struct is what its own `fields` lists, or else `fields(serializer, value)`.
namespace pgconc::bench::ranks {

class Serializer {
 public:
  /// For writing.
  Serializer() = default;
  /// For reading. It throws `RunError` on bytes that no writer made.
  explicit Serializer(std::string bytes) : bytes_(std::move(bytes)), reading_(true) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (pass(values), ...);
  }

  std::string take() { return std::move(bytes_); }
  void expect_end() const { expect(position_ == bytes_.size()); }

 private:
  static void expect(bool condition) {
    if (!condition)
      throw RunError(
          "a message between ranks is damaged. Check that all ranks run the same build of pgconc");
  }

  void word(std::uint64_t& value) {
    if (reading_) {
      expect(bytes_.size() - position_ >= 8);
      value = 0;
    }
    for (unsigned shift = 0; shift < 64; shift += 8) {
      if (reading_) {
        value |= std::uint64_t{static_cast<unsigned char>(bytes_[position_++])} << shift;
      } else {
        bytes_.push_back(static_cast<char>(value >> shift));
      }
    }
  }

  /// Every item takes a byte at least, which bounds what a damaged length can allocate.
  std::size_t length(std::uint64_t size) {
    word(size);
    expect(!reading_ || size <= bytes_.size() - position_);
    return size;
  }

  template <typename T>
  void pass(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      auto bits = static_cast<std::uint64_t>(value);
      word(bits);
      value = static_cast<T>(bits);
    } else if constexpr (results::has_fields<T>) {
      T::fields([&](auto /*key*/, auto member, auto... rule) {
        if constexpr (!(std::is_same_v<decltype(rule), results::OfWhole> || ...))
          this->pass(value.*member);
      });
    } else if constexpr (!std::is_empty_v<T>) {
      fields(*this, value);
    }
  }
  void pass(double& value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    word(bits);
    std::memcpy(&value, &bits, sizeof bits);
  }
  void pass(Duration& value) {
    Duration::rep count = value.count();
    pass(count);
    value = Duration(count);
  }
  void pass(std::string& text) {
    const std::size_t size = length(text.size());
    if (reading_) {
      text = bytes_.substr(position_, size);
      position_ += size;
    } else {
      bytes_ += text;
    }
  }
  void pass(results::Histogram& histogram) {
    auto [min, max, sum, buckets] = histogram.sparse();
    (*this)(min, max, sum, buckets);
    if (reading_) histogram = results::Histogram({min, max, sum, std::move(buckets)});
  }
  template <typename First, typename Second>
  void pass(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <typename T>
  void pass(std::optional<T>& value) {
    bool present = value.has_value();
    pass(present);
    if (reading_) value = present ? std::optional(T()) : std::nullopt;
    if (value) pass(*value);
  }
  template <typename T>
  void pass(std::vector<T>& items) {
    items.resize(length(items.size()));
    for (T& item : items) pass(item);
  }
  template <typename Key, typename T, typename Less>
  void pass(std::map<Key, T, Less>& map) {
    std::vector<std::pair<Key, T>> entries(map.begin(), map.end());
    pass(entries);
    if (reading_) map = {entries.begin(), entries.end()};
  }
  template <typename... Types>
  void pass(std::variant<Types...>& value) {
    std::uint64_t index = value.index();
    word(index);
    expect(index < sizeof...(Types));
    std::uint64_t candidate = 0;
    if (reading_) ((candidate++ == index ? void(value.template emplace<Types>()) : void()), ...);
    std::visit([this](auto& held) { this->pass(held); }, value);
  }

  std::string bytes_;
  std::size_t position_ = 0;
  bool reading_ = false;
};

}  // namespace pgconc::bench::ranks
