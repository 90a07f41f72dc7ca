#include "load_errors.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <utility>
#include "pgconc/results/server_text.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::lab {
namespace {

/// A line of a program's own: "psql:FILE:LINE: LABEL: TEXT" or "pg_restore: LABEL: TEXT".
struct Remark {
  std::string where;
  std::string label;
  std::string text;
};

std::optional<Remark> remark_in(std::string_view line) {
  if (!starts_with(line, "psql:") && !starts_with(line, "pg_restore: ")) return std::nullopt;
  line.remove_prefix(line.find(':') + 1);
  Remark remark;
  // The place ends with the first ":123: ".
  for (std::size_t end = line.find(": "); line.substr(0, 1) != " " && end != std::string_view::npos;
       end = line.find(": ", end + 1)) {
    const std::string_view place = line.substr(0, end);
    if (!to_integer(place.substr(place.rfind(':') + 1))) continue;
    remark.where = place;
    line.remove_prefix(end + 1);
    break;
  }
  const std::size_t colon = std::min(line.find(':'), line.size());
  remark.label = trim(line.substr(0, colon));
  remark.text = trim(line.substr(std::min(colon + 1, line.size())));
  return remark;
}

/// The part of a DETAIL or CONTEXT line that says where the fault is, and holds no value.
std::string place_in(const std::string& line) {
  const std::string text(trim(line.substr(line.find(':') + 1)));
  if (starts_with(line, "CONTEXT:  COPY ")) return text.substr(0, text.find(": \""));
  if (starts_with(line, "DETAIL:  Key (")) return text.substr(0, text.find(")=(") + 1);
  return "";
}

}  // namespace

bool LoadError::is(std::initializer_list<std::string_view> prefixes) const {
  const std::string sql = to_lower(one_line(statement.substr(0, 200)));
  return any_of(prefixes, [&](std::string_view prefix) { return starts_with(sql, prefix); });
}

bool LoadError::has(std::string_view words) const {
  return has_text(to_lower(one_line(statement)), words);
}

bool LoadError::is_grant() const {
  return is({"grant ", "revoke ", "alter default privileges "});
}

bool LoadError::is_about_privilege() const {
  return says("permission denied") || says("must be owner") || says("superuser");
}

std::optional<std::string> LoadError::missing(std::string_view kind) const {
  const std::string opening = fmt::format("{} \"", kind);
  const std::size_t end = message.find("\" does not exist");
  if (!starts_with(message, opening) || end == std::string::npos) return std::nullopt;
  return message.substr(opening.size(), end - opening.size());
}

std::vector<LoadError> ErrorReader::read(const Strings& lines) {
  std::vector<LoadError> whole;
  const auto close = [&] {
    if (open_) whole.push_back(*std::exchange(open_, std::nullopt));
  };
  for (const std::string& line : lines) {
    if (const std::optional<Remark> remark = remark_in(line)) {
      if (open_ && remark->label == "STATEMENT") open_->statement = remark->text;
      close();
      constexpr std::string_view failures[] = {"ERROR", "FATAL", "PANIC", "error"};
      if (!contains(failures, remark->label)) continue;
      const std::string message =
          replace_all(replace_all(remark->text, "could not execute query: ", ""), "ERROR:  ", "");
      open_ = LoadError{remark->where, message, ""};
    } else if (!open_) {
      continue;
    } else if (open_->is_grant()) {
      // pg_restore sends all the grants of an object as one command, and so loses them all.
      open_->statement += "\n" + line;
    } else if (starts_with(line, "Command was: ")) {
      open_->statement = trim(line.substr(line.find(':') + 1));
      if (!open_->is_grant()) close();
    } else if (const std::string place = place_in(line); !place.empty()) {
      open_->context = place;
    }
  }
  return whole;
}

std::vector<LoadError> ErrorReader::finish() {
  if (!open_) return {};
  return {*std::exchange(open_, std::nullopt)};
}

std::string LoadError::shown_message() const {
  // pg_restore puts this first, and the server's message after it.
  const bool is_wrapped = starts_with(message, "COPY failed for table ");
  const std::string text = as_utf8(message.substr(is_wrapped ? message.find("\": ") + 3 : 0));
  // The programs give no SQLSTATE, so the words must tell whether a value is quoted.
  constexpr std::string_view openings[] = {": \"", "value \"", "near \"'", "near \"E'", "near \"$"};
  const bool quotes_value =
      any_of(openings, [&](std::string_view opening) { return has_text(text, opening); });
  const std::string code(quotes_value ? sqlstate::invalid_parameter_value : "");
  return one_line(results::without_values({text, code}), 200);
}

std::string as_utf8(std::string_view text) {
  return utf8::replace_invalid(text);
}

}  // namespace pgconc::lab
