#include "config.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <filesystem>
#include <sstream>

#include "pgconc/base/files.hpp"
#include "pgconc/base/list.hpp"
#include "pgconc/import/import.hpp"

namespace pgconc::cli {
namespace {

constexpr std::size_t largest_config = std::size_t{1} << 20U;

/// TOML takes a name with a dot, as auto_explain.sample_rate, for a table within a table.
std::map<std::string, const toml::node*> entries_of(const toml::table& table) {
  std::map<std::string, const toml::node*> entries;
  for (const auto& [key, node] : table) {
    if (const toml::table* const inner = node.as_table()) {
      for (const auto& [last, value] : *inner)
        entries[fmt::format("{}.{}", key.str(), last.str())] = &value;
    } else {
      entries[std::string(key.str())] = &node;
    }
  }
  return entries;
}

class ConfigReader {
 public:
  /// A study has no folder.
  ConfigReader(std::string name, std::optional<std::string> folder)
      : name_(std::move(name)), folder_(std::move(folder)) {}

  /// Its variants hold only their own settings.
  Request read(std::string_view text) const {
    const toml::table table = parse(text);
    Request request;
    for (const auto& [key, node] : table) {
      if (key == "variant") {
        read_variants(node, request);
      } else {
        read_setting(key.str(), node, request.settings, false);
      }
    }
    return request;
  }

 private:
  toml::table parse(std::string_view text) const {
    refuse_deep_keys(text, name_);
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const toml::source_position& at = error.source().begin;
      const std::string line =
          split(text, '\n').at(std::min<std::size_t>(at.line, split(text, '\n').size()) - 1);
      // The parser quotes what it saw, which on such a line may be part of a password.
      const bool secret = has_text(line, "pass") || has_text(line, "dsn") || has_text(line, "copy");
      const char* const hint = contains(line, '\\')
                                   ? "; put a path with backslashes in single quotes"
                               : contains(line, '=') && !contains(line, '"')
                                   ? "; text needs quotes, and a list brackets: \"30s\", [1, 2]"
                                   : "";
      throw UsageError(fmt::format("{}:{}:{}: {}{}", name_, at.line, at.column,
                                   secret ? "this line is not valid TOML" : error.description(),
                                   hint));
    }
  }

  void read_variants(const toml::node& node, Request& request) const {
    if (!node.is_array_of_tables()) fail(node, "write each variant as a [[variant]] table");
    for (const toml::node& entry : *node.as_array()) {
      const toml::table& table = *entry.as_table();
      Request::Variant variant{table["name"].value_or(std::string()), {}};
      // A study's variants may go unnamed where their own conditions tell them apart.
      if (variant.name.empty() && folder_) fail(entry, "a [[variant]] needs a name = \"...\"");
      for (const Request::Variant& other : request.variants) {
        if (other.name == variant.name && folder_)
          fail(entry, "there is already a variant '" + variant.name + "'");
      }
      for (const auto& [key, value] : table) {
        if (key != "name") read_setting(key.str(), value, variant.settings, true);
      }
      request.variants.push_back(std::move(variant));
    }
  }

  void read_setting(std::string_view key, const toml::node& node, OptionValues& settings,
                    bool in_variant) const {
    const std::string name = key == "db" ? "dbname" : replace_all(key, "_", "-");
    if (find_option(name) == nullptr) {
      Strings names;
      for (const Option& known : options_of(in::pgconc)) names.push_back(known.name);
      fail(node, unknown_name("key", key, names));
    }
    const Option& option = *find_option(name);
    if (name == option::config.name) fail(node, "a config file cannot name another");
    if (in_variant && !option.is(option::per_variant)) {
      fail(node, name + " applies to the whole plan; move it above the first [[variant]]");
    }
    const auto add = [&](const toml::node& from, std::string text) {
      settings.add(option, Given{std::move(text), fmt::format("{}: {}", where(from), name),
                                 folder_.value_or("")});
    };
    if (option.is_flag()) {
      if (!node.is_boolean()) fail(node, name + " is true or false");
      add(node, scalar(node));
    } else if (option.is(option::by_name) && node.is_table()) {
      for (const auto& [named, values] : entries_of(*node.as_table()))
        add(*values, named + "=" + list_of(*values, name == option::set.name));
    } else {
      const std::vector<const toml::node*> items = items_of(node);
      if (items.size() > 1 && !option.takes_several())
        fail(node, name + " takes one value, not a list");
      for (const toml::node* item : items) add(*item, scalar(*item));
    }
  }

