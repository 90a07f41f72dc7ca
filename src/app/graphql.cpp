#include "graphql.hpp"

#include <nlohmann/json.hpp>

#include "pgconc/base/ranges.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::app {
namespace {

using nlohmann::json;

/// The name that the text starts with, if any.
std::string_view first_name(std::string_view text) {
  text = trim(text);
  const auto* const end = std::find_if_not(
      text.begin(), text.end(), [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  return text.substr(0, end - text.begin());
}

/// What precedes each outermost brace and what follows it, without comments and arguments.
std::vector<std::pair<std::string, std::string>> definitions_in(std::string_view document) {
  std::vector<std::pair<std::string, std::string>> all(1);
  int braces = 0;
  int brackets = 0;
  for (std::size_t i = 0; i < document.size(); ++i) {
    const char c = document[i];
    if (c == '#' || c == '"') {
      while (++i < document.size() && document[i] != (c == '#' ? '\n' : c))
        i += c == '"' && document[i] == '\\' ? 1 : 0;
    } else if (c == '(' || c == ')') {
      brackets += c == '(' ? 1 : -1;
    } else if (brackets == 0 && c == '}') {
      if (--braces == 0) all.emplace_back();
    } else if (brackets == 0 && (c != '{' || braces++ > 0)) {
      (braces == 0 ? all.back().first : all.back().second) += c;
    }
  }
  all.pop_back();
  return all;
}

std::string text_at(const json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

/// The standard names no codes. These words cover those of the common servers.
bool blames_client(const json& error) {
  if (!error.contains("extensions")) return false;
  const json& more = error["extensions"];
  const std::string code = to_lower(text_at(more, "code") + text_at(more, "classification"));
  return any_of(
      Strings{"forbidden", "unauth", "denied", "input", "validation", "bad_request", "not_found"},
      [&](const std::string& word) { return has_text(code, word); });
}

}  // namespace

std::string graphql_operation(std::string_view request_body) {
  if (!has_text(request_body, "\"query\"") && !has_text(request_body, "\"operationName\""))
    return "";
  const json request = json::parse(request_body, nullptr, false);
  const std::string wanted(first_name(text_at(request, "operationName")));
  // A persisted operation comes without its text.
  if (!request.contains("query")) return wanted.empty() ? "" : "operation " + wanted;
  for (const auto& [head, fields] : definitions_in(text_at(request, "query"))) {
    const std::string_view type = trim(head).empty() ? "query" : first_name(head);
    const std::string_view own = first_name(trim(head).substr(first_name(head).size()));
    const std::string_view name = own.empty() ? first_name(fields) : own;
    if ((type == "query" || type == "mutation") && !name.empty() &&
        (wanted.empty() || wanted == own))
      return std::string(type) + " " + std::string(name);
  }
  return "";
}

int graphql_status(std::string_view answer_body) {
  int status = 200;
  if (!has_text(answer_body, "\"errors\"")) return status;
  const json answer = json::parse(answer_body, nullptr, false);
  if (!answer.contains("errors")) return status;
  for (const json& error : answer["errors"]) {
    // Other JSON has "errors" too, but not with the parts of these.
    if (error.contains("message") &&
        (answer.contains("data") || error.contains("locations") || error.contains("extensions")))
      status = std::max(status,
                        blames_client(error) ? results::graphql_refusal : results::graphql_error);
  }
  return status;
}

}  // namespace pgconc::app
