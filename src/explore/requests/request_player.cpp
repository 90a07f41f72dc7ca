#include "request_player.hpp"

#include <fmt/format.h>

#include "duel.hpp"
#include "pgconc/results/application.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::explore {
namespace {

constexpr int tries_to_undo = 3;
constexpr const char* wrote_nothing = "it wrote nothing, unlike in the recording";

/// Whether the transaction that failed at that step was begun again.
bool starts_anew(const std::vector<const Step*>& steps, std::size_t failed) {
  std::size_t first = failed;
  for (std::size_t i = failed; i-- > 0 && !steps[i]->ends_transaction();) {
    if (steps[i]->statement->has_role(sql::Role::begin)) break;
    if (!steps[i]->statement->only_prepares) first = i;
  }
  return std::any_of(steps.begin() + static_cast<std::ptrdiff_t>(failed) + 1, steps.end(),
                     [&](const Step* step) {
                       return step->statement == steps[first]->statement && step->is_kept;
                     });
}

/// How a request ended, from its answer and the errors that it got.
void conclude(Play& play, std::size_t connection, const Replay& recorded) {
  Ending& ending = play.endings[connection];
  std::vector<const Step*> steps;
  std::optional<std::size_t> conflict;
  const Step* error = nullptr;
  bool is_in_block = false;
  for (const Step& step : play.steps) {
    if (step.connection != connection || step.is_compared) continue;
    if (sqlstate::is_conflict(step.sqlstate)) conflict = steps.size();
    if (!step.sqlstate.empty() && step.sqlstate != sqlstate::in_failed_sql_transaction)
      error = &step;
    steps.push_back(&step);
    is_in_block =
        (is_in_block || step.statement->has_role(sql::Role::begin)) && !step.ends_transaction();
    ending.transactions += is_in_block ? 0 : 1;
  }
  const bool is_as_recorded = ending.answer == recorded.answer;
  const bool has_failed = ending.status >= 500 || ending.status == 0;
  ending.has_retried =
      conflict && !has_failed && starts_anew(steps, *conflict) && (is_as_recorded || !ending.wrote);
  if (conflict && !ending.has_retried) {
    ending.kind = Ending::Kind::aborted;
  } else if (has_failed && !is_as_recorded) {
    ending.kind = Ending::Kind::failed;
    if (error != nullptr) {
      ending.step = error - play.steps.data();
      return;
    }
    play.steps[ending.step].sqlstate = script_error;
    play.steps[ending.step].error = results::status_words(ending.status);
  } else {
    const bool refuses = !is_as_recorded && !ending.wrote && !recorded.changes.empty();
    ending.kind = refuses ? Ending::Kind::rolled_back : Ending::Kind::committed;
  }
}

/// Empty if the request, which ran first, did what it did in the recording.
std::string departure_from(const Replay& recorded, const Play& play, std::size_t connection) {
  const Ending& ending = play.endings[connection];
  if (ending.answer != recorded.answer && recorded.other_answers.count(ending.answer) == 0) {
    const int then = std::stoi(recorded.answer);
    return then == ending.status
               ? "it redirected to another page than in the recording"
               : fmt::format("it got {}, and {} in the recording",
                             results::status_words(ending.status), results::status_words(then));
  }
  Footprint used;
  for (const Step& step : play.steps) {
    if (step.connection == connection) used.add(step.statement->footprint);
  }
  const Footprint& expected = recorded.prompt_work;
  if (2 * common_to(used.all(), expected.all()).size() <= expected.all().size() &&
      !expected.all().empty())
    return "it used too few of the tables that it used in the recording";
  return ending.wrote || recorded.changes.empty() ? "" : wrote_nothing;
}

}  // namespace

RequestPlayer::RequestPlayer(const app::Commands& commands, site::ServerUnderTest& server,
                             const Stop& stop)
    : commands_(commands), stop_(stop), session_(server.target(), &stop) {
  ChangeLog::configure(session_);
  session_.query(fmt::format("ALTER DATABASE {} RESET default_transaction_isolation",
                             db::quote_name(session_.query("SELECT current_database()").text())));
  for (const char* setting : {"deadlock_timeout = 20", "synchronous_commit = off", "jit = off"})
    session_.query(std::string("ALTER SYSTEM SET ") + setting);
  set_level(0);
  instances_[0].emplace(commands_, session_, &tap_, 0);
}

void RequestPlayer::await_instance(std::size_t number) {
  instances_[number]->await_ready(stop_);
  if (number == 0) instances_[1].emplace(commands_, session_, &tap_, 1);
}

void RequestPlayer::restart(std::size_t number) {
  instances_[number]->check_servers();
  instances_[number].emplace(commands_, session_, &tap_, number).await_ready(stop_);
}

void RequestPlayer::end() {
  for (std::optional<app::Application>& instance : instances_) {
    if (instance) instance->end();
  }
}

