#include <fmt/format.h>

#include <climits>

#include "../tables/change_log.hpp"
#include "pgconc/app/recording.hpp"
#include "pgconc/explore/requests.hpp"
#include "statement_book.hpp"

namespace pgconc::explore {
namespace {

using namespace std::chrono_literals;

/// In which pollers show themselves.
constexpr Duration idle_time = 2s;
/// A route that has had no late work so many times gets no more time for it.
constexpr int times_to_learn_route = 2;
constexpr Duration longest_late_work = 10s;
/// The queue goes on without a request that takes longer, as a long poll does.
constexpr Duration longest_turn = 20s;
constexpr std::size_t most_idle_statements = 200;

Catalog read_as_observer(db::Session& session) {
  ChangeLog::configure(session);
  return read_catalog(session);
}

/// Lets requests through one at a time, so that all SQL between a request and its answer is its
/// own.
class Recorder {
 public:
  /// The application must be ready, since it may make its tables as it starts.
  Recorder(const RecordingOrder& order, const db::Target& target, app::Tap& tap)
      : order_(order), tap_(tap), session_(target), writer_(order.folder) {}

  void watch_idleness(const Stop& stop) {
    const MutexLock lock(mutex_);
    tap_.look();
    stop.sleep_for(idle_time);
    stop.throw_if_requested();
    for (const auto& execution : tap_.look().arrivals) {
      book_.add_idle(execution->sql);
      if (surroundings_.idle_statements.size() < most_idle_statements &&
          book_.is_idle(book_.read({0, 0, execution->sql}).form))
        surroundings_.idle_statements.insert(execution->sql);
    }
    for (const app::RowChanges& changes : take_changes())
      surroundings_.idle_tables.insert(changes.table);
  }

  void handle(const app::HttpRequest& request, const app::Front::Forward& forward) {
    const std::int64_t turn = await_turn();
    std::optional<std::string> failure;
    try {
      if (begin_turn()) {
        app::RecordedRequest recorded;
        recorded.time = std::time(nullptr);
        const TimePoint start = Clock::now();
        recorded.answer = forward();
        recorded.took_ms = to_milliseconds(Clock::now() - start);
        if (!recorded.answer.is_stream) keep(turn, request, recorded);
      }
    } catch (const std::exception& error) {
      failure = error.what();
    }
    const MutexLock lock(mutex_);
    if (!totals_.early_ending) totals_.early_ending = failure;
    turn_ = std::max(turn_, turn + 1);
    turn_start_ = Clock::now();
    next_.notify_all();
  }

  bool has_failed() {
    const MutexLock lock(mutex_);
    return totals_.early_ending.has_value();
  }

  RecordingTotals finish(const std::optional<std::string>& failure) {
    const MutexLock lock(mutex_);
    if (!totals_.early_ending) totals_.early_ending = failure;
    surroundings_.is_cut_short = totals_.early_ending.has_value();
    if (totals_.with_sql == 0) return totals_;
    std::set<std::string> folded;
    for (const std::string& route : routes_) folded.insert(surroundings_.route_of(route));
    totals_.routes = static_cast<std::int64_t>(folded.size());
    const db::Rows sequences = session_.query(
        "SELECT format('%I.%I', schemaname, sequencename), last_value FROM pg_sequences "
        "WHERE last_value IS NOT NULL");
    for (std::size_t i = 0; i < sequences.rows.size(); ++i)
      surroundings_.sequences[sequences.text(i)] = sequences.integer(i, 1);
    totals_.is_kept = writer_.finish(surroundings_);
    return totals_;
  }

 private:
  std::int64_t await_turn() {
    MutexLock lock(mutex_);
    const std::int64_t own = turns_++;
    if (turn_ == own) turn_start_ = Clock::now();
    while (turn_ < own) {
      if (Clock::now() < turn_start_ + longest_turn) {
        lock.wait_until(next_, turn_start_ + longest_turn);
        continue;
      }
      ++turn_;
      turn_start_ = Clock::now();
      next_.notify_all();
    }
    return own;
  }

  /// False once the recording has failed.
  bool begin_turn() {
    const MutexLock lock(mutex_);
    if (totals_.early_ending) return false;
    if (totals_.requests >= static_cast<std::int64_t>(app::most_requests))
      throw RunError(
          fmt::format("a recording has at most {} requests", with_commas(totals_.requests)));
    for (app::RowChanges& changes : take_changes()) unclaimed_.push_back(std::move(changes));
    tap_.look();
    return true;
  }

