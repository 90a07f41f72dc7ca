#include "pgconc/plan/plan.hpp"

#include <fmt/core.h>

#include <utility>

#include "pgconc/base/error.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::plan {
namespace {

constexpr std::int64_t default_threads = 100;
constexpr std::int64_t terminals_per_warehouse = 10;
constexpr std::int64_t most_terminals = 10'000'000;

struct Dimension {
  std::string axis;
  std::vector<AxisValue> values;
};

bool is_given(const Product& product, const std::string& axis) {
  const auto found = product.axes.find(axis);
  return found != product.axes.end() && !found->second.empty();
}

/// Otherwise the figures of a flat-out run would be taken for those of a paced one.
void refuse_pointless_pacing(const std::vector<Product>& products) {
  bool asked = false;
  for (const Product& product : products) {
    const auto values = product.axes.find(std::string(pacing_axis));
    if (values == product.axes.end() || !contains(values->second, AxisValue("on"))) continue;
    asked = true;
    for (const TaskEntry& task : product.tasks) {
      if (task.has_pacing) return;
    }
  }
  if (asked) throw UsageError("--pacing is for --task tpcc; --rate sets the pace of any task");
}

std::vector<Dimension> dimensions_of(const Product& product, const TaskEntry& task) {
  // Each value once: two cells with the same conditions could not be told apart in a report.
  std::map<std::string, std::vector<AxisValue>> given;
  for (const auto& [axis, values] : product.axes) {
    std::set<AxisValue> seen;
    for (const AxisValue& value : values) {
      if (seen.insert(value).second) given[axis].push_back(value);
    }
  }
  if (given.count("clients") == 0) {
    given.insert({"threads", {default_threads}});
    given.insert({"connections", {default_pool_size}});
  }
  if (given.count("pool_size") > 0) given.insert({"pooler", {"transaction"}});
  given.insert({"pool_size", {usual_pooler_size}});
  // Most PgBouncers carry no named statements in this mode. The other cells must compare with it.
  if (given.count("pooler") > 0 && contains(given["pooler"], AxisValue("transaction")))
    given.insert({"protocol", {"extended"}});
  std::vector<Dimension> dimensions;
  for (const Axis& axis : axes()) {
    auto entry = given.extract(std::string(axis.name));
    std::vector<AxisValue> values{AxisValue()};
    if (entry) {
      values = std::move(entry.mapped());
    } else if (!axis.fallback.empty()) {
      values = axis.parse(axis.fallback);
    }
    dimensions.push_back({std::string(axis.name), std::move(values)});
  }
  for (auto& [name, values] : given) dimensions.push_back({name, std::move(values)});
  for (Dimension& dimension : dimensions) {
    const std::optional<std::string> variable = variable_of(dimension.axis);
    if (variable && task.variables.count(*variable) == 0) dimension.values = {AxisValue()};
    if (dimension.axis == pacing_axis && !task.has_pacing) dimension.values = {AxisValue()};
    if (starts_with(dimension.axis, level_prefix) &&
        task.scripts.count(axis_label(dimension.axis)) == 0) {
      dimension.values = {AxisValue()};
    }
  }
  return dimensions;
}

Load load_of(const Conditions& conditions, const Limits& limits, int cores) {
  Load load;
  load.paced = conditions.is_on(pacing_axis);
  const std::optional<std::int64_t> clients =
      load.paced ? terminals_per_warehouse * conditions.integer("scale").value_or(1)
                 : conditions.integer("clients");
  if (clients) {
    load.scheduler = SchedulerKind::event_loop;
    load.clients = *clients;
    load.connections = conditions.integer("connections").value_or(load.clients);
    // Half of the cores, since the server often shares the machine.
    load.threads = conditions.integer("threads").value_or(
        std::clamp<std::int64_t>(cores / 2, 1, std::min(load.clients, load.connections)));
  } else {
    load.threads = load.clients = conditions.integer("threads").value();
    load.connections = conditions.integer("connections").value();
  }
  load.protocol = parse_protocol(conditions.text("protocol"));
  load.style = parse_style(conditions.text("style"));
  load.batch_size = conditions.integer("batch_size").value_or(1);
  load.backoff = parse_backoff(conditions.text("backoff"));
  load.rate = to_number(conditions["rate"]);
  load.limits = limits;
  load.levels = script_levels_of(conditions);
  load.connects_each_time = conditions.is_on(connect_axis);
  load.transport = parse_transport(conditions.text(transport_axis));
  return load;
}

std::string obstacle_to_pacing(const PlannedCell& cell) {
  if (!is_null(cell.conditions["clients"])) {
    return "--pacing gives each warehouse ten terminals, so it cannot go with --clients; set the "
           "load with --scale, and the pool with --connections";
  }
  if (cell.load.rate) return "--pacing and --rate both say when transactions are due; give one";
  if (!cell.load.limits.duration) return "--pacing needs a length: add --duration 10m";
  if (cell.load.clients > most_terminals) {
    return fmt::format("--pacing allows at most {}",
                       counted(most_terminals / terminals_per_warehouse, "warehouse"));
  }
  return {};
}

std::string obstacle_to_events(const PlannedCell& cell) {
  bool has_failed_over = false;
  for (const PlannedEvent& event : events_of(cell.conditions)) {
    if (event.time >= cell.load.limits.duration.value_or(Duration::zero()))
      return fmt::format("--at {} needs a --duration that is longer", format_duration(event.time));
    if (!event.is_failure()) continue;
    if (cell.conditions.duration(rtt_axis) > Duration::zero())
      return "--rtt cannot go with a crash or a failover, since the relay takes no new connections";
    if (std::exchange(has_failed_over, event.what == "failover"))
      return "a failover must be the last failure of a run";
    if (has_failed_over && cell.conditions.integer(replicas_axis).value_or(0) == 0)
      return "a failover needs a standby; add --replicas 1";
  }
  return {};
}

std::string obstacle_to_pooler(const PlannedCell& cell) {
  const std::optional<std::int64_t> size = cell.conditions.integer(pool_size_axis);
  if (cell.conditions.text(pooler_axis) != "session" || cell.load.connects_each_time ||
      size >= cell.load.connections) {
    return {};
  }
  return fmt::format(
      "in session mode each of the {} keeps one of the pool's {}. Raise --pool-size, lower "
      "--connections, or add --connect",
      counted(cell.load.connections, "connection"), size.value_or(0));
}

std::string skip_reason(const PlannedCell& cell, const TaskEntry& task) {
  const Load& load = cell.load;
  if (std::string reason = load.paced ? obstacle_to_pacing(cell) : ""; !reason.empty()) {
    return reason;
  }
  if (std::string reason = obstacle_to_events(cell); !reason.empty()) return reason;
  if (std::string reason = obstacle_to_pooler(cell); !reason.empty()) return reason;
  if (load.scheduler == SchedulerKind::event_loop &&
      load.threads > std::min(load.clients, load.connections)) {
    return fmt::format(
        "with {}, --threads counts event loops, and each of the {} needs a client and a "
        "connection of its own; this cell has {} on {}",
        load.paced ? "--pacing" : "--clients", load.threads, counted(load.clients, "client"),
        counted(load.connections, "connection"));
  }
  if (const auto lack = task.lacks.find(load.style); lack != task.lacks.end()) return lack->second;
  for (const auto& entry : load.levels) {
    if (task.scripts.count(entry.first) == 0)
      return fmt::format("{} has no script {}", task.name, entry.first);
    if (!task.scripts.at(entry.first).empty()) return task.scripts.at(entry.first);
    if (load.style == Style::function) return "--level needs --style interactive or pipeline";
  }
  if (load.connects_each_time && cell.conditions.duration(rtt_axis) > Duration::zero())
    return "--rtt cannot go with --connect, since the relay takes no new connections";
  if (load.style == Style::batch && load.rate) {
    return "--rate does not model the wait for a batch to fill, so it cannot go with batches";
  }
  if ((task.uses_pipeline || load.style == Style::pipeline) && load.protocol == Protocol::simple) {
    return "a pipeline needs --protocol prepared or extended";
  }
  return {};
}

/// Steps through every combination, the last dimension fastest; false after the last one.
bool advance(std::vector<std::size_t>& position, const std::vector<Dimension>& dimensions) {
  for (std::size_t i = position.size(); i-- > 0;) {
    if (++position[i] < dimensions[i].values.size()) return true;
    position[i] = 0;
  }
  return false;
}

void add_cells(Plan& plan, const Product& product, const TaskEntry& task, int cores,
               std::set<Conditions>& seen) {
  const std::vector<Dimension> dimensions = dimensions_of(product, task);
  std::vector<std::size_t> position(dimensions.size());
  do {
    if (plan.cells.size() == most_cells) {
      throw UsageError(fmt::format("the plan has more than {}; shorten some of its lists",
                                   counted(most_cells, "cell")));
    }
    PlannedCell cell;
    cell.conditions.set(task_axis, task.name);
    if (!product.variant.empty()) cell.conditions.set(variant_axis, product.variant);
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
      cell.conditions.set(dimensions[i].axis, dimensions[i].values[position[i]]);
    }
    if (cell.conditions.text("style") != "batch") cell.conditions.set("batch_size", {});
    if (cell.conditions.text(pooler_axis) == "off") cell.conditions.set(pool_size_axis, {});
    // Terminals run on the event loop, where the default number of threads makes no sense.
    if (cell.conditions.is_on(pacing_axis) && !is_given(product, "threads")) {
      cell.conditions.set("threads", {});
    }
    // Repeats come from the values just made null, and from unnamed products that overlap.
    if (!seen.insert(cell.conditions).second) continue;
    cell.task = task.index;
    cell.load = load_of(cell.conditions, product.limits, cores);
    cell.skip_reason = skip_reason(cell, task);
    plan.cells.push_back(std::move(cell));
  } while (advance(position, dimensions));
}

}  // namespace

