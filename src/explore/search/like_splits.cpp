#include "like_splits.hpp"

#include "causes.hpp"
#include "pauses.hpp"

namespace pgconc::explore {
namespace {

/// Nothing is masked, since an application may go by a token too. With other values, no rows say
/// nothing.
bool reads_the_same_in(const Play& other, const Step& step) {
  return !step.is_cut_short && any_of(other.steps, [&](const Step& each) {
    return each.connection == step.connection && each.number == step.number &&
           each.tags == step.tags && each.rows.rows == step.rows.rows &&
           (!step.rows.rows.empty() || each.values == step.values);
  });
}

bool names_level(const Step& step) {
  return any_of(step.statement->parts, [](const auto& part) { return part.names_level; });
}

}  // namespace

std::set<std::size_t> inert_steps(const Play& serial, const Play& reversed, const Footprint& rival,
                                  std::size_t level) {
  const bool has_snapshots = level > 0 && none_of(serial.steps, names_level);
  std::set<std::size_t> inert;
  bool is_in_block = false;
  Tables overwritten;  // by both, so that each order shows it only its own values
  for (std::size_t i = 0; i < serial.steps.size(); ++i) {
    const Step& step = serial.steps[i];
    const Footprint& own = step.statement->footprint;
    is_in_block = (is_in_block || step.begins_transaction()) && !step.ends_transaction();
    overwritten.merge(common_to(own.writes, rival.writes));
    if (own.is_opaque || !own.locks.empty() || rival.is_unknown) continue;
    // A delete can make the rival's check of a foreign key wait.
    if (own.is_writer()
            ? is_in_block && !step.statement->facts.back().deletes &&
                  common_to(own.all(), rival.writes).empty()
            : (is_in_block && has_snapshots) ||
                  (common_to(own.reads, overwritten).empty() && reads_the_same_in(reversed, step)))
      inert.insert(i);
  }
  return inert;
}

bool has_friction(const Play& split, const Catalog& catalog) {
  const Tables shared = tables_with_shared_rows(split, catalog);
  const auto waits = [](const Step& step) { return step.blocked_by.has_value(); };
  const auto is_rough = [&](const Step& step) {
    if (step.statement == nullptr) return waits(step) || !step.sqlstate.empty();
    const bool shares_row = step.statement->facts.back().kind == sql::Facts::Kind::update &&
                            !common_to(step.statement->footprint.writes, shared).empty();
    return (waits(step) && !shares_row) || !step.sqlstate.empty() || step.statement->skips_locks;
  };
  const bool waits_elsewhere =
      switches_in(split.moves) > split.endings.size() && none_of(split.steps, waits);
  return waits_elsewhere || any_of(split.steps, is_rough) ||
         any_of(split.endings,
                [](const Ending& each) { return each.kind > Ending::Kind::committed; });
}

std::size_t last_like_pause(const Play& split) {
  const std::size_t paused = split.schedule.priority.back();
  const std::size_t pause = split.schedule.moves.size();
  const Step* const wait =
      first_where(split.steps, [](const Step& step) { return step.blocked_by; });
  if (wait == nullptr || wait->connection == paused || !split.deadlock.empty()) return pause;
  std::array<bool, 2> is_open{};
  std::array<bool, 2> has_written{};
  for (std::size_t i = 0; i < wait->resumed_after; ++i) {
    const Step& step = split.steps[i];
    bool& is_in_block = is_open[step.connection];
    bool& has_work = has_written[step.connection];
    is_in_block = (is_in_block || step.begins_transaction()) && !step.ends_transaction();
    has_work |= step.statement != nullptr && step.statement->may_write;
    const bool commits = !is_in_block && std::exchange(has_work, false) && &step != wait;
    const bool skips = step.statement != nullptr && step.statement->skips_locks;
    if (move_of(split, i) < pause || !(commits || skips || i + 1 == wait->resumed_after)) continue;
    const auto end = split.moves.begin() + static_cast<std::ptrdiff_t>(move_of(split, i));
    return std::count(split.moves.begin(), end, paused);
  }
  return pause;
}

}  // namespace pgconc::explore
