#include "recorded_mix.hpp"

#include <fmt/format.h>

namespace pgconc::explore {
namespace {

/// Each is compared with each, so a long recording is sampled.
constexpr std::size_t most_compared = 1500;
constexpr std::size_t fewest_of_kind = 4;
constexpr std::size_t most_of_kind = 40;
/// Of the encounters of two kinds. The rest are then taken to be no better.
constexpr std::size_t most_failures = 4;

/// Its route, and which tables it inserted into, updated or deleted from.
std::string signature_of(const app::RecordedRequest& recorded, const Replay& replay) {
  std::set<std::string> uses;
  for (const RowHistory::Change& change : replay.changes)
    uses.insert(
        fmt::format("{}{}{}", change.table, change.before ? "-" : "", change.after ? "+" : ""));
  return fmt::format("{} {} {} {}", recorded.route, replay.answer, recorded.obstacle,
                     join(uses, " "));
}

}  // namespace

RecordedMix::RecordedMix(Catalog of, std::string recording)
    : Mix(std::move(of)), folder(std::move(recording)) {
  surroundings = app::read_surroundings(folder);
  for (const std::string& sql : surroundings.idle_statements) book.add_idle(sql);
  app::read_requests(folder, [this](app::RecordedRequest&& each) { add(std::move(each)); });
  mark_limits();
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    std::vector<Encounter>& doubles = casts_[{kind, kind, true}].encounters;
    for (const Replay* replay : some_of(kind))
      doubles.emplace_back(*replay, *replay, catalog, Noise());
    rank(doubles);
  }
}

void RecordedMix::add(app::RecordedRequest&& recorded) {
  Replay replay{static_cast<std::size_t>(requests++), answer_text(recorded.answer),
                from_seconds(recorded.took_ms / 1000), recorded.works_late};
  replay.changes = history.add(recorded);
  for (const app::ProxiedStatement& execution : recorded.statements) {
    SeenStatement seen = book.read(execution);
    if (seen.form->is_aside) continue;
    replay.footprint.add(seen.form->footprint);
    Replay::Access& access =
        replay.accesses.emplace_back(Replay::Access{seen.form, std::move(seen.values)});
    const std::vector<wire::ResultColumn>& columns = execution.reply.columns;
    for (const app::TextRow& row : execution.reply.rows) {
      for (std::size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
        if (row[i] && ends_with(columns[i].name, "id"))
          access.returned.emplace(columns[i].name, *row[i]);
      }
    }
  }
  // Functions and triggers write tables that no statement names.
  for (const RowHistory::Change& change : replay.changes)
    replay.footprint.writes.insert(catalog.tables.at(change.table).root);
  if (replay.footprint.all().empty() && !replay.footprint.is_opaque && recorded.obstacle.empty() &&
      none_of(replay.accesses,
              [](const auto& each) { return each.form->role() == sql::Role::other; }))
    return;

  const auto [entry, is_new] = by_signature_.emplace(signature_of(recorded, replay), kinds_.size());
  if (is_new) operations.push_back(&kinds_.emplace_back());
  Kind& kind = kinds_[entry->second];
  kind.name = recorded.route;
  kind.position = routes_.emplace(recorded.route, routes_.size()).first->second;
  kind.is_request = true;
  if (!recorded.obstacle.empty()) kind.obstacle = recorded.obstacle;
  for (const Replay::Access& access : replay.accesses) {
    if (!kind.forms.insert(access.form).second) continue;
    for (const sql::Statement& part : access.form->parts) kind.add(part, {"its SQL"}, catalog);
  }
  // Its strings are the user's data, and no script's own literals.
  kind.literals.clear();
  kind.footprint.add(replay.footprint);
  kind.replays.push_back(std::move(replay));
}

void RecordedMix::mark_limits() {
  std::map<std::string, std::map<std::size_t, Replay*>> by_route;
  for (Kind& kind : kinds_) {
    for (Replay& replay : kind.replays) {
      by_route[kind.name][replay.number] = &replay;
      for (RowHistory::Change& change : replay.changes)
        change.reaches_limit = history.reaches_limit(change);
    }
  }
  for (const auto& [route, replays] : by_route) {
    for (auto refused = replays.begin(); refused != replays.end(); ++refused) {
      auto earlier = refused;
      for (std::size_t tries = 0; earlier-- != replays.begin() && tries < most_of_kind; ++tries) {
        if (earlier->second->answer == refused->second->answer ||
            Encounter(*earlier->second, *refused->second, catalog, {}).certain.empty())
          continue;
        earlier->second->precedes_refusal = true;
        break;
      }
    }
  }
}

