#include "omissions.hpp"

#include <set>

#include "shape_name.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t most_operations = 2000;
constexpr const char* nameless = "other_transactions";

/// As the statements that turn the log on and off.
bool is_chore(const ShapeStep& step) {
  return !step.form->is_operation() || step.form->is_administration;
}

/// These befall single transactions, so a script may be made of the others.
bool is_mishap(Obstacle reason) {
  return reason == Obstacle::cut || reason == Obstacle::failed ||
         reason == Obstacle::no_parameters || reason == Obstacle::cut_parameters;
}

/// One for each operation, of those up to it. A transaction that failed is the start of a script.
std::vector<std::uint64_t> running_hashes(const Shape& shape) {
  std::vector<std::uint64_t> hashes;
  for (const ShapeStep& step : shape.steps) {
    if (step.form->is_operation())
      hashes.push_back(Random::derive(hashes.empty() ? 0 : hashes.back(), step.form->hash));
  }
  return hashes;
}

}  // namespace

std::string_view describe(Obstacle reason) {
  switch (reason) {
    case Obstacle::at_edge:
      return "began before the log, or had not ended when it or their session did";
    case Obstacle::torn:
      return "lack their BEGIN or COMMIT; see log_min_duration_statement";
    case Obstacle::cut:
      return "have a statement that may be cut short in the log";
    case Obstacle::only_slow:
      return "were logged only for being slow, while log_statement was not 'all'";
    case Obstacle::failed:
      return "ended in an error other than a conflict";
    case Obstacle::no_parameters:
      return "lack their parameters; set log_parameter_max_length = -1 and log_error_verbosity = "
             "default";
    case Obstacle::cut_parameters:
      return "have a parameter that the server cut short; set log_parameter_max_length = -1";
    case Obstacle::copy:
      return "use COPY, whose data is not logged";
    case Obstacle::changes_schema:
      return "change the schema, or do maintenance";
    case Obstacle::session_state:
      return "need their session's state: a session lock, a temporary table, PREPARE or EXECUTE";
    case Obstacle::cursor:
      return "fetch from a cursor that a function opened with no name";
    case Obstacle::fast_path:
      return "call functions by the fast path, as for large objects, whose arguments are not "
             "logged";
    case Obstacle::two_phase:
      return "end in PREPARE TRANSACTION";
    case Obstacle::too_long:
      return "are too long: over 1,000 statements, or over 1 MB";
    case Obstacle::not_utf8:
      return "hold text that is not UTF-8";
    case Obstacle::unreadable:
      return "hold SQL that pgconc cannot put in a script";
    case Obstacle::holds_text:
      return "hold text that may be private, where no variable can replace it";
    case Obstacle::rare:
      return "have rare shapes, beyond the 200 most frequent";
  }
  return {};
}

void Omissions::add(Obstacle reason, const Shape& shape, std::int64_t count, bool lacks_steps) {
  if (count == 0) return;
  totals_[reason] += count;
  if (reason == Obstacle::at_edge || reason == Obstacle::torn || reason == Obstacle::only_slow ||
      (!lacks_steps && all_of(shape.steps, is_chore))) {
    return;
  }
  const std::string name = shape_name(shape);
  std::tuple key(name.empty() ? nameless : name, reason,
                 is_mishap(reason) && !lacks_steps ? running_hashes(shape).back() : 0);
  if (operations_.size() >= most_operations && operations_.count(key) == 0)
    key = {nameless, reason, 0};
  operations_[key] += count;
}

std::vector<OmittedOperation> Omissions::untested(const std::vector<const Shape*>& scripts) const {
  std::set<std::uint64_t> covered;
  for (const Shape* shape : scripts) {
    for (const std::uint64_t hash : running_hashes(*shape)) covered.insert(hash);
  }
  std::vector<OmittedOperation> list;
  for (const auto& [key, count] : operations_) {
    const auto& [name, reason, hash] = key;
    if (covered.count(hash) > 0) continue;
    if (list.empty() || list.back().name != name || list.back().reason != describe(reason))
      list.push_back({name, 0, std::string(describe(reason))});
    list.back().transactions += count;
  }
  sort_by(list, [](const OmittedOperation& each) { return -each.transactions; });
  return list;
}

}  // namespace pgconc::import