  /// Of [define] or [set].
  std::string list_of(const toml::node& values, bool is_setting) const {
    Strings items;
    for (const toml::node* item : items_of(values)) {
      std::string text = scalar(*item);
      // A script divides by 2.0 otherwise than by 2.
      if (!is_setting && item->is_floating_point() && to_integer(text)) text += ".0";
      items.push_back(text.empty() && is_setting ? "''" : as_item(text));
    }
    return join(items, ",");
  }

  std::vector<const toml::node*> items_of(const toml::node& node) const {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> items;
    for (const toml::node& item : *node.as_array()) items.push_back(&item);
    if (items.empty()) fail(node, "this list is empty");
    return items;
  }

  std::string scalar(const toml::node& node) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
    if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
    if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
    fail(node, "expected text, a number, or a list of them");
  }

  std::string where(const toml::node& node) const {
    return fmt::format("{}:{}", name_, node.source().begin.line);
  }
  [[noreturn]] void fail(const toml::node& node, const std::string& message) const {
    throw UsageError(where(node) + ": " + message);
  }

  std::string name_;
  std::optional<std::string> folder_;
};

Request read_study(const std::string& name) {
  if (const std::optional<Study> study = find_study(to_lower(name)))
    return ConfigReader("study " + study->name, std::nullopt).read(study->text);
  throw UsageError(unknown_name("study", name, with_studies({})));
}

toml::table table_of(const OptionValues& settings) {
  toml::table table;
  for (const Option& option : options_of(in::pgconc)) {
    if (!settings.has(option)) continue;
    toml::array texts;
    for (const Given& given : settings.all(option)) texts.push_back(given.text);
    if (option.is_flag()) {
      table.insert(option.name, settings.flag(option));
    } else if (option.takes_several() && texts.size() > 1) {
      table.insert(option.name, std::move(texts));
    } else {
      table.insert(option.name, settings.last(option).text);
    }
  }
  return table;
}

}  // namespace

std::string config_text(const Request& request) {
  toml::table table = table_of(request.settings);
  toml::array variants;
  for (const Request::Variant& variant : request.variants) {
    toml::table own = table_of(variant.settings);
    own.insert("name", variant.name);
    variants.push_back(std::move(own));
  }
  if (!variants.empty()) table.insert("variant", std::move(variants));
  std::ostringstream text;
  text << table << '\n';
  return text.str();
}

Request with_config_files(Request request) {
  std::vector<Request> layers = {request};  // the strongest first
  if (const std::optional<std::string> path = request.settings.path(option::config)) {
    const std::string folder = std::filesystem::path(*path).parent_path();
    import::finish_folder(folder);
    layers.push_back(ConfigReader(*path, folder).read(read_text_file(*path, largest_config)));
  }
  if (const OptionValues both = request.settings.over(layers.back().settings);
      both.has(option::study)) {
    layers.push_back(both.last(option::study).parse(read_study));
  }
  request.settings = {};
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    request.settings = layer->settings.over(request.settings);
    for (Request::Variant& variant : request.variants)
      variant.settings = layer->settings.over(variant.settings);
    if (layer->variants.empty()) continue;
    request.variants = layer->variants;
    for (Request::Variant& variant : request.variants)
      variant.settings = variant.settings.over(request.settings);
  }
  return request;
}

std::vector<Study> studies() {
  std::vector<Study> all;
  for (const auto& [path, text] : study_files()) {
    all.push_back({std::filesystem::path(path).stem(), split(text, '\n')[0].substr(2), text});
  }
  return all;
}

std::optional<Study> find_study(const std::string& name) {
  for (const Study& study : studies()) {
    if (study.name == name) return study;
  }
  return std::nullopt;
}

Strings with_studies(Strings names) {
  for (const Study& study : studies()) add_once(names, study.name);
  return names;
}

}  // namespace pgconc::cli
