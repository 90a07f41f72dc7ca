#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "options.hpp"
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
  /// Whether it is from the command line.
  bool is_typed() const { return starts_with(origin, "--"); }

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

/// The options of a command line or a config file. A flag is "true" or "false".
class OptionValues {
 public:
  void add(const Option& option, Given given) { values_[option.name].push_back(std::move(given)); }
  /// As if it had been typed.
  void add(const Option& option, const std::string& text) {
    add(option, Given{text, option.dashed(), ""});
  }

  bool has(const Option& option) const { return values_.count(option.name) > 0; }
  bool flag(const Option& option) const { return text(option) == "true"; }

  /// One for each time that the option was given.
  const std::vector<Given>& all(const Option& option) const;
  /// Likewise, but one for each item of a list. Throws `UsageError` for an empty item.
  std::vector<Given> items(const Option& option) const;
  /// For the option of an axis: each value once.
  std::vector<plan::AxisValue> axis_values(const Option& option) const;

  /// Of an option given more than once, the last value counts.
  const Given& last(const Option& option) const { return values_.at(option.name).back(); }
  std::optional<std::string> text(const Option& option) const;
  std::optional<std::string> path(const Option& option) const;
  template <typename Value>
  std::optional<Value> get(const TypedOption<Value>& option) const {
    return has(option) ? std::optional(last(option).parse(option.parse)) : std::nullopt;
  }

  /// Throws `UsageError` with `message` if any of `options` is given.
  void refuse(const std::vector<Option>& options, const std::string& message) const;

  /// These values, and those of `base` that they neither replace nor contradict.
  OptionValues over(OptionValues base) const;
  /// Those that the command takes. Throws `UsageError` if one of them is not valid.
  OptionValues checked_for(CommandSet command) const;

 private:
  std::map<std::string, std::vector<Given>> values_;
};

/// What the user asked for, with config files and studies folded in.
struct Request {
  struct Variant {
    std::string name;
    OptionValues settings;  ///< complete in themselves
  };

  /// The variants, or else one without a name.
  std::vector<Variant> parts() const {
    return variants.empty() ? std::vector<Variant>{{"", settings}} : variants;
  }

  OptionValues settings;  ///< those that the command takes
  std::vector<Variant> variants;
  Strings operands;
  std::string command_line;  ///< without passwords
  bench::LoadProcesses* processes = nullptr;
  OptionValues unchecked;  ///< also what a config file has for other commands
};

}  // namespace pgconc::cli