/// Spread over the recording.
std::vector<const Replay*> RecordedMix::some_of(std::size_t kind) const {
  const std::deque<Replay>& all = kinds_[kind].replays;
  const std::size_t count =
      std::min(all.size(), std::clamp(most_compared / kinds_.size(), fewest_of_kind, most_of_kind));
  std::vector<const Replay*> some;
  for (const Replay& replay : all) {
    if (replay.precedes_refusal && some.size() < count / 2) some.push_back(&replay);
  }
  for (std::size_t i = 0; i < count; ++i) add_once(some, &all[i * all.size() / count]);
  return some;
}

void RecordedMix::find_encounters(const Noise& learnt) {
  noise = learnt;
  for (std::size_t one = 0; one < kinds_.size(); ++one) {
    for (std::size_t other = one; other < kinds_.size(); ++other) {
      if (!Mix::may_conflict(one, other)) continue;
      std::vector<Encounter>& all = casts_[{one, other, false}].encounters;
      const std::vector<const Replay*> others = some_of(other);
      for (const Replay* a : some_of(one)) {
        for (const Replay* b : others) {
          if (one == other && a->number >= b->number) continue;
          if (Encounter both(*a, *b, catalog, noise); both.may_conflict())
            all.push_back(std::move(both));
        }
      }
      rank(all);
      all.erase(all.begin() + static_cast<std::ptrdiff_t>(std::min(all.size(), most_of_kind)),
                all.end());
    }
  }
}

const std::vector<Encounter>& RecordedMix::encounters_of(std::size_t one, std::size_t other,
                                                         bool is_double) const {
  static const std::vector<Encounter> none;
  const auto cast = casts_.find({std::min(one, other), std::max(one, other), is_double});
  return cast == casts_.end() ? none : cast->second.encounters;
}

bool RecordedMix::may_conflict(std::size_t one, std::size_t other) const {
  return !encounters_of(one, other, false).empty() ||
         (one == other && operation(one).footprint.is_writer());
}

Tables RecordedMix::hot_tables(std::size_t one, std::size_t other) const {
  if (one == other) return operation(one).footprint.writes;
  const std::vector<Encounter>& all = encounters_of(one, other, false);
  return all.empty() ? Tables() : all.front().certain;
}

/// Double submits take turns with other pairs. The second pick tells them apart.
std::vector<Trial> RecordedMix::trials(const Members& members, std::size_t count) const {
  std::vector<Trial> all;
  for (std::size_t place = 0; place < count; ++place) {
    for (const bool is_double : {true, false}) {
      if (all.size() < count &&
          place < encounters_of(members[0].program, members[1].program, is_double).size()) {
        all.push_back({members,
                       {Focus::Kind::near, static_cast<std::int64_t>(place)},
                       {0, static_cast<Picks>(is_double ? 0 : 1)}});
      }
    }
  }
  return all;
}

void RecordedMix::note_loser(const Trial& trial, const Ending& ending) {
  const MutexLock lock(mutex_);
  Ending& worst =
      losers_.emplace(std::tie(trial.members, trial.focus, trial.picks), ending).first->second;
  if (std::pair(!ending.has_retried, ending.status) > std::pair(!worst.has_retried, worst.status))
    worst = ending;
}

std::optional<Ending> RecordedMix::loser_of(const Trial& trial) const {
  const MutexLock lock(mutex_);
  const auto found = losers_.find(std::tie(trial.members, trial.focus, trial.picks));
  return found == losers_.end() ? std::nullopt : std::optional(found->second);
}

std::shared_ptr<const Staging> RecordedMix::staging_of(const Trial& trial, const Rehearse& rehearse) {
  const std::size_t kind = trial.members.front().program;
  const bool is_double = trial.picks.front() == trial.picks.back();
  Cast& cast = casts_.at({kind, trial.members.back().program, is_double});
  const auto place = static_cast<std::size_t>(trial.focus.value);
  MutexLock lock(mutex_);
  while (cast.stagings.count(place) == 0 && cast.tried < cast.encounters.size() &&
         cast.failures < most_failures) {
    const Encounter& next = cast.encounters[cast.tried++];
    lock.unlock();
    std::variant<Staging, std::string> outcome = rehearse(next);
    lock.lock();
    if (Staging* const staging = std::get_if<Staging>(&outcome)) {
      cast.stagings.emplace(place, std::make_shared<const Staging>(std::move(*staging)));
    } else if (cast.failures++ == 0) {
      cast.refusal = std::get<std::string>(outcome);
    }
  }
  if (const auto found = cast.stagings.find(place); found != cast.stagings.end()) return found->second;
  if (trial.size() > 1) throw NoStart();
  Unplayable refusal;
  refusal.obstacles[kind] = cast.refusal;
  throw std::move(refusal);
}

}  // namespace pgconc::explore
