#pragma once

#include <string>
#include <string_view>

/// What a client sends in PostgreSQL's protocol, byte for byte as libpq does. Each function appends
/// to `out`.
namespace pgconc::wire {

/// The bytes of an execution that come before its values.
struct Encoding {
  /// With no `name`, the text is parsed each time.
  Encoding(std::string_view name, std::string_view sql);

  std::string head;
  std::size_t bind_start = 0;
};

/// The values are text, and a null pointer is NULL.
void execute(std::string& out, const Encoding& encoding, const char* const* values, int count);
void parse(std::string& out, std::string_view name, std::string_view sql);
void query(std::string& out, std::string_view sql);
void copy_fail(std::string& out, std::string_view reason);

inline constexpr std::string_view sync{"S\0\0\0\4", 5};
inline constexpr std::string_view flush{"H\0\0\0\4", 5};

}  // namespace pgconc::wire
