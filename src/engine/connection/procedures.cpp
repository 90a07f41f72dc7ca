#include "procedures.hpp"

#include <map>

namespace pgconc::engine {
namespace {

using sql::Commits;

class ProcedureReader {
 public:
  explicit ProcedureReader(const ProcedureLookup& lookup) : lookup_(lookup) {}

  Commits of_body(std::string_view body) {
    return sql::commits_of_body(
        body, [this](const std::string& name) { return of_procedure(name).ever; });
  }

  Commits of_procedure(const std::string& name) {
    // One that calls itself finds this first entry, which says that it may commit anywhere.
    const auto [known, is_new] = known_.emplace(name, Commits());
    if (!is_new) return known->second;
    const auto namesakes = lookup_(name);
    Commits all = namesakes.empty() ? Commits() : Commits::none();
    for (const auto& [language, body] : namesakes) {
      const Commits each = language == "sql"       ? Commits::none()
                           : language == "plpgsql" ? of_body(body)
                                                   : Commits();
      all = {all.ever || each.ever, std::min(all.from_line, each.from_line)};
    }
    return known->second = all;
  }

 private:
  const ProcedureLookup& lookup_;
  std::map<std::string, Commits> known_;
};

}  // namespace

Commits commits_of(const sql::Statement& call, const ProcedureLookup& lookup) {
  ProcedureReader reader(lookup);
  if (call.command() == "call") return reader.of_procedure(sql::procedure_of(call));
  const std::string* const body = sql::body_of(call);
  return body == nullptr ? Commits() : reader.of_body(*body);
}

}  // namespace pgconc::engine
