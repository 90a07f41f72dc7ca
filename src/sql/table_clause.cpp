#include "pgconc/base/text.hpp"
#include "pgconc/sql/statement.hpp"

namespace pgconc::sql {
namespace {

/// The position of the keyword before the table. The least nested one counts, so that neither a
/// subquery nor "extract(day FROM placed)" does.
std::optional<std::size_t> keyword_before_table(const std::vector<Token>& tokens) {
  std::optional<std::size_t> found;
  int depth = 0;
  int found_depth = 0;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
    const bool is_within_phrase = i > 0 && (tokens[i - 1].is("for") || tokens[i - 1].is("key") ||
                                            tokens[i - 1].is("distinct"));
    const bool leads =
        token.is("from") || token.is("into") || token.is("update") || token.is("table");
    if (!leads || is_within_phrase || !tokens[i + 1].is_name()) continue;
    if (found && depth >= found_depth) continue;
    found = i;
    found_depth = depth;
  }
  return found;
}

std::string spelling_of(const Token& token) {
  if (token.kind != Token::Kind::quoted_name) return token.text;
  return '"' + to_lower(replace_all(token.text, "\"", "\"\"")) + '"';
}

}  // namespace

std::string table_clause(std::string_view sql) {
  for (const Statement& statement : classify(sql)) {
    const std::vector<Token>& tokens = statement.tokens;
    const std::optional<std::size_t> keyword = keyword_before_table(tokens);
    if (!keyword) continue;
    std::size_t next = *keyword + 1;
    std::string clause = tokens[*keyword].text + " ";
    if (tokens[next].is("only") && next + 1 < tokens.size()) clause += tokens[next++].text + " ";
    clause += spelling_of(tokens[next]);
    for (; next + 2 < tokens.size() && tokens[next + 1].is("."); next += 2)
      clause += "." + spelling_of(tokens[next + 2]);
    // Tokens keep neither their letter case nor their place.
    const std::size_t at = to_lower(sql).find(clause);
    if (at != std::string::npos) return std::string(sql.substr(at, clause.size()));
  }
  return {};
}

}  // namespace pgconc::sql
