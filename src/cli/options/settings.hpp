#pragma once

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::bench {
class LoadProcesses;
}

namespace pgconc::cli {

/// One value of an option, as typed.
struct Given {
  std::string text;
  std::string origin;  ///< "--threads", or "plan.toml:3: threads"
  std::string folder;  ///< that a relative path starts from; empty for the current one

  std::string path() const;

  /// Calls `parse` on the text, and puts the origin in front of any `UsageError`.
  template <typename Parse>
  auto parse(const Parse& parse) const {
    try {
      return parse(text);
    } catch (const UsageError& error) {
      fail(error.what());
    }
  }
  [[noreturn]] void fail(const std::string& message) const {
    throw UsageError(origin + ": " + message);
  }
};

/// The options of a command line or a config file, by their long names. A flag is "true" or
/// "false".
class Settings {
 public:
  void add(const std::string& option, Given given) { values_[option].push_back(std::move(given)); }

  void remove(const std::string& option) { values_.erase(option); }

  bool has(const std::string& option) const { return values_.count(option) > 0; }
  bool flag(const std::string& option) const { return text(option) == "true"; }

  /// One for each time that the option was given.
  const std::vector<Given>& all(const std::string& option) const;
  /// The items of all its comma-separated lists. Throws `UsageError` for an empty item.
  std::vector<Given> items(const std::string& option) const;

  /// Of an option given more than once, the last value counts.
  std::optional<std::string> text(const std::string& option) const;
  std::optional<std::string> path(const std::string& option) const;
  template <typename Parse>
  auto parse(const std::string& option, const Parse& parse) const {
    using Result = std::optional<std::invoke_result_t<Parse, std::string>>;
    return has(option) ? Result(all(option).back().parse(parse)) : Result();
  }

  /// These settings, and those of `base` that they neither replace nor contradict.
  Settings over(Settings base) const;

 private:
  std::map<std::string, std::vector<Given>> values_;
};

/// What the user asked for, with config files and studies folded in.
struct Request {
  struct Variant {
    std::string name;
    Settings settings;  ///< complete in themselves
  };

  Settings settings;
  std::vector<Variant> variants;
  Strings operands;
  std::string command_line;  ///< without passwords
  bench::LoadProcesses* processes = nullptr;
};

}  // namespace pgconc::cli