/// An application may keep a block of ids, so a sequence never goes back. New ids differ from play
/// to play, and are not compared.
void RequestPlayer::take_up(RecordedMix& mix) {
  mix_ = &mix;
  for (const auto& [name, last] : mix.surroundings.sequences) {
    session_.query(fmt::format("SELECT setval(to_regclass({}), {})", db::quote(name), last));
  }
  log_.emplace(session_, mix.catalog);
  rows_ = mix.history.first();
}

/// The server takes a new connection only once it has told every backend of the change.
void RequestPlayer::set_level(std::size_t level) {
  if (std::exchange(level_, level) == level) return;
  const std::string words = plan::isolation_words(plan::isolation_levels()[level]);
  session_.query("ALTER SYSTEM SET default_transaction_isolation = " + db::quote(words));
  session_.query("SELECT pg_reload_conf()");
  const TimePoint deadline = Clock::now() + std::chrono::seconds(30);
  while (
      db::Session(session_.target(), &stop_).query("SHOW default_transaction_isolation").text() !=
      words) {
    if (Clock::now() > deadline) throw RunError("the server did not take the level " + words);
  }
}

/// What pollers write is neither compared nor put back.
Changes RequestPlayer::take_changes() {
  Changes changes;
  for (auto& [number, own] : log_->take()) {
    const std::string& table = mix_->catalog.tables.at(number).name;
    if (own.is_truncated) throw RunError("a request truncates " + table);
    if (mix_->surroundings.idle_tables.count(table) == 0) changes.emplace(number, std::move(own));
  }
  return changes;
}

bool RequestPlayer::set_rows(const RowHistory::State& rows) {
  // A job may write between the two.
  for (int tries = 1; !log_->undo(dirt_ = combined(std::move(dirt_), take_changes())); ++tries) {
    if (tries == tries_to_undo)
      throw RunError("the rows that a request changed cannot be put back");
  }
  dirt_.clear();
  if (rows != rows_ && !mix_->history.move(rows_, rows, session_, *log_)) return false;
  rows_ = rows;
  return true;
}

Play RequestPlayer::perform(const Staging& staging, const Trial& trial, const Schedule& schedule) {
  const Encounter& encounter = staging.encounter;
  Play play;
  std::map<int, std::size_t> owners;
  try {
    Duel duel(*mix_, tap_, session_, play, stop_);
    for (std::size_t i = 0; i < trial.size(); ++i) {
      duel.add(*encounter.requests[i], instances_[i]->address());
    }
    owners = duel.run(schedule);
  } catch (const RunError& error) {
    // No request is to blame for a server or an application that is gone.
    session_.query("SELECT 1");
    // What it still does would spoil later plays.
    for (std::size_t i = 0; i < instances_needed; ++i) restart(i);
    Unplayable refusal;
    for (const std::size_t i : schedule.priority)
      refusal.obstacles[trial.members[i].program] = error.what();
    throw std::move(refusal);
  }
  for (std::size_t i = 0; i < instances_needed; ++i) {
    // Some applications exit at an error that they do not catch.
    if (instances_[i]->has_ended() ||
        (i < trial.size() && play.endings[i].moves > 0 && play.endings[i].status == 0))
      restart(i);
    instances_[i]->check();
  }
  for (const auto& [number, changes] : dirt_ = take_changes()) {
    const std::string& table = mix_->catalog.tables.at(number).root;
    if (trial.size() == 1) mix_->note_write(trial.members.front().program, table);
    if (mix_->job_tables.count(table) == 0) play.changes.emplace(number, changes);
  }
  for (auto& entry : play.changes) {
    for (TableChanges::Write& write : entry.second.writes) {
      const auto owner = owners.find(write.pid);
      write.connection = owner == owners.end() ? schedule.priority.front() : owner->second;
      play.endings[write.connection].wrote = true;
    }
  }
  for (const std::size_t i : schedule.priority) conclude(play, i, *encounter.requests[i]);
  play.contested = encounter.certain;
  if (encounter.certain.empty() || encounter.requests[0] == encounter.requests[1])
    play.contested->insert(encounter.possible.begin(), encounter.possible.end());
  // The recording tells nothing of what a refused request would have written.
  if (any_of(encounter.requests, [](const Replay* each) { return !each->other_answers.empty(); }))
    play.contested.reset();
  play.start = staging.start;
  return play;
}

