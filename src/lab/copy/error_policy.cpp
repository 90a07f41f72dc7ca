#include "error_policy.hpp"

#include <fmt/core.h>

#include <utility>

#include "pgconc/base/error.hpp"

// The server's messages are matched in English, which a throwaway cluster speaks. In another
// language fewer errors are forgiven.
namespace pgconc::lab {
namespace {

bool names_missing_object(const LoadError& error) {
  return error.says("does not exist") && !error.missing("role");
}

/// Whether what is missing is the very table or sequence that the statement fills or changes. The
/// load has created all of its own, or it would have stopped.
bool lacks_its_subject(const LoadError& error) {
  if (!error.is({"copy ", "insert into ", "select pg_catalog.setval(", "alter table ",
                 "create policy ", "create trigger ", "create index "})) {
    return false;
  }
  const std::string subject = sql::subject_of(error.statement);
  const std::optional<std::string> schema = error.missing("schema");
  return schema ? starts_with(subject, *schema + ".") : error.missing("relation") == subject;
}

}  // namespace

ErrorPolicy::ErrorPolicy(std::string file, DumpSummary summary, int server_major, bool is_throwaway)
    : file_(std::move(file)),
      summary_(std::move(summary)),
      server_major_(server_major),
      is_throwaway_(is_throwaway) {}

void ErrorPolicy::leave_out(const std::string& extension) {
  lacked_extensions_.push_back(extension + " (it could reach other servers)");
  extension_errors_.push_back(fmt::format(
      "{}: on your own server pgconc leaves out the extension {}, since it could reach other "
      "servers. Use the throwaway cluster",
      file_, extension));
}

bool ErrorPolicy::forgives(const LoadError& error) {
  // A psql from before August 2025 does not know these, which only restrain psql itself.
  if (starts_with(error.message, "invalid command \\restrict") ||
      starts_with(error.message, "invalid command \\unrestrict")) {
    return true;
  }
  if (error.says("current transaction is aborted") || error.says("No space left on device"))
    return false;
  const bool is_forgiven = forgives_lack_of_feature(error) || forgives_lack_of_extension(error) ||
                           forgives_side_matter(error);
  if (!is_forgiven) return false;
  latest_forgiven_ = error;
  if (error.is_grant()) {
    for (const std::string& line : split(error.statement, '\n')) {
      if (LoadError{"", "", line}.is_grant()) failed_grants_.push_back(line);
    }
  }
  return true;
}

/// What a newer pg_dump writes, and an older server does not know.
bool ErrorPolicy::forgives_lack_of_feature(const LoadError& error) {
  std::string feature;
  if (error.is({"set transaction_timeout "})) {
    // pg_restore 17 and later send this themselves, whatever the archive holds.
    if (error.where.empty()) return true;
    feature = "the setting transaction_timeout";
  } else if (error.is({"select * from pg_catalog.pg_restore_"})) {
    feature = "a way to restore statistics (pgconc runs ANALYZE)";
  } else if (error.is_grant() && error.says("unrecognized privilege type \"maintain\"")) {
    feature = "the privilege MAINTAIN";
  } else if (const std::string role = error.missing("role").value_or("");
             starts_with(role, "pg_")) {
    if (error.is_grant()) feature = "the role " + role;
  }
  if (!feature.empty()) add_once(lacked_features_, feature);
  return !feature.empty();
}

/// A table, index, constraint, trigger or policy that uses the extension still stops the load.
bool ErrorPolicy::forgives_lack_of_extension(const LoadError& error) {
  if (!summary_.is_dump) return false;
  if (error.is({"create extension "})) {
    const char* const reason = error.is_about_privilege() ? " (the role may not create it)" : "";
    lacked_extensions_.push_back(sql::subject_of(error.statement) + reason);
    extension_errors_.push_back(located(error) + remedy_for(error));
    return true;
  }
  if (lacked_extensions_.empty() || !names_missing_object(error)) return false;
  if (error.is({"create view ", "create or replace view ", "create materialized view ",
                "create server ", "create foreign table ", "create user mapping "})) {
    return skip(error);
  }
  return lacks_its_subject(error);
}

bool ErrorPolicy::forgives_side_matter(const LoadError& error) {
  // The server's words might quote a password, or a row.
  if (error.is({"create subscription ", "alter subscription "}))
    return skip(error, "pgconc leaves subscriptions out of a private copy");
  if (error.is({"refresh materialized view "})) {
    return skip(error, fmt::format("the materialized view {} cannot be refreshed in the copy, so "
                                   "a statement that reads it will fail",
                                   sql::subject_of(error.statement)));
  }
  const bool drops = error.is({"drop "}) || (error.is({"alter "}) && error.has(" drop "));
  if ((drops && error.says("does not exist")) ||
      error.is({"drop database ", "drop role ", "drop tablespace ", "create tablespace ",
                "alter tablespace ", "set default_tablespace "}) ||
      (error.is({"create database ", "create role ", "create user ", "create schema public;"}) &&
       error.says("already exists"))) {
    return summary_.is_dump || skip(error);
  }
  if (!summary_.is_dump) return false;
  // On a user's server no role is created, so what names a missing one applies to nobody.
  if (!is_throwaway_ && error.is({"create policy "}) && !names_missing_object(error))
    return skip(error);
  if (error.missing("role")) return false;
  if (error.is({"comment on ", "security label "}) || error.is_grant() ||
      (error.is({"alter "}) && error.has(" owner to "))) {
    return true;
  }
  const bool sets = error.is({"alter database ", "alter role "}) && error.has(" set ");
  return (sets || error.is({"create event trigger ", "alter event trigger ", "create publication ",
                            "alter publication "})) &&
         skip(error);
}

bool ErrorPolicy::skip(const LoadError& error, const std::string& reason) {
  add_once(skipped_, reason.empty() ? located(error) + ". The load went on without this statement."
                                    : fmt::format("{}: {}.", place_of(error), as_utf8(reason)));
  return true;
}

Strings ErrorPolicy::warnings() const {
  Strings warnings;
  if (!lacked_features_.empty()) {
    warnings.push_back(fmt::format("{} was loaded without what PostgreSQL {} lacks: {}.", file_,
                                   server_major_, join(lacked_features_, ", ")));
  }
  if (!lacked_extensions_.empty()) {
    warnings.push_back(as_utf8(fmt::format(
        "{} was loaded without the extension{} {}. No table needs {}, but a function may.", file_,
        lacked_extensions_.size() > 1 ? "s" : "", join(lacked_extensions_, ", "),
        lacked_extensions_.size() > 1 ? "them" : "it")));
  }
  constexpr std::size_t most = 5;
  for (std::size_t i = 0; i < std::min(skipped_.size(), most); ++i) warnings.push_back(skipped_[i]);
  if (skipped_.size() > most) {
    warnings.push_back(fmt::format("{}: the load went on without {}.", file_,
                                   counted(skipped_.size() - most, "more statement")));
  }
  return warnings;
}

std::string ErrorPolicy::place_of(const LoadError& error) const {
  return error.where.empty() ? file_ : replace_all(error.where, "<stdin>", file_);
}

std::string ErrorPolicy::located(const LoadError& error) const {
  std::string text = fmt::format("{}: {}", place_of(error), error.shown_message());
  if (ends_with(text, ".")) text.pop_back();
  // An archive has no lines.
  if (error.where.empty() && error.is({"insert into "}))
    return fmt::format("{}. INSERT INTO {}", text, as_utf8(sql::subject_of(error.statement)));
  return error.context.empty() ? text
                               : fmt::format("{}. {}", text, as_utf8(one_line(error.context, 100)));
}

std::string ErrorPolicy::remedy_for(const LoadError& error) const {
  if (error.says("No space left on device")) {
    return is_throwaway_ ? ". The throwaway cluster's disk is full. Choose another with --data-dir"
                         : ". The disk of the server that gets the copy is full";
  }
  if (!is_throwaway_ && error.is_about_privilege())
    return ". This needs a superuser. Connect as one, or use the throwaway cluster";
  if (error.is({"create extension "}))
    return fmt::format(". Install the extension for PostgreSQL {}", server_major_);
  if (error.says("invalid byte sequence for encoding")) {
    return ". The file has another encoding. Convert it with iconv, or name the encoding in it, as "
           "in SET client_encoding = 'LATIN1'";
  }
  if (summary_.server_major > server_major_) {
    return fmt::format(
        ". The data comes from PostgreSQL {}, and this server is {}, so it may need a newer "
        "server: see --pg-bin and --dsn",
        summary_.server_major, server_major_);
  }
  if (error.missing("database"))
    return ". The file is loaded into a private database, whose name psql has in :DBNAME";
  return "";
}

void ErrorPolicy::fail_if_any_forgiven() const {
  if (!latest_forgiven_) return;
  throw RunError(located(*latest_forgiven_) + ". This undid the transaction that it is in" +
                 remedy_for(*latest_forgiven_));
}

void ErrorPolicy::fail(const LoadError& error) const {
  if (error.says("current transaction is aborted")) fail_if_any_forgiven();
  if (starts_with(error.message, "\\connect")) {
    throw RunError(place_of(error) +
                   ": \\connect can reach only a database that the file itself creates, and no "
                   "other server. Remove this line");
  }
  if (!extension_errors_.empty() && names_missing_object(error)) {
    throw RunError(
        fmt::format("{}\nThe load could not go on without {}: {}", join(extension_errors_, "\n"),
                    extension_errors_.size() > 1 ? "one of these" : "it", located(error)));
  }
  throw RunError(located(error) + remedy_for(error));
}

}  // namespace pgconc::lab
