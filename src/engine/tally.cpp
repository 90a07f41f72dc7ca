#include "tally.hpp"

#include <fmt/core.h>

namespace pgconc::engine {
namespace {

using results::Counters;

void add_retries(Counters& counters, Conflict cause, std::int64_t count) {
  results::RetryCauses& causes = counters.retries_by_cause;
  counters.retries += count;
  (cause == Conflict::deadlock     ? causes.deadlock
   : cause == Conflict::dependency ? causes.dependency
                                   : causes.concurrent_update) += count;
}

}  // namespace

Tally::Tally(const Setup& setup)
    : window_(*setup.window), series_(setup.series), weight_(setup.weight) {
  if (setup.kinds > 1) counts_.scripts.resize(setup.kinds);
  counts_.statements.resize(setup.timed_statements);
}

template <typename Change>
void Tally::count(std::size_t kind, TimePoint time, const Change& change) {
  if (!window_.contains(time)) {
    change(time < window_.start ? counts_.run.warmup : counts_.run.drain);
    return;
  }
  change(counts_.run);
  if (!counts_.scripts.empty()) change(counts_.scripts[kind]);
  if (series_ == nullptr) return;
  if (const std::size_t index = series_->index_at(time - window_.start); index != slice_index_) {
    hand_in_slice();
    slice_index_ = index;
  }
  change(slice_.counters);
}

void Tally::count_ending(const Ending& ending) {
  count(ending.kind, ending.time, [&](Counters& counters) { counters.*ending.counter += weight_; });
  if (ending.time < window_.start) return;
  counts_.histograms.latency.record(ending.latency, weight_);
  counts_.histograms.service.record(ending.service, weight_);
  counts_.histograms.pool_wait.record(ending.pool_wait, weight_);
  if (!counts_.scripts.empty())
    counts_.scripts[ending.kind].latency.record(ending.latency, weight_);
  if (series_ != nullptr && ending.time <= window_.end)
    slice_.latency.record(ending.latency, weight_);
}

void Tally::count_retry(std::size_t kind, const ServerError& error, TimePoint time) {
  count(kind, time, [&](Counters& counters) { add_retries(counters, error.conflict, weight_); });
  if (times_statements() && window_.contains(time)) {
    add_retries(counts_.statements[error.statement], error.conflict, 1);
  }
}

void Tally::count_error(const ServerError& error, std::string_view where, TimePoint time) {
  if (times_statements() && window_.contains(time)) ++counts_.statements[error.statement].failed;
  for (results::ErrorCount& known : counts_.errors) {
    if (known.sqlstate != error.sqlstate) continue;
    known.count += weight_;
    return;
  }
  counts_.errors.push_back(
      {error.sqlstate, weight_, fmt::format("{}: {}", where, one_line(error.message))});
}

void Tally::count_statement(std::size_t statement, TimePoint sent, TimePoint answered) {
  if (answered >= window_.start) counts_.statements[statement].latency.record(answered - sent);
}

void Tally::hand_in_slice() {
  series_->add(slice_index_, slice_);
  slice_.counters = {};
  slice_.latency.clear();
}

void Tally::merge_into(results::Measurement& total) {
  if (series_ != nullptr) hand_in_slice();
  total.run += counts_.run;
  total.run.warmup += counts_.run.warmup;
  total.run.drain += counts_.run.drain;
  total.run.cancelled += counts_.run.cancelled;
  total.run.backlog += counts_.run.backlog;
  total.histograms.merge(counts_.histograms);
  results::merge_errors(total.errors, counts_.errors);
  results::merge_parts(total.scripts, counts_.scripts);
  results::merge_parts(total.statements, counts_.statements);
}

}  // namespace pgconc::engine
