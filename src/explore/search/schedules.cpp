#include "schedules.hpp"

#include <numeric>

#include "like_splits.hpp"

namespace pgconc::explore {
namespace {

using namespace std::chrono_literals;

constexpr int most_stops_in_routine = 12;
constexpr int most_stops_in_batch = 2;
/// From about the time in which a backend wakes up to that of a slow query.
constexpr Duration head_starts[] = {0us, 20us, 50us, 100us, 200us, 1ms, 5ms};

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

/// Whether each of the operations may conflict with the next, and the last with the first.
bool may_form_cycle(const Trial& trial, const Order& order, const Mix& mix) {
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (!mix.operation(trial, order[i])
             .footprint.conflicts_with(
                 mix.operation(trial, order[(i + 1) % order.size()]).footprint))
      return false;
  }
  return true;
}

/// Those that differ in more than the names of their connections, and that could show a race.
std::vector<Order> distinct_orders(const Trial& trial, const Mix& mix) {
  std::vector<Order> orders;
  std::set<std::vector<std::pair<Member, Picks>>> seen;
  Order order = in_turn(trial.size());
  do {
    std::vector<std::pair<Member, Picks>> cast;
    for (const std::size_t each : order) cast.emplace_back(trial.members[each], trial.picks[each]);
    if (seen.insert(cast).second && (trial.size() == 2 || may_form_cycle(trial, order, mix)))
      orders.push_back(order);
  } while (std::next_permutation(order.begin(), order.end()));
  return orders;
}

/// The first of `order` makes so many moves, and then the others run.
Schedule split_after(Order order, std::size_t moves) {
  Schedule schedule{Order(moves, order[0]), std::move(order)};
  std::rotate(schedule.priority.begin(), schedule.priority.begin() + 1, schedule.priority.end());
  return schedule;
}

/// The steps of a connection's serial order that may conflict with the other of the pair.
Order conflicting_steps(const Trial& pair, const Play& alone, std::size_t other, const Mix& mix) {
  Order steps;
  for (std::size_t i = 0; i < alone.steps.size(); ++i) {
    if (mix.footprint_of(pair, alone.steps[i]).conflicts_with(mix.operation(pair, other).footprint))
      steps.push_back(i);
  }
  return steps;
}

/// How many stops within the step are worth a pause, at most.
std::int64_t stops_in(const Step& step, const Footprint& footprint) {
  if (step.statement->calls_routines || (footprint.is_opaque && footprint.is_writer()))
    return most_stops_in_routine;
  if (!step.statement->may_write) return 0;
  // Its tag does not count the rows that a WITH has written.
  if (step.statement->facts.front().command == "with") return most_stops_in_routine;
  const std::int64_t rows = step.tags.empty() ? 0 : rows_in(step.tags.back()).value_or(0);
  return std::min<std::int64_t>(rows - 1, most_stops_in_batch);
}

}  // namespace

bool play_splits(const Trial& trial, Judge& judge, Pauses pauses, const PlaySchedule& play) {
  const bool compares_orders = trial.size() == 2 && pauses != Pauses::all;
  const std::optional<Tables> contested =
      compares_orders ? contested_tables(trial, judge) : std::nullopt;
  bool is_complete = true;
  for (const Order& order : distinct_orders(trial, judge.mix)) {
    Footprint rivals;
    for (std::size_t i = 1; i < order.size(); ++i)
      rivals.add(judge.mix.operation(trial, order[i]).footprint);
    if (contested) rivals = rivals.within(*contested);
    const std::shared_ptr<const Play> first =
        judge.serial(trial, compares_orders ? order : Order{order[0]});
    // Where the serial orders have not chosen the tables, they choose the steps.
    const std::set<std::size_t> inert =
        compares_orders && first->contested
            ? inert_steps(*first, *judge.serial(trial, {order[1], order[0]}), rivals,
                          trial.members[order[0]].level)
            : std::set<std::size_t>();
    auto [counts, likeliest] = pauses_of(trial, order[0], *first, inert, rivals, judge.mix);
    if (pauses == Pauses::likeliest && counts.size() > likeliest) {
      counts.resize(likeliest);
      is_complete = false;
    }
    for (const std::size_t moves : counts) {
      if (!play(split_after(order, moves))) return false;
    }
  }
  return is_complete;
}

void play_inner_splits(const Trial& trial, Judge& judge, const PlaySchedule& play) {
  for (const Order& order : distinct_orders(trial, judge.mix)) {
    const std::shared_ptr<const Play> alone = judge.serial(trial, {order[0]});
    for (const std::size_t index : conflicting_steps(trial, *alone, order[1], judge.mix)) {
      const Step& step = alone->steps[index];
      Schedule schedule = split_after(order, move_of(*alone, index) + 1);
      for (int stop = 1; stop <= stops_in(step, judge.mix.footprint_of(trial, step)); ++stop) {
        schedule.inside = {order[0], step.number, stop};
        const std::optional<Play> played = play(schedule);
        if (!played) return;
        if (index >= played->steps.size() || !played->steps[index].is_paused_inside) break;
      }
    }
  }
}

void play_freely(const Trial& trial, Judge& judge, const PlaySchedule& play) {
  // What those see depends on timing, and is meant to.
  if (judge.mix.operation(trial, 0).skips_locks || judge.mix.operation(trial, 1).skips_locks)
    return;
  for (const Order& order : distinct_orders(trial, judge.mix)) {
    const std::shared_ptr<const Play> alone = judge.serial(trial, {order[0]});
    for (const std::size_t index : conflicting_steps(trial, *alone, order[1], judge.mix)) {
      const Step& step = alone->steps[index];
      const bool locks_rows = !step.statement->footprint.locks.empty() && step.row_count > 1;
      if (!step.statement->calls_routines && !locks_rows) continue;
      const std::shared_ptr<const Play> other = judge.serial(trial, {order[1]});
      std::set<std::size_t> starts = {other->moves.size() - 1};
      for (const std::size_t each : conflicting_steps(trial, *other, order[0], judge.mix))
        starts.insert(move_of(*other, each));
      for (const std::size_t start : starts) {
        Schedule schedule{Order(move_of(*alone, index), order[0]), order};
        schedule.moves.resize(schedule.moves.size() + start, order[1]);
        for (const Duration head_start : head_starts) {
          schedule.head_start = head_start;
          if (!play(schedule)) return;
        }
      }
    }
  }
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
