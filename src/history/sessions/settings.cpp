#include "pgconc/history/settings.hpp"

#include "pgconc/sql/settings.hpp"

namespace pgconc::history {
namespace {

constexpr const char* path_name = "search_path";

/// For a session that the log does not show choosing a path. It may have done so before the log
/// began, so what the default path does not find is looked for where others look.
std::string default_path_then(const std::string& path) {
  return "\"$user\", public, " + path;
}

}  // namespace

bool is_replayed(const std::string& setting) {
  constexpr std::string_view others[] = {
      "application_name", "bytea_output", "escape_string_warning",      "extra_float_digits",
      "intervalstyle",    "names",        "standard_conforming_strings"};
  if (contains(setting, '.')) return true;
  for (const char* family : {"client_", "log_", "idle_", "default_transaction_", "transaction_"}) {
    if (starts_with(setting, family)) return false;
  }
  return !contains(others, setting);
}

SettingValues SharedSettings::admit(const SettingValues& session) {
  const auto path = session.find(path_name);
  // pg_dump has no search path, and its settings are not the application's.
  if (path != session.end() && path->second.empty()) return session;
  SettingValues own;
  for (const auto& [name, value] : session) {
    // Drivers set the time zone, also on the connections that they opened before the log began.
    const bool may_be_shared =
        (transactions_ == 0 || name == "timezone") && name != "role" && !contains(name, '.');
    if (may_be_shared) candidates_.try_emplace(name, Candidate{value});
    const auto candidate = candidates_.find(name);
    if (candidate != candidates_.end() && candidate->second.value == value) {
      ++candidate->second.transactions;
    } else {
      own.emplace(name, value);
    }
  }
  ++transactions_;
  if (const auto first = candidates_.find(path_name); first != candidates_.end()) {
    const std::string& value = first->second.value;
    if (path == session.end() && value != "public") own[path_name] = default_path_then(value);
  } else if (path != session.end() && later_path_.empty()) {
    later_path_ = path->second;
  }
  return own;
}

sql::SharedForm SharedSettings::form(const std::string& name) {
  constexpr std::size_t most_forms = 1000;
  if (forms_.size() > most_forms) forms_.clear();
  sql::SharedForm& form = forms_[name];
  if (!form) form = sql::local_setting_form(name);
  return form;
}

bool SharedSettings::is_lost(const std::string& name, const Candidate& candidate) const {
  return name != path_name && name != "timezone" && 2 * candidate.transactions < transactions_;
}

SettingValues SharedSettings::shared() const {
  SettingValues settings;
  if (!later_path_.empty()) settings[path_name] = default_path_then(later_path_);
  for (const auto& [name, candidate] : candidates_) {
    if (!is_lost(name, candidate)) settings[name] = candidate.value;
  }
  return settings;
}

std::optional<std::string> SharedSettings::search_path() const {
  const SettingValues settings = shared();
  return settings.count(path_name) > 0 ? std::optional(settings.at(path_name)) : std::nullopt;
}

Strings SharedSettings::lost() const {
  Strings names;
  for (const auto& [name, candidate] : candidates_) {
    if (is_lost(name, candidate)) names.push_back(name);
  }
  return names;
}

}  // namespace pgconc::history
