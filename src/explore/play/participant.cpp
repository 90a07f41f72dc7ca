#include "participant.hpp"

#include <numeric>

namespace pgconc::explore {

namespace {

/// After a read, it saw that its UPDATE found no row, and stopped. That is as good as a rollback.
bool lost_optimistic_lock(const Play& play, std::size_t connection) {
  std::vector<const Step*> work;
  for (const Step& step : play.steps) {
    if (step.connection == connection && step.is_kept && !step.statement->only_prepares &&
        !step.ends_transaction())
      work.push_back(&step);
  }
  return work.size() > 1 && !work.back()->rows.columns.empty() &&
         work.back()->statement->facts.back().kind == sql::Facts::Kind::update;
}

}  // namespace

Order Play::survivors() const {
  Order order;
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    if (contains(order, *move)) continue;
    if (endings[*move].wrote ||
        (endings[*move].kind == Ending::Kind::committed && !lost_optimistic_lock(*this, *move)))
      order.push_back(*move);
  }
  return {order.rbegin(), order.rend()};
}

std::size_t Play::rough_bytes() const {
  std::size_t bytes = 1000;
  for (const Step& step : steps) {
    bytes += sizeof(Step) + step.sql.size() + step.rows.columns.size() * sizeof(db::Rows::Column);
    for (const Values& row : step.rows.rows) {
      for (const auto& value : row) bytes += sizeof(value) + (value ? value->size() : 0);
    }
  }
  for (const auto& entry : changes) {
    for (const auto* versions : {&entry.second.removed, &entry.second.added}) {
      for (const auto& version : *versions)
        bytes += 200 + 2 * version.text.size() + 40 * version.values.size();
    }
  }
  return bytes;
}

Schedule Play::replay() const {
  if (schedule.head_start) return schedule;
  Schedule again{moves, Order(endings.size()), {}, schedule.inside};
  std::iota(again.priority.begin(), again.priority.end(), 0);
  return again;
}

void follow(const Schedule& schedule, const std::vector<Participant*>& participants, Play& play,
            const std::function<bool()>& unblock) {
  play.schedule = schedule;
  const auto note = [&](std::size_t mover, const Order& able) -> Participant& {
    play.moves.push_back(mover);
    play.first_steps.push_back(play.steps.size());
    play.choices.push_back(able);
    ++play.endings[mover].moves;
    return *participants[mover];
  };
  for (auto planned = schedule.moves.begin();;) {
    Order able;
    std::copy_if(schedule.priority.begin(), schedule.priority.end(), std::back_inserter(able),
                 [&](std::size_t connection) { return participants[connection]->is_paused(); });
    if (able.empty() && !unblock()) return;
    if (able.empty()) continue;
    planned = std::find_first_of(planned, schedule.moves.end(), able.begin(), able.end());
    if (planned != schedule.moves.end()) {
      note(*planned++, able).run_to_pause();
      continue;
    }
    const bool is_free = schedule.head_start && able.size() > 1;
    if (is_free) note(able[0], able).set_off(*schedule.head_start);
    note(able[is_free ? 1 : 0], able).run_to_pause();
  }
}

}  // namespace pgconc::explore
