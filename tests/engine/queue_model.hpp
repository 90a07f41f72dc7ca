#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "pgconc/base/clock.hpp"

/// A queue as the manual describes it, played event by event. It shares no code with the engine.
/// Times count from the launch.
namespace pgconc::engine::model {

/// A client and its how-manieth transaction; in an open loop, -1 and the how-manieth of all.
using Key = std::pair<std::int64_t, std::int64_t>;

struct Script {
  Duration idle{};                 ///< before it is due, in a closed loop
  std::vector<Duration> services;  ///< each on a connection, with `pause` between them
  Duration pause{};
  Duration closing_sleep{};
  bool fails = false;
};

struct Scenario {
  std::int64_t clients = 1;
  std::int64_t connections = 1;
  std::optional<std::vector<Duration>> arrivals;
  std::optional<std::int64_t> count;  ///< for each client of a closed loop
  Duration end = Duration::max();
  Duration cancellation = Duration::max();
  std::function<Script(Key)> script_of;
  /// When a service of this length that begins then is over; later if the server stalls.
  std::function<Duration(Duration start, Duration length)> served_at;
};

struct Transaction {
  Duration due{};
  std::vector<Duration> starts;  ///< of its services
  Duration service{};
  Duration pool_wait{};
  Duration end{};
  enum class Outcome { committed, failed, cancelled } outcome = Outcome::cancelled;
};

struct History {
  std::map<Key, Transaction> started;
  std::vector<Duration> never_started;  ///< when each was due
  std::int64_t never_ran = 0;           ///< clients
};

class Queue {
 public:
  explicit Queue(const Scenario& scenario) : scenario_(scenario), free_(scenario.connections) {}

  History play() {
    for (std::int64_t client = 0; client < scenario_.clients; ++client) become_free(client, 0);
    for (const Duration due : scenario_.arrivals.value_or(std::vector<Duration>())) {
      at(due, [this, due] { arrived_.push_back(due); });
    }
    while (!events_.empty() && events_.begin()->first < scenario_.cancellation) {
      now_ = events_.begin()->first;
      events_.extract(events_.begin()).mapped()();
      move_on();
    }
    for (const Turn& turn : line_) {
      if (!turn.key) miss(turn);
    }
    history_.never_started.insert(history_.never_started.end(), arrived_.begin(), arrived_.end());
    for (auto& [key, transaction] : history_.started) {
      if (transaction.outcome == Transaction::Outcome::cancelled)
        transaction.end = scenario_.cancellation;
    }
    return history_;
  }

 private:
  struct Turn {
    std::int64_t client = 0;
    std::int64_t ended = 0;  ///< of this client's transactions
    Duration since{};
    std::optional<Key> key;  ///< once it has started
  };

  void at(Duration time, std::function<void()> event) { events_.emplace(time, std::move(event)); }

  void become_free(std::int64_t client, std::int64_t ended) {
    if (scenario_.arrivals) return idle_.push_back(client);
    const Duration due = now_ + scenario_.script_of({client, ended}).idle;
    if (ended == scenario_.count || due >= scenario_.end) return;
    at(due, [=] { line_.push_back({client, ended, due, {}}); });
  }

  void move_on() {
    for (; !idle_.empty() && !arrived_.empty(); idle_.pop_front(), arrived_.pop_front()) {
      line_.push_back({idle_.front(), 0, arrived_.front(), {}});
    }
    for (; free_ > 0 && !line_.empty(); line_.pop_front()) {
      line_.front().key || now_ < scenario_.end ? serve(line_.front()) : miss(line_.front());
    }
  }

  void miss(const Turn& turn) {
    history_.never_started.push_back(turn.since);
    if (!scenario_.arrivals && turn.ended == 0) ++history_.never_ran;
  }

  void serve(const Turn& turn) {
    const Key key = turn.key.value_or(scenario_.arrivals ? Key(-1, history_.started.size())
                                                         : Key(turn.client, turn.ended));
    Transaction& transaction = history_.started[key];
    if (!turn.key) transaction.due = turn.since;
    const Script script = scenario_.script_of(key);
    const Duration done = scenario_.served_at(now_, script.services[transaction.starts.size()]);
    transaction.starts.push_back(now_);
    transaction.pool_wait += now_ - turn.since;
    transaction.service += done - now_;
    --free_;
    at(done, [=, &transaction] {
      ++free_;
      if (transaction.starts.size() < script.services.size()) {
        return at(now_ + script.pause, [=] {
          line_.push_back({turn.client, turn.ended, now_, key});
        });
      }
      using Outcome = Transaction::Outcome;
      transaction.outcome = script.fails ? Outcome::failed : Outcome::committed;
      transaction.end = now_ + script.closing_sleep;
      at(transaction.end, [=] { become_free(turn.client, turn.ended + 1); });
    });
  }

  const Scenario& scenario_;
  std::int64_t free_;
  Duration now_{};
  std::multimap<Duration, std::function<void()>> events_;
  std::deque<Duration> arrived_;
  std::deque<std::int64_t> idle_;
  std::deque<Turn> line_;
  History history_;
};

}  // namespace pgconc::engine::model
