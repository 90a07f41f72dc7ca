#include "pgconc/sql/settings.hpp"

#include "parts.hpp"
#include "pgconc/sql/values.hpp"

namespace pgconc::sql {
namespace {

/// Takes a setting's name, in any of its spellings.
std::string take_setting(const Parts& parts, std::size_t& at) {
  if (part_at(parts, at).is("session") && !part_at(parts, at + 1).is(".")) ++at;
  std::string name = name_of(part_at(parts, at++));
  for (; part_at(parts, at).is("."); at += 2) name += "." + name_of(part_at(parts, at + 1));
  if (name == "time" && part_at(parts, at++).is("zone")) return "timezone";
  if (name == "schema") return "search_path";
  return name == "authorization" || name == "session_authorization" ? "role" : to_lower(name);
}

std::string value_from(const Parts& parts, std::size_t at, bool is_list_of_names) {
  std::string value;
  for (const Statement& statement : classify(text_of(parts, at))) {
    for (const Token& token : statement.tokens) {
      const bool is_quoted =
          token.kind == Token::Kind::string || token.kind == Token::Kind::quoted_name;
      if (is_list_of_names && is_quoted && !token.text.empty()) {
        value += '"' + replace_all(token.text, "\"", "\"\"") + '"';
      } else {
        value += token.is(",") ? ", " : token.text;
      }
    }
  }
  return value;
}

std::vector<SettingChange> changes_by_set(const Parts& parts, std::string_view values) {
  std::size_t at = 1;
  SettingChange change{take_setting(parts, at)};
  if (change.name == "transaction" || change.name == "characteristics") return {};
  if (part_at(parts, at).is_any({"=", "to"})) ++at;
  const FormPart& first = part_at(parts, at);
  if (at >= parts.size() || first.is_any({"from", "interval", "as", "option"})) return {};
  if (first.holds_value()) {
    change.value = unpack(values).at(0).text;
  } else if (!first.is("default") && !(change.name == "timezone" && first.is("local")) &&
             !(change.name == "role" && first.is("none"))) {
    change.value = value_from(parts, at, change.name == "search_path");
  }
  return {change};
}

std::vector<SettingChange> changes_by_calls(const Parts& parts, std::string_view packed) {
  const auto is_frame = [](const FormPart& part) {
    return part.is_any({"select", "pg_catalog", ".", "set_config", "(", ")", ",", "::", "text",
                        "varchar", "bool", "boolean"}) ||
           part.kind == FormPart::Kind::value;
  };
  const std::vector<InputValue> values = unpack(packed);
  if (values.size() % 3 != 0 || !all_of(parts, is_frame)) return {};
  std::vector<SettingChange> changes;
  for (std::size_t i = 0; i < values.size(); i += 3) {
    const std::string is_local = to_lower(values[i + 2].text);
    if (values[i].text.empty() || (is_local != "false" && is_local != "f")) return {};
    changes.push_back({to_lower(values[i].text)});
    if (!values[i + 1].is_null()) changes.back().value = values[i + 1].text;
  }
  return changes;
}

}  // namespace

std::vector<SettingChange> setting_changes(const Form& form, std::string_view values) {
  const Parts& parts = form.parts;
  if (form.kind == Form::Kind::local_setting)
    return parts[0].is("select") ? changes_by_calls(parts, values) : std::vector<SettingChange>();
  if (parts[0].is("set")) return changes_by_set(parts, values);
  if (parts.size() == 2 && parts[1].is("all")) {
    if (parts[0].is("discard")) return {{""}, {"role"}};
    if (parts[0].is("reset")) return {{""}};
  }
  if (!parts[0].is("reset") || parts.size() < 2) return {};
  std::size_t at = 1;
  return {{take_setting(parts, at)}};
}

SharedForm local_setting_form(const std::string& name) {
  return std::make_shared<Form>(as_call("set_config", name, ", true"), hash_of("set " + name));
}

}  // namespace pgconc::sql
