#include "load_errors.hpp"

#include <fmt/core.h>

#include <utility>

#include "pgconc/base/error.hpp"

namespace pgconc::lab {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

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

enum class Severity { fatal, silent, noted };

/// The server's messages are matched only for errors in a throwaway cluster, which speaks English.
Severity severity_of(const LoadError& error, bool is_dump) {
  const std::string sql = to_lower(one_line(error.statement));
  const auto is = [&](std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return starts_with(sql, prefix); });
  };
  // A psql from before August 2025 does not know these, which only restrain psql itself.
  if (starts_with(error.message, "invalid command \\restrict") ||
      starts_with(error.message, "invalid command \\unrestrict")) {
    return Severity::silent;
  }
  if (is({"create subscription ", "alter subscription ", "refresh materialized view "}))
    return Severity::noted;
  // In a script these could abort a transaction, which a dump does not open.
  const Severity harmless = is_dump ? Severity::silent : Severity::noted;
  const bool drops = is({"drop "}) || (is({"alter "}) && mentions(sql, " drop "));
  if (drops && mentions(error.message, "does not exist")) return harmless;
  if (is({"drop database ", "drop role ", "drop tablespace ", "create tablespace ",
          "alter tablespace ", "set default_tablespace "})) {
    return harmless;
  }
  if (is({"create database ", "create role ", "create user "}) &&
      mentions(error.message, "already exists")) {
    return harmless;
  }
  if (!is_dump || error.missing("role")) return Severity::fatal;
  if (is({"comment on ", "security label "}) || (is({"alter "}) && mentions(sql, " owner to ")) ||
      (is({"grant ", "revoke "}) && mentions(sql, " on tablespace "))) {
    return Severity::silent;
  }
  // pg_dump 17 and later write this whatever the server. pg_restore's own has no place.
  if (is({"set transaction_timeout "}))
    return error.where.empty() ? Severity::silent : Severity::noted;
  return is({"alter database ", "alter role "}) && mentions(sql, " set ") ? Severity::noted
                                                                          : Severity::fatal;
}

}  // namespace

std::optional<std::string> LoadError::missing(std::string_view kind) const {
  const std::string opening = fmt::format("{} \"", kind);
  const std::size_t end = message.find("\" does not exist");
  if (!starts_with(message, opening) || end == std::string::npos) return std::nullopt;
  return message.substr(opening.size(), end - opening.size());
}

std::vector<LoadError> ErrorReader::read(const Strings& lines) {
  std::vector<LoadError> whole;
  const auto close = [&](std::string_view statement) {
    if (!open_) return;
    open_->statement = statement;
    whole.push_back(*std::exchange(open_, std::nullopt));
  };
  for (const std::string& line : lines) {
    if (const std::optional<Remark> remark = remark_in(line)) {
      close(remark->label == "STATEMENT" ? remark->text : "");
      constexpr std::string_view failures[] = {"ERROR", "FATAL", "PANIC", "error"};
      if (!contains(failures, remark->label)) continue;
      const std::string message =
          replace_all(replace_all(remark->text, "could not execute query: ", ""), "ERROR:  ", "");
      open_ = LoadError{remark->where, message, ""};
    } else if (starts_with(line, "Command was: ")) {
      close(trim(line.substr(line.find(':') + 1)));
    } else if (open_ && (starts_with(line, "DETAIL:  ") || starts_with(line, "CONTEXT:  COPY "))) {
      if (!ends_with(open_->message, ".")) open_->message += ".";
      open_->message += " " + one_line(line.substr(line.find(':') + 1), 200);
    }
  }
  return whole;
}

std::vector<LoadError> ErrorReader::finish() {
  if (!open_) return {};
  return {*std::exchange(open_, std::nullopt)};
}

std::string ErrorPolicy::located(const LoadError& error) const {
  std::string text = fmt::format(
      "{}: {}", error.where.empty() ? file_ : replace_all(error.where, "<stdin>", file_),
      error.message);
  if (ends_with(text, ".")) text.pop_back();
  return text;
}

bool ErrorPolicy::forgives(const LoadError& error) {
  Severity severity = severity_of(error, summary_.is_dump);
  // On a user's server no role is created, so a policy for a missing one applies to nobody.
  if (error.where.empty() && starts_with(error.statement, "CREATE POLICY "))
    severity = Severity::noted;
  if (severity == Severity::noted) {
    const Strings words = split(one_line(error.statement) + " ", ' ');
    const bool is_subscription = to_lower(words[1]) == "subscription";
    skipped_.push_back(
        is_subscription
            ? located({error.where, "pgconc leaves subscriptions out of a private copy", ""})
            : located(error) + ". The load went on without this statement");
  }
  return severity != Severity::fatal;
}

Strings ErrorPolicy::warnings() const {
  constexpr std::size_t most = 5;
  Strings warnings;
  for (std::size_t i = 0; i < std::min(skipped_.size(), most); ++i)
    warnings.push_back(skipped_[i] + ".");
  if (skipped_.size() > most) {
    warnings.push_back(
        fmt::format("{}: the load went on without {}.", file_,
                    counted(static_cast<std::int64_t>(skipped_.size() - most), "more statement")));
  }
  return warnings;
}

void ErrorPolicy::fail(const LoadError& error) const {
  std::string text = located(error);
  if (starts_with(error.message, "\\connect")) {
    text = located({error.where, "\\connect can reach only a database that the file itself creates",
                    ""}) +
           ", and no other server. Remove this line";
  } else if (starts_with(to_lower(one_line(error.statement)), "create extension ") &&
             !mentions(error.message, "permission denied")) {
    text += fmt::format(". Install the extension for PostgreSQL {}", server_major_);
  } else if (summary_.server_major > server_major_) {
    text += fmt::format(
        ". The data comes from PostgreSQL {}, and this server is {}, so it may need a newer "
        "server: see --pg-bin and --dsn",
        summary_.server_major, server_major_);
  } else if (error.missing("database")) {
    text += ". The file is loaded into a private database, whose name psql has in :DBNAME";
  }
  throw RunError(text);
}

}  // namespace pgconc::lab
