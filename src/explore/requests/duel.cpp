#include "duel.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "pgconc/results/application.hpp"
#include "pgconc/sql/sqlstate.hpp"

namespace pgconc::explore {
namespace {

using namespace std::chrono_literals;
using Backends = std::vector<app::Tap::Backend>;

/// After so long with no news, the server is asked whether a statement is blocked.
constexpr Duration time_to_ask = 1ms;
/// A request that is silent for so long, beyond its usual time, may wait for the other outside the
/// database. The other then goes on.
constexpr Duration least_patience = 2s;
constexpr Duration longest_silence = 30s;
/// One that makes so many more moves than it did is taken to poll for the other.
constexpr std::size_t most_extra_moves = 200;

}  // namespace

class Duel::Contender final : public Participant {
 public:
  enum class State : std::uint8_t { paused, running, blocked, waiting, ended };

  Contender(Duel& duel, const Replay& request, const Address& instance)
      : duel_(duel), request_(request), instance_(instance), connection_(duel.contenders_.size()) {}

  bool is_paused() const override { return state == State::paused; }

  void run_to_pause() override {
    may_move_ = true;
    ++moves_;
    if (!call_) send();
    duel_.settle();
  }

  bool is_at_work() const { return call_ && state != State::ended; }

  /// A transaction may be a poller's until the request has worked in it. So its BEGIN, which takes
  /// no snapshot, goes through at once, and becomes a step only then.
  void take(const std::shared_ptr<app::ProxiedStatement>& execution, SeenStatement seen) {
    const RequestStatement& form = *seen.form;
    Block& block = blocks_[execution->pid];
    if (form.has_role(sql::Role::begin) && !block.is_begun) block = {{}, true};
    block.has_work |= form.is_work();
    block.opening.emplace_back(execution, std::move(seen));
    if (block.has_work) {
      note_news();
      for (auto& each : std::exchange(block.opening, {})) held_.push_back(std::move(each));
    } else {
      duel_.tap_.release(*execution);
    }
    if (ends_block(form.parts.back().role)) blocks_.erase(execution->pid);
  }

  /// Whether a statement that pollers send too is its own: in a transaction that it has worked in,
  /// or if it sent that in the recording, likewise within a transaction or outside one.
  bool claims(const RequestStatement* form, int pid) {
    const Block& block = blocks_[pid];
    bool is_in_block = false;
    const auto is_like = [&](const Replay::Access& each) {
      is_in_block =
          (is_in_block || each.form->has_role(sql::Role::begin)) && !ends_block(each.form->role());
      return each.form == form && is_in_block == block.is_begun;
    };
    if (is_at_work() && ((block.is_begun && block.has_work) || any_of(request_.accesses, is_like)))
      return true;
    blocks_.erase(pid);
    return false;
  }

  void note_news() { news_ = Clock::now(); }
  /// Before the backends are looked at, so that no statement before the answer is missed.
  void listen() {
    if (call_ && !answer_ && (answer_ = call_->answer())) note_news();
  }

  /// Works out its state. True if it has let a statement through, so that all must be seen anew.
  bool advance(const Backends& backends, bool rival_is_paused) {
    if (!is_at_work()) return false;
    std::set<int> busy;
    bool is_open = false;
    for (const app::Tap::Backend& each : backends) {
      if (each.instance != connection_ || duel_.has_background_work(each.pid)) continue;
      if (each.is_busy) busy.insert(each.pid);
      is_open |= each.in_transaction;
    }
    const Duration silence = Clock::now() - news_;
    if (silence > longest_silence + 5 * request_.time && !rival_is_paused)
      throw RunError("it got no answer when it was played again");
    state = State::running;
    if (any_of(busy, [&](int pid) { return duel_.blocked_.count(pid) == 0; })) return false;
    const auto next = std::find_if(held_.begin(), held_.end(), [&](const auto& each) {
      return busy.count(each.first->pid) == 0;
    });
    if (next != held_.end() && may_move_) return let_through(next);
    if (next != held_.end()) {
      const bool polls = moves_ > request_.accesses.size() + most_extra_moves;
      state = polls && rival_is_paused ? State::waiting : State::paused;
    } else if (!busy.empty()) {
      state = State::blocked;
    } else if (!answer_) {
      if (rival_is_paused && silence > least_patience + 5 * request_.time) state = State::waiting;
    } else if (is_open) {
      if (silence > least_patience) throw RunError("a request leaves its transaction open");
    } else if (!request_.works_late || silence >= time_for_late_work) {
      end();
    }
    return false;
  }

  /// Its last step on that backend.
  std::optional<std::size_t> step_on(int pid) const {
    const auto found = latest_steps_.find(pid);
    return found == latest_steps_.end() ? std::nullopt : std::optional(found->second);
  }

  State state = State::paused;

