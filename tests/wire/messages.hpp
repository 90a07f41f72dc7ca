#pragma once

#include "pgconc/base/text.hpp"

/// A server's messages, written without the code that is tested.
namespace pgconc::wire::written {

inline std::string big_endian(std::size_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8U * bytes));
  return text;
}

inline std::string message(char type, const std::string& body = "") {
  return type + big_endian(body.size() + 4, 4) + body;
}

inline std::string columns(const Strings& names) {
  std::string body = big_endian(names.size(), 2);
  for (const std::string& name : names) body += name + std::string(19, '\0');
  return message('T', body);
}

inline std::string row(const Strings& values) {
  std::string body = big_endian(values.size(), 2);
  for (const std::string& value : values)
    body += value == "NULL" ? big_endian(UINT32_MAX, 4) : big_endian(value.size(), 4) + value;
  return message('D', body);
}

}  // namespace pgconc::wire::written
