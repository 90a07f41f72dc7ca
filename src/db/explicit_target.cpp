#include "pgconc/db/explicit_target.hpp"

#include <libpq-fe.h>

#include <map>
#include <memory>

#include "pgconc/db/plain_connection.hpp"

namespace pgconc::db {
namespace {

/// libpq reads a service only on its way to connect. An invalid value for `obstacle` ends that way
/// before it looks for a host. Values that libpq has built in are left out.
std::map<std::string, std::string> keywords_up_to(Target target, const std::string& obstacle) {
  target.set(obstacle, "invalid");
  const std::unique_ptr<PGconn, decltype(&PQfinish)> unopened(
      PQconnectStart(target.conninfo().c_str()), PQfinish);
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfo(unopened.get()), PQconninfoFree);
  std::map<std::string, std::string> found;
  for (const PQconninfoOption* option = options.get();
       option != nullptr && option->keyword != nullptr; ++option) {
    if (option->val != nullptr && pq::or_empty(option->compiled) != std::string(option->val))
      found[option->keyword] = option->val;
  }
  if (found.erase(obstacle) == 0) throw UsageError(one_line(PQerrorMessage(unopened.get())));
  return found;
}

}  // namespace

Target made_explicit(const Target& target) {
  std::map<std::string, std::string> keywords = keywords_up_to(target, "target_session_attrs");
  keywords.merge(keywords_up_to(target, "sslmode"));
  keywords.erase("service");
  keywords.erase("servicefile");
  // libpq 16 fills this default in by itself, and an older psql would refuse the keyword.
  if (const auto mode = keywords.find("sslcertmode");
      mode != keywords.end() && mode->second == "allow")
    keywords.erase(mode);
  Target complete;
  for (const auto& [keyword, value] : keywords) complete.set(keyword, value);
  return complete;
}

Target with_database(const Target& target, const std::string& database, const Stop& stop) {
  Target other = target;
  other.set("dbname", database);
  const std::string password = PlainConnection(target, stop).use(PQpass);
  if (!password.empty()) other.set("password", password);
  return other;
}

}  // namespace pgconc::db
