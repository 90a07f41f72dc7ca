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

/// So many may have passed their encounters over, which then need later places.
constexpr std::size_t early_places = 6;
/// Of serial orders. The first to be played are needed the most often.
constexpr std::size_t most_kept_bytes = std::size_t{128} << 20U;

/// Its route, and which tables it inserted into, updated or deleted from.
std::string signature_of(const app::RecordedRequest& recorded, const Replay& replay) {
  std::set<std::string> uses;
  for (const RowHistory::Change& change : replay.changes)
    uses.insert(
        fmt::format("{}{}{}", change.table, change.before ? "-" : "", change.after ? "+" : ""));
  return fmt::format("{} {} {} {}", recorded.route, replay.answer, recorded.obstacle,
                     join(uses, " "));
}

/// A table, a column of an id or a unique index, and a value.
using RowMark = std::tuple<std::string, std::string, std::string>;
/// A few requests for each.
using MarkIndex = std::map<RowMark, std::vector<const Replay*>>;
constexpr std::size_t most_by_marks = 200;

/// The rows that the requests wrote, and perhaps those that they looked up.
MarkIndex index_of(const std::deque<Replay>& replays, const Catalog& catalog, bool with_lookups) {
  MarkIndex index;
  for (const Replay& replay : replays) {
    const auto add = [&](const std::string& table, const std::string& column,
                         const std::optional<std::string>& value) {
      if (!value) return;
      std::vector<const Replay*>& own = index[{table, column, *value}];
      if (own.size() < 2) add_once(own, &replay);
    };
    for (const RowHistory::Change& change : replay.changes) {
      const WatchedTable& table = catalog.tables.at(change.table);
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        if (table.columns[i].is_id || table.columns[i].is_unique)
          add(table.root, table.columns[i].name,
              (change.after ? *change.after : *change.before)[i]);
      }
    }
    for (std::size_t i = 0; with_lookups && i < replay.accesses.size(); ++i) {
      const Replay::Access& access = replay.accesses[i];
      for (const RequestStatement::Lookup& lookup : access.form->lookups) {
        for (const std::string& table :
             lookup.table.empty() ? access.form->footprint.reads : Tables{lookup.table})
          add(table, lookup.column, access.value_of(lookup));
      }
    }
  }
  return index;
}

/// Visits pairs that have a mark in common, the request from `some` first. Those for which
/// that gives true count towards a limit.
void for_common_marks(const MarkIndex& some, const MarkIndex& others,
                      const std::function<bool(const Replay*, const Replay*)>& visit) {
  std::size_t count = 0;
  for (auto mark = some.begin(); mark != some.end() && count < most_by_marks; ++mark) {
    const auto same = others.find(mark->first);
    if (same == others.end()) continue;
    for (const Replay* one : mark->second) {
      for (const Replay* other : same->second) count += visit(one, other) ? 1 : 0;
    }
  }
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
  replay.course = courses_.emplace(recorded.route + replay.answer, courses_.size()).first->second;
  replay.changes = history.add(recorded);
  has_writer |= !replay.changes.empty();
  if (!app::is_safe_method(split(recorded.route, ' ').front())) {
    int& best = best_statuses.emplace(recorded.route, recorded.answer.status).first->second;
    best = std::min(best, recorded.answer.status);
  }
  for (const app::ProxiedStatement& execution : recorded.statements) {
    SeenStatement seen = book.read(execution);
    if (seen.form->is_aside) continue;
    const bool is_late = &execution >= recorded.statements.data() + recorded.before_answer;
    (is_late ? late_work_ : replay.prompt_work).add(seen.form->footprint);
    replay.footprint.add(seen.form->footprint);
    Replay::Access& access =
        replay.accesses.emplace_back(Replay::Access{seen.form, std::move(seen.values)});
    const std::vector<wire::ResultColumn>& columns = execution.reply.columns;
    for (const app::TextRow& row : execution.reply.rows) {
      for (std::size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
        if (row[i] && ends_with(to_lower(columns[i].name), "id"))
          access.returned.emplace(columns[i].name, *row[i]);
      }
    }
  }
  // Functions and triggers write tables that no statement names.
  for (const RowHistory::Change& change : replay.changes)
    replay.footprint.writes.insert(catalog.tables.at(change.table).root);
  if (replay.footprint.all().empty() && !replay.footprint.is_opaque && recorded.obstacle.empty() &&
      none_of(replay.accesses, [](const auto& each) { return each.form->is_work(); }))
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
    std::set<std::string> writing_answers;
    std::set<std::string> reading_answers;
    for (const auto& [number, replay] : replays)
      (replay->changes.empty() ? reading_answers : writing_answers).insert(replay->answer);
    for (const auto& entry : replays) {
      entry.second->may_only_read = app::is_safe_method(split(route, ' ').front()) &&
                                    reading_answers.count(entry.second->answer) > 0;
      if (entry.second->changes.empty() && writing_answers.count(entry.second->answer) == 0)
        entry.second->other_answers = writing_answers;
    }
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
  if (const MutexLock lock(mutex_);
      !(job_tables = common_to(stray_tables_, late_work_.writes)).empty())
    serial_orders_.clear();
  std::vector<MarkIndex> written;
  std::vector<MarkIndex> used;
  for (const Kind& kind : kinds_) {
    written.push_back(index_of(kind.replays, catalog, false));
    used.push_back(index_of(kind.replays, catalog, true));
  }
  for (std::size_t one = 0; one < kinds_.size(); ++one) {
    for (std::size_t other = one; other < kinds_.size(); ++other) {
      if (!Mix::may_conflict(one, other)) continue;
      std::vector<Encounter>& all = casts_[{one, other, false}].encounters;
      std::set<std::pair<std::size_t, std::size_t>> seen;
      const auto add = [&](const Replay* a, const Replay* b) {
        if (a == b || !seen.insert(std::minmax(a->number, b->number)).second) return false;
        Encounter both(*a, *b, catalog, noise);
        if (!both.may_conflict()) return false;
        all.push_back(std::move(both));
        return true;
      };
      const std::vector<const Replay*> others = some_of(other);
      for (const Replay* a : some_of(one)) {
        for (const Replay* b : others) add(a, b);
      }
      // A sample may miss the few that share a row.
      for_common_marks(written[one], used[other], add);
      for_common_marks(used[one], written[other], add);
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
      const std::size_t size =
          encounters_of(members[0].program, members[1].program, is_double).size();
      if (all.size() < count && size > 0 && place < size + (is_double ? 0 : early_places)) {
        all.push_back({members,
                       {Focus::Kind::near, static_cast<std::int64_t>(place)},
                       {0, static_cast<Picks>(is_double ? 0 : 1)}});
      }
    }
  }
  return all;
}