  void keep(std::int64_t turn, const app::HttpRequest& request, app::RecordedRequest& recorded) {
    const MutexLock lock(mutex_);
    if (turn_ == turn) {
      take_work(request, recorded);
    } else {
      recorded.obstacle = "it took so long that other requests ran beside it";
      recorded.route = request.action + " (a slow request)";
    }
    if (recorded.answer.status == 0) recorded.obstacle = "the application gave it no answer";
    recorded.earlier_changes = std::exchange(unclaimed_, {});
    writer_.add(request, recorded);
    ++totals_.requests;
    totals_.writers += recorded.changes.empty() ? 0 : 1;
    if (!recorded.statements.empty()) {
      ++totals_.with_sql;
      if (totals_.probe.empty() && request.method == "GET" && recorded.changes.empty())
        totals_.probe = request.target;
      routes_.insert(recorded.route);
    }
    order_.progress(recorded.route, recorded.answer.status, totals_);
  }

  void take_work(const app::HttpRequest& request, app::RecordedRequest& recorded)
      REQUIRES_LOCK(mutex_) {
    std::vector<std::shared_ptr<app::ProxiedStatement>> sent;
    std::set<std::string> values;
    const auto take = [&](const app::Tap::Sight& sight) {
      bool has_work = false;
      for (const auto& execution : sight.arrivals) {
        const SeenStatement seen = book_.read(*execution);
        // A request may send what a poller does, but on a connection of its own.
        const auto is_sibling = [&](const auto& other) {
          if (other->pid != execution->pid) return false;
          const RequestStatement* const form = book_.read(*other).form;
          return form->is_work() && !book_.is_idle(form);
        };
        const bool is_in_doubt =
            book_.is_idle(seen.form) || (seen.form->is_control && none_of(sent, is_sibling));
        if (seen.form->is_aside || (is_in_doubt && none_of(sight.arrivals, is_sibling))) continue;
        sent.push_back(execution);
        has_work |= seen.form->is_work();
        for (const auto& value : seen.values) values.insert(to_lower(value.value_or("")));
      }
      return has_work;
    };
    app::Tap::Sight sight = tap_.look();
    if (sight.arrivals.size() >= app::Tap::most_statements)
      recorded.obstacle = "it sends too many statements";
    take(sight);
    recorded.before_answer = sent.size();
    // A slug is a value, but a word of the schema is likelier a part of the route.
    const auto is_value = [&](const std::string& part) {
      return any_of(Strings{to_lower(part), to_lower(part.substr(0, part.rfind('.')))},
                    [&](const std::string& word) {
                      return !word.empty() && values.count(word) > 0 &&
                             !has_text(schema_words_, " " + word + " ");
                    });
    };
    recorded.route = request.action + " " + app::folded_path(request.target, is_value);

    note_slugs(recorded.route, request.action + " " + app::folded_path(request.target));

    int& prompt_times = prompt_times_[recorded.route];
    const Duration quiet = prompt_times < times_to_learn_route ? time_for_late_work : 0ms;
    const auto is_busy = [](const app::Tap::Backend& each) { return each.is_busy; };
    const auto is_open = [](const app::Tap::Backend& each) { return each.in_transaction; };
    const TimePoint deadline = Clock::now() + longest_late_work;
    for (TimePoint latest = Clock::now(); Clock::now() < deadline;) {
      const TimePoint end = any_of(sight.backends, is_busy)   ? deadline
                            : any_of(sight.backends, is_open) ? latest + time_for_late_work
                                                              : latest + quiet;
      if (Clock::now() >= end) break;
      sight = tap_.look(end);
      if (!take(sight)) continue;
      recorded.works_late = true;
      latest = Clock::now();
    }
    prompt_times = recorded.works_late ? INT_MIN : prompt_times + 1;
    for (const auto& execution : sent)
      recorded.statements.push_back(
          {0, 0, execution->sql, execution->values, tap_.reply_to(*execution)});
    recorded.changes = take_changes();
  }