 private:
  using Held = std::deque<std::pair<std::shared_ptr<app::ProxiedStatement>, SeenStatement>>;
  /// What a backend has been sent since its latest transaction ended.
  struct Block {
    Held opening;
    bool is_begun = false;
    bool has_work = false;
  };

  void send() {
    const std::string path = app::request_file(duel_.mix_.folder, request_.number);
    file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file_) throw_system_error("cannot read " + path);
    note_news();
    call_.emplace(
        instance_, [this](int socket) { return app::copy_file(file_.get(), socket); },
        [this] { duel_.tap_.nudge(); });
  }

  bool let_through(const Held::iterator& next) {
    if (uses_total_++ > app::Tap::most_statements) throw RunError("it sends too many statements");
    auto [execution, seen] = std::move(*next);
    held_.erase(next);
    const std::size_t number = duel_.mix_.book.number_of(seen.form, uses_[seen.form]++);
    latest_steps_[execution->pid] = duel_.play_.steps.size();
    duel_.sent_[duel_.play_.steps.size()] = execution;
    Step& step = duel_.play_.steps.emplace_back(
        Step{connection_, seen.form, number, seen.form->sql, std::move(seen.values)});
    step.is_compared = false;
    step.source = std::move(seen.source);
    may_move_ = seen.form->only_prepares;
    duel_.tap_.release(*execution);
    return true;
  }

  /// Its answer is its last step.
  void end() {
    state = State::ended;
    const std::string status = replace_all(results::status_words(answer_->status), "HTTP ", "");
    Ending& ending = duel_.play_.endings[connection_];
    ending.status = answer_->status;
    ending.answer = answer_text(*answer_);
    ending.step = duel_.play_.steps.size();
    Step& step = duel_.play_.steps.emplace_back(
        Step{connection_, &duel_.mix_.answer, 0, duel_.mix_.answer.sql});
    step.rows = {{{"status"}}, {{status}}};
    step.tags = {status};
    step.is_kept = true;
  }

  Duel& duel_;
  const Replay& request_;
  Address instance_;
  std::size_t connection_;
  Descriptor file_;
  std::optional<app::HttpCall> call_;
  std::optional<app::HttpAnswer> answer_;
  Held held_;
  std::map<const RequestStatement*, std::size_t> uses_;
  std::size_t uses_total_ = 0;
  std::map<int, Block> blocks_;  ///< by their backends
  std::map<int, std::size_t> latest_steps_;
  std::size_t moves_ = 0;
  bool may_move_ = false;
  TimePoint news_;
};

Duel::Duel(RecordedMix& mix, app::Tap& tap, db::Session& observer, Play& play, const Stop& stop)
    : mix_(mix), tap_(tap), observer_(observer), play_(play), stop_(stop) {
  tap_.hold(true);
}

Duel::~Duel() {
  tap_.hold(false);
}

void Duel::add(const Replay& request, const Address& instance) {
  contenders_.push_back(std::make_unique<Contender>(*this, request, instance));
}

std::map<int, std::size_t> Duel::run(const Schedule& schedule) {
  std::vector<Participant*> participants;
  participants.reserve(contenders_.size());
  for (const auto& contender : contenders_) participants.push_back(contender.get());
  play_.endings.resize(contenders_.size());
  for (const auto& execution : tap_.look().arrivals) tap_.release(*execution);
  // Each move settles only once one can move, or all have ended.
  follow(schedule, participants, play_, [] { return false; });
  fill_in_replies();
  std::map<int, std::size_t> owners;
  for (const auto& entry : sent_) owners[entry.second->pid] = entry.second->instance;
  return owners;
}

/// What is no part of a request goes through at once.
void Duel::sort_out(const std::shared_ptr<app::ProxiedStatement>& execution) {
  Contender* const owner =
      execution->instance < contenders_.size() ? contenders_[execution->instance].get() : nullptr;
  SeenStatement seen = mix_.book.read(*execution);
  if (mix_.book.is_idle(seen.form) &&
      (owner == nullptr || !owner->claims(seen.form, execution->pid)))
    background_.insert(execution->pid);
  if (owner == nullptr || !owner->is_at_work() || has_background_work(execution->pid))
    return tap_.release(*execution);
  if (!seen.form->is_aside) return owner->take(execution, std::move(seen));
  owner->note_news();
  tap_.release(*execution);
}