std::vector<std::pair<std::size_t, std::size_t>> RecordedMix::pairs_with_no_start() const {
  const MutexLock lock(mutex_);
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (const auto& [key, cast] : casts_) {
    const auto& [one, other, is_double] = key;
    if (one != other && cast.failures > 0 && cast.stagings.empty() &&
        none_of(staged_, [&, &own = cast](const Encounter* each) {
          return each->stands_for(own.encounters.front());
        }))
      pairs.emplace_back(one, other);
  }
  return pairs;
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

void RecordedMix::note_write(std::size_t kind, const std::string& table) {
  const MutexLock lock(mutex_);
  if (operation(kind).footprint.writes.count(table) == 0) stray_tables_.insert(table);
}

void RecordedMix::keep(const std::shared_ptr<const Staging>& staging, const Order& order,
                       Play play) {
  const std::size_t bytes = play.rough_bytes();
  const MutexLock lock(mutex_);
  std::shared_ptr<const Play>& kept = serial_orders_[{staging, order}];
  if (!kept && (kept_bytes_ += bytes) > most_kept_bytes) return;
  kept = std::make_shared<const Play>(std::move(play));
}

std::shared_ptr<const Play> RecordedMix::recall(const std::shared_ptr<const Staging>& staging,
                                                const Order& order) {
  const MutexLock lock(mutex_);
  return serial_orders_[{staging, order}];
}

std::shared_ptr<const Staging> RecordedMix::staging_of(const Trial& trial,
                                                       const Rehearse& rehearse) {
  const std::size_t kind = trial.members.front().program;
  const bool is_double = trial.picks.front() == trial.picks.back();
  Cast& cast = casts_.at({kind, trial.members.back().program, is_double});
  const auto place = static_cast<std::size_t>(trial.focus.value);
  MutexLock lock(mutex_);
  for (const Encounter& next : cast.encounters) {
    if (cast.stagings.count(place) > 0 || cast.failures >= most_failures) break;
    const auto stands_in = [&](const Encounter* each) { return each->stands_for(next); };
    if (trial.size() > 1 && wants_news && any_of(staged_, stands_in)) continue;
    if (!cast.tried.insert(&next).second) continue;
    lock.unlock();
    StagingOrRefusal outcome = rehearse(next);
    lock.lock();
    if (const auto* const staging = std::get_if<0>(&outcome)) {
      cast.stagings.emplace(place, *staging);
    } else if (cast.failures++ == 0) {
      cast.refusal = std::get<std::string>(outcome);
    }
  }
  if (const auto found = cast.stagings.find(place); found != cast.stagings.end()) {
    if (trial.size() > 1) add_once(staged_, &found->second->encounter);
    return found->second;
  }
  if (trial.size() > 1) throw NoStart();
  Unplayable refusal;
  refusal.obstacles[kind] = cast.refusal;
  throw std::move(refusal);
}

}  // namespace pgconc::explore