std::string_view to_text(SchedulerKind scheduler) {
  return scheduler == SchedulerKind::threads ? "threads" : "event_loop";
}

Plan expand(const std::vector<Product>& products, int cores) {
  refuse_pointless_pacing(products);
  Plan plan;
  std::set<Conditions> seen;
  for (const Product& product : products) {
    for (const TaskEntry& task : product.tasks) add_cells(plan, product, task, cores, seen);
  }
  std::vector<const Conditions*> conditions;
  conditions.reserve(plan.cells.size());
  for (const PlannedCell& cell : plan.cells) conditions.push_back(&cell.conditions);
  plan.axes = varying_axes(conditions);
  return plan;
}

PlannedCell resized(PlannedCell cell, std::string_view axis, const AxisValue& value, int cores) {
  cell.conditions.set(axis, value);
  cell.load = load_of(cell.conditions, cell.load.limits, cores);
  return cell;
}

Strings varying_axes(const std::vector<const Conditions*>& cells) {
  Strings order = nesting_order();
  std::map<std::string, std::set<AxisValue>> seen;
  for (const Conditions* cell : cells) {
    for (const auto& [name, value] : cell->values()) {
      if (!is_null(value)) seen[name].insert(value);
    }
  }
  for (const auto& entry : seen) add_once(order, entry.first);
  Strings varying;
  for (const std::string& name : order) {
    // A cell that does not set a setting, a script's level or a rate has the usual value, which is
    // one more.
    const auto leaves_it = [&](const Conditions* cell) { return is_null((*cell)[name]); };
    const bool may_be_left = starts_with(name, set_prefix) || starts_with(name, level_prefix) ||
                             starts_with(name, at_prefix) || name == "rate";
    if (seen[name].size() > 1 || (may_be_left && !seen[name].empty() && any_of(cells, leaves_it))) {
      varying.push_back(name);
    }
  }
  return varying;
}

}  // namespace pgconc::plan
