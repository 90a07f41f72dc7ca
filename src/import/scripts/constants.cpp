#include "constants.hpp"

#include "../mix/harmless_text.hpp"

namespace pgconc::import {
namespace {

/// With fewer transactions, a value may be the same in all by chance.
constexpr std::int64_t enough_to_be_constant = 20;

/// These take the name of a sequence, a table or a setting first.
bool takes_name(std::string_view function) {
  constexpr std::string_view functions[] = {"nextval",
                                            "currval",
                                            "setval",
                                            "current_setting",
                                            "set_config",
                                            "to_regclass",
                                            "pg_get_serial_sequence"};
  return contains(functions, function);
}

bool is_objects_name(const Parts& parts, const Input& input, std::string_view text) {
  const bool is_cast = part_at(parts, input.part + 1).is("::") &&
                       part_at(parts, input.part + 2).is_any({"regclass", "regconfig", "regtype"});
  return (is_cast || (takes_name(input.function) && input.argument == 0)) && looks_like_name(text);
}

bool is_json_key(const Parts& parts, const Input& input, std::string_view text) {
  const bool follows_arrow =
      part_at(parts, input.part - 1).is(">") && part_at(parts, input.part - 2).is_any({"-", ">"});
  const bool is_built = ends_with(input.function, "_build_object") && input.argument % 2 == 0;
  return (follows_arrow || is_built) && looks_like_field(text);
}

/// It looks at the literals that `Normalizer` could not make into values.
bool holds_private_text(const std::string& sql, Catalog& catalog, bool is_body = false) {
  for (const sql::Statement& statement : sql::classify(sql)) {
    const auto& tokens = statement.tokens;
    // A role, a schema or a time zone.
    const bool sets_name = statement.starts_with({"set"}) &&
                           (statement.has({"role"}) || statement.has({"authorization"}) ||
                            statement.has({"search_path"}) || statement.has({"schema"}) ||
                            statement.has({"zone"}) || statement.has({"transaction_isolation"}));
    for (std::size_t i = 0; i < tokens.size() && !sets_name; ++i) {
      const std::string& text = tokens[i].text;
      if (tokens[i].kind == sql::Token::Kind::number && !is_small_number(text) &&
          !statement.starts_with({"set"})) {
        return true;
      }
      if (tokens[i].kind != sql::Token::Kind::string) continue;
      if (!is_body && &text == sql::body_of(statement)) {
        std::vector<sql::Lexeme> lexemes;
        if (!sql::lex(text, lexemes) || holds_private_text(text, catalog, true)) return true;
        continue;
      }
      const std::string before = i >= 2 && tokens[i - 1].is("(") ? tokens[i - 2].text : "";
      const bool is_name = takes_name(before) || before == "pg_notify";
      const bool is_code =
          i >= 1 && (tokens[i - 1].is("sqlstate") || (i >= 2 && tokens[i - 2].is("errcode")));
      const bool is_count = i >= 1 && tokens[i - 1].is("interval") && to_integer(text);
      if (!((is_name || is_code || is_count) && looks_like_name(text)) &&
          !is_servers_vocabulary(text) && !catalog.mentions(text)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool never_changes(const Draft& draft, const Input& input) {
  return input.filled == 0 || (input.distinct == 1 && input.filled == draft.rows.size());
}

bool is_constant(const Draft& draft, std::size_t index, Catalog& catalog) {
  const Input& input = draft.inputs[index];
  const LoggedValue& value = draft.value(0, index);
  if (!never_changes(draft, input)) return false;
  if (value.is_null() || value.kind == LoggedValue::Kind::boolean) return true;
  // The server picks the index by this text, so it is the schema's.
  if (input.in_conflict_target && (is_number(value) || !catalog.has_database())) return true;
  const bool was_bound = value.kind == LoggedValue::Kind::parameter && input.has_column();
  // The server matches a grouped expression by its text, where no two parameters are the same.
  const bool groups = draft.outlines[input.step].groups && !input.has_column();
  const bool is_settled = draft.count >= enough_to_be_constant && !was_bound;
  if (is_number(value) || value.kind == LoggedValue::Kind::number_list) {
    return is_small_number(value.text) &&
           (groups || is_settled || (!input.has_column() && !value.is_list()));
  }
  const Parts& parts = draft.shape.steps[input.step].form->parts;
  // A partial index serves a prepared statement only if the SQL has its constant.
  if (!was_bound && catalog.mentions(value.text)) return true;
  const bool is_harmless = is_servers_vocabulary(value.text) ||
                           is_objects_name(parts, input, value.text) ||
                           is_json_key(parts, input, value.text);
  // A run would warn that what follows a colon is no variable.
  const auto is_plain = [](char c) { return c != '\\' && c != ':' && (c >= ' ' || !is_ascii(c)); };
  return is_harmless &&
         (groups || (is_settled && std::all_of(value.text.begin(), value.text.end(), is_plain)));
}

bool holds_private_text(const Shape& shape, Catalog& catalog) {
  return std::any_of(shape.steps.begin(), shape.steps.end(), [&](const ShapeStep& step) {
    return holds_private_text(text_of(step.form->parts), catalog);
  });
}

}  // namespace pgconc::import
