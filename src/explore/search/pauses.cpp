#include "pauses.hpp"

#include "causes.hpp"

namespace pgconc::explore {
namespace {

std::vector<const Step*> steps_of(const Play& play, std::size_t connection) {
  std::vector<const Step*> steps;
  for (const Step& step : play.steps) {
    if (step.connection == connection) steps.push_back(&step);
  }
  return steps;
}

/// What one move has to do with the rivals.
struct Contact {
  bool conflicts = false;
  bool writes = false;
  bool takes_snapshot = false;
  bool is_inert = true;
  bool takes_one_of_several = false;  ///< rows that it updates or deletes in one table
};

Tables tables_with_several_rewrites(const Play& play, std::size_t connection,
                                    const Catalog& catalog) {
  Tables tables;
  for (const auto& entry : play.changes) {
    const auto is_own = [&](const auto& row) { return contains(row.second.writers, connection); };
    if (count_if(rewrites_in(play, entry.first), is_own) > 1)
      tables.insert(catalog.tables.at(entry.first).root);
  }
  return tables;
}

std::vector<Contact> contacts_of(const Trial& trial, std::size_t connection, const Play& serial,
                                 const std::set<std::size_t>& inert, const Footprint& rivals,
                                 const Mix& mix) {
  std::vector<Contact> moves(serial.endings[connection].moves);
  const Tables several =
      common_to(tables_with_several_rewrites(serial, connection, mix.catalog), rivals.writes);
  bool has_written = false;  // in the open transaction
  bool needs_snapshot = false;
  for (std::size_t i = 0; i < serial.steps.size() && serial.steps[i].connection == connection;
       ++i) {
    const Step& step = serial.steps[i];
    Contact& move = moves[move_of(serial, i)];
    const Footprint& own = mix.footprint_of(trial, step);
    // A check may look at anything, such as the time that a statement read.
    const bool conflicts = own.conflicts_with(rivals) || trial.purpose == Trial::Purpose::check;
    const bool is_pgconcs = step.statement == nullptr && step.sql != "BEGIN";
    const bool publishes = has_written && (is_pgconcs || step.ends_transaction());
    move.conflicts |= conflicts || publishes;
    move.is_inert &= !publishes && (!conflicts || inert.count(i) > 0);
    move.writes |= conflicts && own.is_writer();
    move.takes_one_of_several |= !common_to(own.writes, several).empty();
    has_written = (has_written || move.writes) && !step.ends_transaction();
    const bool works = step.statement != nullptr && !step.statement->only_prepares;
    needs_snapshot |= step.begins_transaction();
    move.takes_snapshot |= works && std::exchange(needs_snapshot, false);
  }
  return moves;
}

}  // namespace

std::size_t move_of(const Play& serial, std::size_t step) {
  const Order& firsts = serial.first_steps;
  return std::upper_bound(firsts.begin(), firsts.end(), step) - firsts.begin() - 1;
}

std::optional<Tables> contested_tables(const Trial& pair, Judge& judge) {
  const Mix& mix = judge.mix;
  const std::shared_ptr<const Play> forth = judge.serial(pair, {0, 1});
  if (forth->contested) return forth->contested;
  const std::shared_ptr<const Play> back = judge.serial(pair, {1, 0});
  const Noise& noise = judge.noise_of(pair);
  Tables tables = tables_with_shared_rows(*forth, mix.catalog);
  for (const OutcomeDifference& difference : table_differences(*forth, *back, noise))
    tables.insert(mix.catalog.tables.at(difference.table.value_or(0)).root);
  for (std::size_t connection = 0; connection < pair.size(); ++connection) {
    const Footprint& whole = mix.operation(pair, connection).footprint;
    const std::vector<const Step*> some = steps_of(*forth, connection);
    const std::vector<const Step*> others = steps_of(*back, connection);
    if (whole.is_unknown || some.size() != others.size()) return std::nullopt;
    // Between two of its commits, others see rows that no serial order shows.
    const Tables& unseen = forth->endings[connection].transactions > 1 ? whole.writes : whole.locks;
    tables.insert(unseen.begin(), unseen.end());
    for (std::size_t i = 0; i < some.size(); ++i) {
      const Step& step = *some[i];
      if (step.number != others[i]->number || step.sqlstate != others[i]->sqlstate)
        return std::nullopt;
      const Footprint& own = mix.footprint_of(pair, step);
      if (own.is_opaque || step.tags != others[i]->tags ||
          !has_same_result(pair.members[connection].program, step, *others[i], noise))
        tables.merge(own.all());
    }
  }
  return tables;
}

RankedPauses pauses_of(const Trial& trial, std::size_t connection, const Play& serial,
                       const std::set<std::size_t>& inert, const Footprint& rivals,
                       const Mix& mix) {
  const std::vector<Contact> moves = contacts_of(trial, connection, serial, inert, rivals, mix);
  const bool keeps_snapshot =
      trial.members[connection].level > 0 || !mix.operation(trial, connection).named_level.empty();
  const auto last = std::find_if(moves.rbegin(), moves.rend(),
                                 [](const Contact& move) { return move.conflicts; });
  Order pauses;
  for (std::size_t i = 0; i + 1 < static_cast<std::size_t>(moves.rend() - last); ++i) {
    if (!moves[i].is_inert || (keeps_snapshot && moves[i].takes_snapshot)) pauses.push_back(i + 1);
  }
  if (pauses.empty()) return {};
  // Before the first write all that it has read can go stale. After it, it holds a lock that the
  // other may need. Before the last move it holds all, and the other sees none of its work.
  const auto write = std::find_if(pauses.begin(), pauses.end(),
                                  [&](std::size_t count) { return moves[count - 1].writes; });
  const bool only_reads = none_of(moves, [](const Contact& move) { return move.writes; });
  Order ranked = {only_reads || write == pauses.begin() ? pauses.front() : *(write - 1)};
  if (write != pauses.end()) add_once(ranked, *write);
  add_once(ranked, pauses.back());
  // Between two rows of one table, it may hold the one that the other needs second.
  const auto* between =
      first_where(pauses, [&](std::size_t count) { return moves[count - 1].takes_one_of_several; });
  if (between != nullptr) add_once(ranked, *between);
  const std::size_t likeliest = std::max(ranked.size(), RankedPauses().likeliest);
  for (const std::size_t pause : pauses) add_once(ranked, pause);
  return {ranked, likeliest};
}

}  // namespace pgconc::explore