/// A counter is first tried as the later request found it, since that is where the last item is
/// sold twice. Undoing a request may give rows that cannot exist, so that comes last.
StagingOrRefusal RequestPlayer::rehearse(const Encounter& encounter, const Trial& trial) {
  RowHistory& history = mix_->history;
  const std::size_t earlier = encounter.earlier().number;
  const std::size_t later = encounter.later().number;
  std::vector<std::pair<RowHistory::State, std::string>> starts;
  const auto add = [&](RowHistory::State rows, const std::string& words, bool with_counters) {
    for (const auto& [first, second] : encounter.counters) {
      if (with_counters) rows[first->row] = history.with_room_for_one(*first, *second);
    }
    if (none_of(starts, [&](const auto& each) { return each.first == rows; }))
      starts.emplace_back(std::move(rows), words);
  };
  const std::string joined =
      fmt::format("those before request {}, with the rows that were added up to request {}",
                  earlier + 1, later + 1);
  if (earlier == later) add(history.before(earlier), "", false);
  // Rows that the earlier would see are left out, as a second cart of its customer.
  const RowHistory::State both =
      history.joined(earlier, later, [&](std::int64_t table, const Values& row) {
        return !looks_up(encounter.earlier(), table, row, mix_->catalog, mix_->noise);
      });
  if (!encounter.counters.empty()) add(both, joined + " and the numbers that it found", true);
  add(both, joined, false);
  const std::string undone =
      fmt::format("those before request {}, with request {} undone", later + 1, earlier + 1);
  if (earlier != later) {
    add(history.undone(earlier, later, encounter.certain),
        undone + ", and what followed it in their common tables", false);
    add(history.undone(earlier, later, {}), undone, true);
  }

  // The later is the likelier to miss something.
  const std::size_t doubtful =
      encounter.requests[1]->number > encounter.requests[0]->number ? 1 : 0;
  const Order turns = earlier == later ? Order{0} : Order{doubtful, 1 - doubtful};
  std::string problem = "its rows cannot be put back as they were";
  for (auto& [rows, words] : starts) {
    // The first start mostly works, and then the search needs its serial orders anyway.
    const bool is_hopeful = trial.size() == 2 && &rows == &starts.front().first;
    const auto staging =
        std::make_shared<const Staging>(Staging{encounter, std::move(rows), words});
    std::map<Order, Play> plays;
    const auto works = [&](std::size_t i) {
      if (!set_rows(staging->rows)) return false;
      const Order order = is_hopeful ? Order{i, 1 - i} : Order{i};
      const Play& play = plays[order] = perform(*staging, trial, {{}, order});
      return (problem = departure_from(*encounter.requests[i], play, i)).empty();
    };
    if (!all_of(turns, works)) continue;
    for (auto& [order, play] : plays) mix_->keep(staging, order, std::move(play));
    return staging;
  }
  return "played again, " + problem;
}

std::shared_ptr<const Staging> RequestPlayer::staging_of(const Trial& trial) {
  return mix_->staging_of(trial, [&](const Encounter& each) { return rehearse(each, trial); });
}

std::shared_ptr<const Play> RequestPlayer::recall(const Trial& trial, const Order& order) {
  return mix_->recall(staging_of(trial), order);
}

/// One that gives way as in no serial order, with no error from the server, may have met a rate
/// limit. Played alone, it then shows that.
void RequestPlayer::recheck_refusals(const std::shared_ptr<const Staging>& staging,
                                     const Trial& trial, const Play& split) {
  for (const std::size_t i : split.schedule.priority) {
    const Ending& ending = split.endings[i];
    const std::shared_ptr<const Play> second = mix_->recall(staging, {1 - i, i});
    const bool is_unexplained =
        ending.kind == Ending::Kind::rolled_back ||
        (ending.kind == Ending::Kind::failed && split.steps[ending.step].sqlstate == script_error);
    if (is_unexplained && (!second || second->endings[i].answer != ending.answer))
      play(trial, {{}, {i}}, Deadlocks::cancelled);
  }
}

Play RequestPlayer::play(const Trial& trial, const Schedule& schedule, Deadlocks /*deadlocks*/) {
  const std::shared_ptr<const Staging> staging = staging_of(trial);
  const bool is_serial = schedule.moves.empty();
  if (!is_serial) set_level(trial.members.front().level);
  if (!set_rows(staging->rows)) throw NoStart();
  Play play = perform(*staging, trial, schedule);
  for (const Ending& ending : play.endings) {
    if (ending.has_retried || ending.kind == Ending::Kind::aborted) mix_->note_loser(trial, ending);
  }
  if (!is_serial) {
    recheck_refusals(staging, trial, play);
    return play;
  }

  // As after a rate limit. A search that went on would pass what it no longer tests.
  const std::size_t first = schedule.priority.front();
  const Replay& request = *staging->encounter.requests[first];
  if (const std::string problem = departure_from(request, play, first); !problem.empty()) {
    Unplayable refusal;
    refusal.obstacles[trial.members[first].program] =
        problem == wrote_nothing && request.may_only_read
            ? fills_cache
            : "after some plays, " + problem +
                  ". The application may keep state outside the database";
    throw std::move(refusal);
  }
  mix_->keep(staging, schedule.priority, play);
  return play;
}

}  // namespace pgconc::explore