void Duel::settle() {
  using State = Contender::State;
  const auto any_is = [&](State state, const Contender* except = nullptr) {
    return any_of(contenders_, [&](const auto& each) {
      // One that the schedule leaves out never starts.
      return each.get() != except && each->state == state &&
             (each->is_at_work() || contains(play_.schedule.priority, &each - contenders_.data()));
    });
  };
  for (TimePoint latest{};; stop_.throw_if_requested()) {
    for (const auto& contender : contenders_) contender->listen();
    const app::Tap::Sight sight = tap_.look(latest);
    const bool has_waited = std::exchange(latest, {}) != TimePoint();
    if (sight.has_changed) blocked_.clear();
    for (const auto& execution : sight.arrivals) sort_out(execution);
    // The look may have ended with an answer, and those that went through at once are at work now.
    if (sight.has_changed) continue;
    for (const app::Tap::Backend& each : sight.backends) {
      if (!each.is_busy && !each.in_transaction) background_.erase(each.pid);
    }
    if (has_waited) ask_who_blocks(sight.backends);
    if (any_of(contenders_, [&](const auto& each) {
          return each->advance(sight.backends, any_is(State::paused, each.get()));
        })) {
      blocked_.clear();
      continue;
    }
    const bool is_stuck =
        !any_is(State::paused) && (any_is(State::blocked) || any_is(State::waiting));
    if (!any_is(State::running) && !is_stuck) return;
    const bool is_busy = any_of(sight.backends, [](const auto& each) { return each.is_busy; });
    latest = Clock::now() + (is_busy ? time_to_ask : 10 * time_to_ask);
  }
}

void Duel::ask_who_blocks(const Backends& backends) {
  Strings busy;
  for (const app::Tap::Backend& each : backends) {
    if (each.is_busy && !has_background_work(each.pid)) busy.push_back(std::to_string(each.pid));
  }
  // One transaction alone waits for nobody.
  if (busy.empty() ||
      count_if(backends, [](const auto& each) { return each.is_busy || each.in_transaction; }) +
              count_if(contenders_, [](const auto& each) { return each->is_at_work(); }) <=
          2)
    return;
  blocked_.clear();
  const db::Rows waits = observer_.query(fmt::format(
      "SELECT pid, unnest(pg_blocking_pids(pid) || pg_safe_snapshot_blocking_pids(pid)) "
      "FROM unnest(ARRAY[{}]) pid",
      join(busy, ",")));
  for (std::size_t i = 0; i < waits.rows.size(); ++i) {
    const auto pid = static_cast<int>(waits.integer(i));
    const app::Tap::Backend* const holder =
        first_where(backends, [&](const auto& each) { return each.pid == waits.integer(i, 1); });
    if (holder == nullptr || has_background_work(holder->pid)) continue;
    blocked_[pid] = holder->instance;
    for (const auto& contender : contenders_) {
      const std::optional<std::size_t> step = contender->step_on(pid);
      if (!step || holder->instance == play_.steps[*step].connection) continue;
      play_.steps[*step].blocked_by = holder->instance;
    }
  }
}

void Duel::fill_in_replies() {
  for (const auto& [index, execution] : sent_) {
    app::ProxiedReply reply = tap_.reply_to(*execution);
    Step& step = play_.steps[index];
    for (const wire::ResultColumn& column : reply.columns) {
      const auto is_undecoded = [i = step.rows.columns.size()](const app::TextRow& row) {
        return i < row.size() && starts_with(row[i].value_or(""), "\\x");
      };
      if (mix_.catalog.plain_types.count(column.type) == 0 || any_of(reply.rows, is_undecoded))
        step.text_columns.insert(step.rows.columns.size());
      step.rows.columns.push_back({column.name});
    }
    step.rows.rows = std::move(reply.rows);
    step.row_count = reply.row_count;
    if (step.row_count > static_cast<std::int64_t>(step.rows.rows.size()))
      step.excerpt = step.rows.rows;
    step.is_cut_short = !step.excerpt.empty() || any_of(step.rows.rows, [](const Values& row) {
      return any_of(row,
                    [](const auto& each) { return each && each->size() > longest_whole_value; });
    });
    step.tags = std::move(reply.tags);
    step.sqlstate = reply.sqlstate;
    step.error = reply.error;
    step.is_raised = reply.is_raised;
    step.is_kept = reply.sqlstate.empty();
    if (!step.blocked_by && step.sqlstate != sqlstate::deadlock_detected) continue;
    // It went on after the last step of the other's that came before its own next one.
    const auto next = std::find_if(
        play_.steps.begin() + static_cast<std::ptrdiff_t>(index) + 1, play_.steps.end(),
        [&](const Step& each) { return each.connection == step.connection; });
    step.resumed_after = next - play_.steps.begin();
    if (step.sqlstate != sqlstate::deadlock_detected || !play_.deadlock.empty()) continue;
    for (std::size_t other = step.resumed_after; other-- > 0 && play_.deadlock.empty();) {
      if (play_.steps[other].connection == step.connection ||
          (!play_.steps[other].blocked_by && other > index + 1))
        continue;
      step.blocked_by = play_.steps[other].connection;
      play_.steps[other].blocked_by = step.connection;
      play_.deadlock = {index, other};
    }
  }
}

}  // namespace pgconc::explore
