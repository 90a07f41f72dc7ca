#include "request.hpp"

#include <filesystem>

#include "pgconc/base/list.hpp"
#include "pgconc/db/target.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::cli {

std::string Given::path() const {
  return std::filesystem::path(folder) / text;
}

const std::vector<Given>& OptionValues::all(const Option& option) const {
  static const std::vector<Given> none;
  const auto found = values_.find(option.name);
  return found == values_.end() ? none : found->second;
}

std::vector<Given> OptionValues::items(const Option& option) const {
  if (!option.is_list()) return all(option);
  std::vector<Given> items;
  for (const Given& list : all(option)) {
    for (std::string& item : split_list(list.text)) {
      if (item.empty()) list.fail("'" + list.text + "' has an empty item");
      items.push_back({std::move(item), list.origin, list.folder});
    }
  }
  return items;
}

std::vector<plan::AxisValue> OptionValues::axis_values(const Option& option) const {
  std::vector<plan::AxisValue> values;
  for (const Given& item : items(option)) {
    for (const plan::AxisValue& value : item.parse(option.axis->parse)) add_once(values, value);
  }
  return values;
}

std::optional<std::string> OptionValues::text(const Option& option) const {
  return has(option) ? std::optional(last(option).text) : std::nullopt;
}

std::optional<std::string> OptionValues::path(const Option& option) const {
  return has(option) ? std::optional(last(option).path()) : std::nullopt;
}

void OptionValues::refuse(const std::vector<Option>& options, const std::string& message) const {
  for (const Option& option : options) {
    if (has(option)) last(option).fail(message);
  }
}

OptionValues OptionValues::over(OptionValues base) const {
  using namespace option;
  const auto drop_if = [&](bool condition, const std::vector<Option>& rivals) {
    for (const Option& rival : rivals) {
      if (condition) base.values_.erase(rival.name);
    }
  };
  // Without --clients, --threads counted clients; it must not turn into a count of event loops.
  drop_if(has(clients) && !base.has(clients), {threads});
  // These win over the parts of a connection string, and would send the load to the file's server.
  drop_if(has(dsn) || db::is_connection_string(text(dbname).value_or("")),
          {host, port, user, dbname});
  // Options that are two answers to one question.
  drop_if(has(duration), {transactions});
  drop_if(has(transactions), {duration, warmup});
  drop_if(has(task) || has(file), {task, file});
  drop_if(has(load) || has(copy_from), {load, copy_from});
  drop_if(flag(local), {dsn, host, port, user, pass, dbname, admin_dsn});
  drop_if(has(dsn), {admin_dsn});
  drop_if(has(dsn) || has(host), {local});
  // A definition of :rows or :scale would win over the option.
  if (base.has(define)) {
    const auto is_replaced = [&](const Given& given) {
      const plan::Axis& axis = plan::axis_named(trim(split(given.text, '=')[0]));
      return axis.is(plan::Axis::variable) && has(option_of(axis));
    };
    std::vector<Given>& defined = base.values_[define.name];
    erase_if(defined, is_replaced);
  }
  for (const auto& [key, values] : values_) {
    std::vector<Given>& merged = base.values_[key];
    // The last definition of each name counts, so definitions merge by being appended.
    if (!find_option(key)->is(merges)) merged.clear();
    merged.insert(merged.end(), values.begin(), values.end());
  }
  return base;
}

OptionValues OptionValues::checked_for(CommandSet command) const {
  OptionValues own;
  for (const Option& option : options_of(command)) {
    for (const Given& given : all(option)) own.add(option, given);
    if (option.axis != nullptr) axis_values(option);
    if (option.check == nullptr) continue;
    for (const Given& item : items(option)) item.parse(option.check);
  }
  return own;
}

}  // namespace pgconc::cli
