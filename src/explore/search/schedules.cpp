#include "schedules.hpp"

#include <numeric>

namespace pgconc::explore {
namespace {

Order in_turn(std::size_t count) {
  Order order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::size_t moves_alone(const Trial& trial, Judge& judge, std::size_t connection) {
  return judge.serial(trial, {connection})->endings[connection].moves;
}

/// The next in depth-first order, or nothing after the last.
std::optional<Order> next_moves(const Play& play) {
  for (std::size_t i = play.moves.size(); i-- > 0;) {
    const Order& able = play.choices[i];
    const auto later = std::upper_bound(able.begin(), able.end(), play.moves[i]);
    if (later == able.end()) continue;
    Order moves(play.moves.begin(), play.moves.begin() + static_cast<std::ptrdiff_t>(i));
    moves.push_back(*later);
    return moves;
  }
  return std::nullopt;
}

}  // namespace

bool may_form_cycle(const Members& members, const Order& order, const Player& player) {
  const auto footprint = [&](std::size_t place) -> const Footprint& {
    return player.operation(members[order[place % order.size()]].program).footprint;
  };
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (!footprint(i).conflicts_with(footprint(i + 1))) return false;
  }
  return true;
}

void play_splits(const Trial& trial, Player& player, Judge& judge, const PlaySchedule& play) {
  std::set<std::vector<std::pair<Member, Picks>>> seen;
  Order order = in_turn(trial.size());
  do {
    std::vector<std::pair<Member, Picks>> cast;
    for (const std::size_t each : order) cast.emplace_back(trial.members[each], trial.picks[each]);
    if (!seen.insert(cast).second) continue;
    if (trial.size() > 2 && !may_form_cycle(trial.members, order, player)) continue;
    Schedule schedule{{}, order};
    std::rotate(schedule.priority.begin(), schedule.priority.begin() + 1, schedule.priority.end());
    for (std::size_t moves = moves_alone(trial, judge, order[0]); moves > 1; --moves) {
      schedule.moves.push_back(order[0]);
      if (!play(schedule)) return;
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

void play_interleavings(const Trial& trial, Judge& judge, std::size_t fewest, std::size_t most,
                        std::uint64_t seed, const PlaySchedule& play) {
  Schedule schedule{{}, in_turn(trial.size())};
  double interleavings = 1;
  for (const std::size_t connection : schedule.priority) {
    for (std::size_t move = 1; move <= moves_alone(trial, judge, connection); ++move) {
      schedule.moves.push_back(connection);
      interleavings *= static_cast<double>(schedule.moves.size()) / static_cast<double>(move);
    }
  }
  if (interleavings <= static_cast<double>(fewest)) return;
  if (interleavings > static_cast<double>(most)) {
    Random random(seed);
    for (std::size_t i = 0; i < most; ++i) {
      for (std::size_t last = schedule.moves.size() - 1; last > 0; --last)
        std::swap(schedule.moves[last], schedule.moves[random.up_to(last)]);
      if (!play(schedule)) return;
    }
    return;
  }
  // A script may take longer branches beside another than alone.
  std::optional<Order> moves = Order();
  for (std::size_t i = 0; moves && i < 4 * most; ++i) {
    const std::optional<Play> played = play({*moves, schedule.priority});
    moves = played ? next_moves(*played) : std::nullopt;
  }
}

}  // namespace pgconc::explore
