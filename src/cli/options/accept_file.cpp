#include "accept_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <set>
#include <sstream>

#include "config.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/report/printable.hpp"
#include "pgconc/results/exploration.hpp"

namespace pgconc::cli {
namespace {

constexpr std::size_t largest_accept_file = std::size_t{16} << 20U;

[[noreturn]] void fail(const toml::source_region& place, std::string_view message) {
  throw UsageError(fmt::format("{}:{}: {}", *place.path, place.begin.line, message));
}

/// A misspelt `scripts` would accept the finding in every script.
void refuse_other_keys(const toml::table& table, const Strings& keys) {
  for (const auto& [key, node] : table) {
    if (!contains(keys, key.str())) fail(key.source(), unknown_name("key", key.str(), keys));
  }
}

/// Of the array at `key`, if there is one.
template <typename Item>
auto items_at(const toml::table& table, std::string_view key, std::string_view advice) {
  std::vector<const Item*> items;
  const toml::node* const node = table.get(key);
  if (node == nullptr) return items;
  if (!node->is_array()) fail(node->source(), advice);
  for (const toml::node& item : *node->as_array()) {
    if (items.emplace_back(item.as<Item>()) == nullptr) fail(item.source(), advice);
  }
  return items;
}

std::string text_at(const toml::table& entry, std::string_view key) {
  const toml::node* const node = entry.get(key);
  if (node == nullptr) fail(entry.source(), fmt::format("this entry has no {}", key));
  if (!node->is_string()) fail(node->source(), fmt::format("{} must be text in quotes", key));
  return node->as_string()->get();
}

analysis::Accepted accepted_in(const toml::table& file) {
  const auto entries = [&](const std::string& key) {
    return items_at<toml::table>(file, key, "start each entry with the line [[" + key + "]]");
  };
  refuse_other_keys(file, {"finding", "untested"});
  analysis::Accepted accepted;
  for (const toml::table* entry : entries("finding")) {
    refuse_other_keys(*entry, {"id", "scripts"});
    accepted.findings.push_back({text_at(*entry, "id")});
    for (const auto* script : items_at<toml::value<std::string>>(
             *entry, "scripts", R"(scripts must be a list of names, as in ["checkout"])"))
      accepted.findings.back().scripts.push_back(script->get());
  }
  for (const toml::table* entry : entries("untested")) {
    refuse_other_keys(*entry, {"script"});
    accepted.untested.push_back(text_at(*entry, "script"));
  }
  return accepted;
}

std::string toml_string(const std::string& text) {
  const toml::value<std::string> value(
      valid_utf8_prefix(text) == text.size() ? text : report::printable(text));
  std::ostringstream out;
  out << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string toml_comment(const std::string& text) {
  std::string lines;
  for (const std::string& line : report::wrap(text, 98)) lines += "# " + line + "\n";
  return lines;
}

}  // namespace

analysis::Accepted read_accept_file(const OptionValues& settings) {
  const std::optional<std::string> path = settings.path(option::accept);
  if (!path) return {};
  const std::string text = read_text_file(*path, largest_accept_file);
  refuse_deep_keys(text, *path);
  try {
    return accepted_in(toml::parse(text, std::string_view(*path)));
  } catch (const toml::parse_error& error) {
    fail(error.source(),
         fmt::format("this is not TOML, as -o FILE.toml writes it: {}", error.description()));
  }
}

std::string write_accept_file(const results::Results& results) {
  std::map<std::string, std::string> sentences;
  std::map<std::string, std::set<std::string>> scripts;
  std::map<std::string, std::string> reasons;
  for (const results::Exploration* exploration : results.explorations()) {
    if (!results.complete || exploration->error)
      throw RunError("the .toml file was not written, because the search did not finish");
    for (const results::RaceFinding& finding : exploration->findings) {
      sentences.emplace(finding.id, finding.summary);
      scripts[finding.id].insert(finding.scripts.begin(), finding.scripts.end());
    }
    for (const results::Untested& gap : exploration->untested)
      reasons.emplace(gap.script, gap.reason);
  }
  std::string text = toml_comment(
      "Known findings and untested scripts, for pgconc explore --accept. They change no exit "
      "status. Delete an entry to make it count again.");
  for (const auto& [id, sentence] : sentences) {
    Strings names;
    for (const std::string& script : scripts[id]) names.push_back(toml_string(script));
    text += fmt::format("\n{}[[finding]]\nid = {}\nscripts = [{}]\n", toml_comment(sentence),
                        toml_string(id), join(names, ", "));
  }
  for (const auto& [script, reason] : reasons) {
    text += fmt::format("\n{}[[untested]]\nscript = {}\n", toml_comment("Not tested: " + reason),
                        toml_string(script));
  }
  return text;
}

}  // namespace pgconc::cli
