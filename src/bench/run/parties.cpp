#include "parties.hpp"

namespace pgconc::bench {
namespace {

using engine::WorkloadStatement;

/// By default the server keeps 1,023 bytes of a query.
constexpr std::size_t shortest_cut = 1000;

std::string_view file_of(const WorkloadStatement& statement) {
  const std::string_view place =
      std::string_view(statement.where).substr(0, statement.where.rfind(':'));
  return place.substr(0, place.rfind(':'));
}

bool may_take(const WorkloadStatement& statement, const observe::Sighting& holder) {
  return std::any_of(
      statement.parts.begin(), statement.parts.end(), [&](const sql::Statement& part) {
        const auto is_object = [&](const sql::Token& token) {
          return holder.lock == "advisory" ? token.text.find("advisory") != std::string::npos
                                           : token.text == holder.table;
        };
        const bool locks = holder.lock != "row" || part.writes || part.has({"for"});
        return locks && std::any_of(part.tokens.begin(), part.tokens.end(), is_object);
      });
}

/// A holder has often gone on to other statements. The lock is from the first in its transaction
/// that could take it.
std::size_t statement_that_locked(const std::vector<WorkloadStatement>& statements,
                                  std::size_t current, const observe::Sighting& holder) {
  std::size_t found = current;
  for (std::size_t i = current;
       i-- > 0 && file_of(statements[i]) == file_of(statements[current]);) {
    if (statements[i].role() == sql::Role::begin) return found;
    if (sql::ends_block(statements[i].role()) && !ends_block(statements[current].role())) break;
    if (may_take(statements[i], holder)) found = i;
  }
  // With no BEGIN, only a session's lock outlasts its statement.
  return holder.lock == "advisory" ? found : current;
}

}  // namespace

bool is_text_of(const WorkloadStatement& statement, std::string_view query) {
  const bool is_cut = query.size() >= shortest_cut;
  std::vector<sql::Lexeme> lexemes;
  sql::lex(statement.sql, lexemes);
  const char* start = statement.sql.data();
  bool is_first = true;
  const auto take = [&](std::string_view piece) {
    const std::size_t at = query.find(piece);
    if (at == std::string_view::npos) return is_cut && (!is_first || starts_with(piece, query));
    query.remove_prefix(at + piece.size());
    return !std::exchange(is_first, false) || at == 0 || !statement.own_setting.empty();
  };
  for (const sql::Lexeme& lexeme : lexemes) {
    if (lexeme.kind != sql::Token::Kind::parameter) continue;
    if (!take({start, static_cast<std::size_t>(lexeme.text.data() - start)})) return false;
    start = lexeme.text.data() + lexeme.text.size();
  }
  const std::string_view last(start);
  return last.empty() || is_cut ? take(last)
         : is_first             ? take(last) && (query.empty() || query[0] == '\n')
                                : ends_with(query, last);
}

std::optional<results::Party> Parties::operator()(const observe::Sighting& sighting) const {
  const engine::Trail* const trail = engine::trail_of(trails_, sighting.pid);
  if (trail == nullptr && !contains(backends_, sighting.pid)) return std::nullopt;
  const std::vector<WorkloadStatement>& statements =
      trail != nullptr ? trail->statements : statements_;
  const auto matches = [&](std::size_t number) {
    return is_text_of(statements[number], sighting.query);
  };
  // The server's text is of the right moment, and the trail tells apart what reads the same.
  std::vector<std::size_t> numbers =
      trail != nullptr ? trail->recent() : std::vector<std::size_t>();
  const auto recent = std::find_if(numbers.begin(), numbers.end(), matches);
  if (recent != numbers.end()) {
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

}  // namespace pgconc::bench
