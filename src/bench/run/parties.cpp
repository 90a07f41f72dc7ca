#include "parties.hpp"

#include "pgconc/sql/facts.hpp"
#include "pgconc/sql/rewrite.hpp"

namespace pgconc::bench {
namespace {

using engine::WorkloadStatement;

/// By default the server keeps 1,023 bytes of a query.
constexpr std::size_t shortest_cut = 1000;

bool may_take(const WorkloadStatement& statement, const observe::Sighting& holder) {
  return any_of(statement.parts, [&](const sql::Statement& part) {
    sql::Facts facts(part);
    facts.names.insert(facts.strings.begin(), facts.strings.end());
    const auto is_object = [&](const std::string& name) {
      return holder.lock == "advisory" ? has_text(name, "advisory") : name == holder.table;
    };
    const bool locks = holder.lock != "row" || part.writes || facts.row_lock != sql::RowLock::none;
    return locks && any_of(facts.names, is_object);
  });
}

/// A holder has often gone on to other statements. The lock is from the first in its transaction
/// that could take it.
std::size_t statement_that_locked(const std::vector<WorkloadStatement>& statements,
                                  std::size_t current, const observe::Sighting& holder) {
  std::size_t found = current;
  for (std::size_t i = current;
       i-- > 0 && statements[i].location.file == statements[current].location.file;) {
    if (statements[i].role() == sql::Role::begin) return found;
    if (sql::ends_block(statements[i].role()) && !ends_block(statements[current].role())) break;
    if (may_take(statements[i], holder)) found = i;
  }
  // With no BEGIN, only a session's lock outlasts its statement.
  return holder.lock == "advisory" ? found : current;
}

/// Whether the server's text of a query is that of the statement, whose values may be pasted in.
bool is_text_of(const WorkloadStatement& statement, std::string_view query) {
  const bool is_cut = query.size() >= shortest_cut;
  const std::vector<std::string_view> pieces = sql::split_at_parameters(statement.sql).pieces;
  bool is_first = true;
  const auto take = [&](std::string_view piece) {
    const std::size_t at = query.find(piece);
    if (at == std::string_view::npos) return is_cut && (!is_first || starts_with(piece, query));
    query.remove_prefix(at + piece.size());
    return !std::exchange(is_first, false) || at == 0 || !statement.own_setting.empty();
  };
  for (std::size_t i = 0; i + 1 < pieces.size(); ++i) {
    if (!take(pieces[i])) return false;
  }
  const std::string_view last = pieces.back();
  return last.empty() || is_cut ? take(last)
         : is_first             ? take(last) && (query.empty() || query[0] == '\n')
                                : ends_with(query, last);
}

std::optional<results::Party> party_of(const observe::Sighting& sighting,
                                       const engine::Trail* trail,
                                       const std::vector<WorkloadStatement>& statements) {
  // An event's last query may be pgconc's own.
  const auto matches = [&](std::size_t number) {
    return (trail != nullptr && trail->role == "event") ||
           is_text_of(statements[number], sighting.query);
  };
  // The server's text is of the right moment, and the trail tells apart what reads the same.
  std::vector<std::size_t> numbers =
      trail != nullptr ? trail->recent() : std::vector<std::size_t>();
  if (const auto* const recent = first_where(numbers, matches)) {
    numbers = {*recent};
  } else {
    numbers.clear();
    for (std::size_t i = 0; i < statements.size(); ++i) {
      if (matches(i)) numbers.push_back(i);
    }
  }
  if (numbers.size() != 1) return std::nullopt;
  const std::size_t number =
      sighting.lock.empty() ? numbers[0] : statement_that_locked(statements, numbers[0], sighting);
  return engine::party_at(statements[number], trail != nullptr ? trail->role : "load");
}

}  // namespace

observe::Identify party_finder(const std::vector<WorkloadStatement>& statements,
                               const engine::Trails& trails, std::vector<int> backends) {
  return [&statements, &trails, backends = std::move(backends)](const observe::Sighting& sighting) {
    const engine::Trail* const trail = engine::trail_of(trails, sighting.pid);
    if (trail != nullptr) return party_of(sighting, trail, trail->statements);
    return contains(backends, sighting.pid) ? party_of(sighting, nullptr, statements)
                                            : std::nullopt;
  };
}

}  // namespace pgconc::bench
