#include "pgconc/sql/tags.hpp"

#include <charconv>

#include "pgconc/base/scan.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::sql {
namespace {

std::string url_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned byte = 0;
    const char* const digits = text.data() + i + 1;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return decoded;
}

/// Only a path and a line, since this goes into a script's comment and into reports.
std::string source_in(const std::string& value) {
  std::string_view rest = value;
  const std::string path(take_while(rest, [](char c) {
    return is_letter(c) || is_digit(c) || contains(std::string_view("/._-"), c);
  }));
  take_while(rest, [](char c) { return c == ':' || c == ' '; });
  const std::string line(take_while(rest, [](char c) { return is_digit(c); }));
  return !contains(path, '.') ? "" : line.empty() ? path : path + ":" + line;
}

}  // namespace

Tags::Tags(std::string_view comments) {
  std::string_view controller;
  std::string_view action;
  std::string_view other_route;
  const auto is_in_key = [](char c) { return is_letter(c) || c == '_' || c == '-'; };
  while (!comments.empty()) {
    take_while(comments, [&](char c) { return !is_in_key(c); });
    const std::string_view key = take_while(comments, is_in_key);
    if (!take(comments, "=") && !take(comments, ":")) continue;
    const bool is_quoted = take(comments, "'");
    const std::string_view value = trim(
        take_while(comments, [&](char c) { return is_quoted ? c != '\'' : c != ',' && c != '*'; }));
    if (key == "traceparent") {
      // The version, the trace, the span and flags. Each statement may have its own span.
      request = value.substr(0, value.find('-', 3));
    } else if (key == "request_id" || key == "trace_id" || key == "correlation_id" ||
               key == "job_id" || key == "jid") {
      request = value;
    } else if (key == "controller" || key == "namespaced_controller") {
      controller = value;
    } else if (key == "action") {
      action = value;
    } else if (key == "job" || key == "route" || key == "endpoint_id") {
      other_route = value;
    } else if (key == "source_location" || key == "line" || key == "file") {
      source = source_in(url_decoded(value));
    }
  }
  route = url_decoded(controller.empty() ? other_route : controller);
  if (!action.empty()) route += (route.empty() ? "" : " ") + url_decoded(action);
  if (valid_utf8_prefix(route) != route.size()) route.clear();
}

}  // namespace pgconc::sql
