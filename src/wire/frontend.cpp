#include "pgconc/wire/frontend.hpp"

#include <cstring>

#include "bytes.hpp"

namespace pgconc::wire {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view none = "\0\0"sv;  ///< as a count of types or formats

void with_one_string(std::string& out, char type, std::string_view text) {
  const std::size_t start = begin_message(out, type);
  append_string(out, text);
  set_length(out, start, out.size());
}

}  // namespace

Encoding::Encoding(std::string_view name, std::string_view sql) {
  if (name.empty()) parse(head, "", sql);
  bind_start = begin_message(head, 'B');
  append_string(head, "");  // the portal
  append_string(head, name);
  head += none;
}

void execute(std::string& out, const Encoding& encoding, const char* const* values, int count) {
  // The end of the Bind asks for text. A Describe of the portal and an Execute follow.
  constexpr std::string_view tail =
      "\0\1\0\0"
      "D\0\0\0\6P\0"
      "E\0\0\0\11\0\0\0\0\0"sv;
  const std::size_t bind_start = out.size() + encoding.bind_start;
  out += encoding.head;
  append_number(out, static_cast<std::uint16_t>(count));
  for (int i = 0; i < count; ++i) {
    const char* const value = values[i];
    const std::size_t length = value == nullptr ? 0 : std::strlen(value);
    append_number(out, value == nullptr ? -1 : static_cast<std::int32_t>(length));
    if (length > 0) out.append(value, length);
  }
  set_length(out, bind_start, out.size() + 4);
  out += tail;
}

void parse(std::string& out, std::string_view name, std::string_view sql) {
  const std::size_t start = begin_message(out, 'P');
  append_string(out, name);
  append_string(out, sql);
  out += none;
  set_length(out, start, out.size());
}

void query(std::string& out, std::string_view sql) {
  with_one_string(out, 'Q', sql);
}

void copy_fail(std::string& out, std::string_view reason) {
  with_one_string(out, 'f', reason);
}

}  // namespace pgconc::wire
