#include "participant.hpp"

namespace pgconc::explore {

Order Play::survivors() const {
  Order order;
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    if (endings[*move].kind == Ending::Kind::committed || endings[*move].wrote)
      add_once(order, *move);
  }
  return {order.rbegin(), order.rend()};
}

void follow(const Schedule& schedule, const std::vector<Participant*>& participants, Play& play,
            const std::function<bool()>& unblock) {
  for (auto planned = schedule.moves.begin();;) {
    Order able;
    std::copy_if(schedule.priority.begin(), schedule.priority.end(), std::back_inserter(able),
                 [&](std::size_t connection) { return participants[connection]->is_paused(); });
    if (able.empty() && !unblock()) return;
    if (able.empty()) continue;
    planned = std::find_first_of(planned, schedule.moves.end(), able.begin(), able.end());
    const std::size_t mover = planned != schedule.moves.end() ? *planned++ : able.front();
    play.moves.push_back(mover);
    play.choices.push_back(std::move(able));
    ++play.endings[mover].moves;
    participants[mover]->run_to_pause();
  }
}

}  // namespace pgconc::explore
