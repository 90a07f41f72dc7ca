#include "token_reader.hpp"

namespace pgconc::sql {

std::string table_clause(std::string_view sql) {
  for (const Statement& statement : classify(sql)) {
    const Facts facts(statement);
    // The least nested one counts, so that a subquery's does not.
    const TableUse* outermost = nullptr;
    for (const TableUse& table : facts.tables) {
      if (is_any(statement.tokens[table.first_token], {"from", "into", "update", "table"}) &&
          (outermost == nullptr || table.depth < outermost->depth))
        outermost = &table;
    }
    if (outermost == nullptr) continue;
    std::string clause;
    for (TokenReader reader(statement, outermost->first_token);
         reader.position() < outermost->end_token;) {
      if (!clause.empty() && !reader.sees({"."}) && !reader.peek(-1).is(".")) clause += ' ';
      const Token& token = reader.take();
      clause += token.kind == Token::Kind::quoted_name ? quoted_name(token.text) : token.text;
    }
    // Tokens keep neither their letter case nor their place.
    const std::size_t at = to_lower(sql).find(to_lower(clause));
    if (at != std::string::npos) return std::string(sql.substr(at, clause.size()));
  }
  return {};
}

}  // namespace pgconc::sql