  /// `plain` is the route with its slugs left in.
  void note_slugs(const std::string& route, const std::string& plain) REQUIRES_LOCK(mutex_) {
    const Strings words = split(plain, '/');
    Strings start;
    for (const std::string& part : split(route, '/')) {
      start.push_back(words[start.size()]);
      if (start.back() != part)
        surroundings_.slug_places.insert(join({start.begin() + 1, start.end()}, "/"));
      start.back() = part;
    }
    // At the root, a slug would fit every page.
    if (plain != route && !has_text(route, " /:id") &&
        first_slugs_.emplace(route, plain).first->second != plain)
      surroundings_.slug_routes.insert(route);
  }

  std::vector<app::RowChanges> take_changes() REQUIRES_LOCK(mutex_) {
    std::vector<app::RowChanges> all;
    for (const auto& [number, changes] : log_.take()) {
      const std::string& table = catalog_.tables.at(number).name;
      if (changes.is_truncated)
        throw RunError("a recording cannot follow the TRUNCATE of " + table);
      if (surroundings_.idle_tables.count(table) > 0) continue;
      app::RowChanges& own = all.emplace_back(app::RowChanges{table});
      for (const auto& version : changes.removed) own.removed.push_back(version.text);
      for (const auto& version : changes.added) own.added.push_back(version.text);
    }
    return all;
  }

  const RecordingOrder& order_;
  app::Tap& tap_;
  Mutex mutex_;
  std::condition_variable next_;
  db::Session session_ GUARDED_BY(mutex_);
  const Catalog catalog_ = read_as_observer(session_);
  ChangeLog log_ GUARDED_BY(mutex_){session_, catalog_};
  const std::string schema_words_ =
      " " + replace_all(to_lower(catalog_.known_words), "_", " ") + " ";
  StatementBook book_{catalog_};
  app::RecordingWriter writer_ GUARDED_BY(mutex_);
  app::Surroundings surroundings_ GUARDED_BY(mutex_);
  RecordingTotals totals_ GUARDED_BY(mutex_);
  std::vector<app::RowChanges> unclaimed_ GUARDED_BY(mutex_);
  std::set<std::string> routes_ GUARDED_BY(mutex_);
  std::map<std::string, std::string> first_slugs_ GUARDED_BY(mutex_);  ///< by their routes
  std::map<std::string, int> prompt_times_ GUARDED_BY(mutex_);
  std::int64_t turns_ GUARDED_BY(mutex_) = 0;  ///< that have been given out
  std::int64_t turn_ GUARDED_BY(mutex_) = 0;
  TimePoint turn_start_ GUARDED_BY(mutex_);
};

}  // namespace

RecordingTotals record(const RecordingOrder& order, site::ServerUnderTest& server,
                       const Stop& stop) {
  app::Tap tap;
  app::Application application(order.commands, server.session(), &tap);
  const app::Proxy for_traffic(server.session());
  application.await_ready(stop);
  const bool connects_late = application.proxy().connections() == 0;
  Recorder recorder(order, server.target(), tap);
  recorder.watch_idleness(stop);
  std::optional<std::string> failure;
  Mutex checking;
  try {
    const app::Front front(application.address(), [&](const auto& request, const auto& forward) {
      recorder.handle(request, [&] {
        app::HttpAnswer answer = forward();
        const bool is_safe = app::is_safe_method(request.method);
        // No later request must get through, so this cannot wait for the other thread.
        const MutexLock lock(checking);
        is_safe || answer.status >= 400 ? application.check() : application.check_connected();
        return answer;
      });
    });
    order.ready(front.url());
    const auto traffic = order.commands.traffic.empty()
                             ? nullptr
                             : start_traffic(order.commands, front.url(), 1, for_traffic);
    while (!(traffic && traffic->status()) && !recorder.has_failed() && stop.sleep_for(20ms)) {
      const MutexLock lock(checking);
      application.check();
    }
    if (traffic && !traffic->status()) failure = "the traffic was stopped before its end";
    if (const int status = traffic ? traffic->status().value_or(0) : 0; status != 0)
      failure = fmt::format("the traffic ended with status {}.{}", status, traffic->last_lines());
  } catch (const RunError& error) {
    failure = error.what();
  }
  RecordingTotals totals = recorder.finish(failure);
  totals.connects_late = connects_late;
  return totals;
}

}  // namespace pgconc::explore
