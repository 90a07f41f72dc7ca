#include "dump_text.hpp"

#include <fstream>

#include "../cluster_folder.hpp"
#include "../programs.hpp"

namespace pgconc::lab {
namespace {

bool begins_rows(std::string_view line) {
  return starts_with(line, "COPY ") && ends_with(line, "FROM stdin;");
}

}  // namespace

std::string first_bytes(const std::string& path, std::size_t count) {
  std::string head(count, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(head.data(), static_cast<std::streamsize>(head.size()));
  head.resize(static_cast<std::size_t>(file.gcount()));
  return head;
}

DumpSummary summarize_dump(const std::string& path, const Stop& stop) {
  constexpr std::string_view version_label = "-- Dumped from database version ";
  const std::string demotion =
      std::string("ALTER ROLE ") + ClusterFolder::superuser + " WITH NOSUPERUSER";
  DumpSummary summary;
  const std::string head = replace_all(first_bytes(path, 4096), "\r", "");
  summary.is_cut_short = starts_with(head, "--\n-- PostgreSQL database dump\n") ||
                         starts_with(head, "--\n-- PostgreSQL database cluster dump\n");
  // Rails and Supabase remove the comments, the closing one too.
  summary.is_dump = summary.is_cut_short ||
                    head.find(
                        "SET statement_timeout = 0;\nSET lock_timeout = 0;\n"
                        "SET idle_in_transaction_session_timeout = 0;\n") != std::string::npos;
  if (!summary.is_dump) return summary;
  std::ifstream file(path, std::ios::binary);
  Strings created;
  Strings created_schemas;
  std::string ending;
  bool in_data = false;
  for (std::string text; std::getline(file, text);) {
    stop.throw_if_requested();
    const std::string_view line = trim(text);
    if (in_data || begins_rows(line)) {
      in_data = line != "\\.";
    } else if (ending.empty() && starts_with(line, "-- PostgreSQL database ")) {
      ending = std::string(line) + " complete";
    } else if (!ending.empty() && line == ending) {
      summary.is_cut_short = false;
    } else if (starts_with(line, version_label)) {
      summary.server_major = major_of(line.substr(version_label.size()));
    } else if (starts_with(line, "SET client_encoding = ")) {
      summary.encoding = sql::last_name_in(line);
    } else if (starts_with(line, "CREATE ROLE ")) {
      created.push_back(sql::last_name_in(line));
    } else if (starts_with(line, "CREATE EXTENSION ")) {
      if (const auto schema = sql::schema_of_extension(line)) summary.schemas.insert(*schema);
    } else if (starts_with(line, demotion)) {
      summary.demotions.emplace(line);
    } else {
      if (starts_with(line, "CREATE SCHEMA ")) created_schemas.push_back(sql::subject_of(line));
      sql::add_named_roles(line, summary.roles);
    }
  }
  for (const std::string& role : created) summary.roles.erase(role);
  for (const std::string& schema : created_schemas) summary.schemas.erase(schema);
  return summary;
}

void rewrite_dump(const std::string& path, const std::set<std::string>& statements,
                  const std::function<void(const std::string& line)>& write, const Stop& stop) {
  std::ifstream file(path, std::ios::binary);
  bool in_data = false;
  bool omits = false;
  for (std::string text; std::getline(file, text);) {
    stop.throw_if_requested();
    const std::string_view line = trim(text);
    if (!in_data) omits = statements.count(std::string(line)) > 0;
    in_data = in_data ? line != "\\." : begins_rows(line);
    write(omits ? "" : text);
  }
}

}  // namespace pgconc::lab
