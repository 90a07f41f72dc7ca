#include "recorder.hpp"

#include <fmt/core.h>

#include "error_text.hpp"

namespace pgconc::engine {
namespace {

using results::Counters;

void add_retries(Counters& counters, Conflict cause, std::int64_t count) {
  results::RetryCauses& causes = counters.retries_by_cause;
  counters.retries += count;
  (cause == Conflict::deadlock     ? causes.deadlock
   : cause == Conflict::recovery   ? causes.recovery
   : cause == Conflict::dependency ? causes.dependency
                                   : causes.concurrent_update) += count;
}

}  // namespace

Recorder::Recorder(const Setup& setup, std::size_t number, SharedSeries& series,
                   SharedSeries& series_of_bounds)
    : window_(*setup.window),
      weight_(setup.weight),
      number_(number),
      slice_(series),
      slice_of_bounds_(series_of_bounds) {
  if (setup.observers != nullptr) observers_ = *setup.observers;
  if (setup.kinds > 1) counts_.scripts.resize(setup.kinds);
  bounds_.scripts = counts_.scripts;
  counts_.statements.resize(setup.timed_statements);
}

template <typename Change>
void Recorder::count(std::size_t kind, TimePoint time, const Change& change) {
  if (!window_.contains(time)) {
    change(time < window_.start ? counts_.run.warmup : counts_.run.drain);
    return;
  }
  change(counts_.run);
  if (!counts_.scripts.empty()) change(counts_.scripts[kind]);
  change(slice_.at(time - window_.start).counters);
}

void Recorder::count_ending(const RecordedEnd& ending) {
  const MutexLock lock(slices_mutex_);
  count(ending.kind, ending.time, [&](Counters& counters) {
    counters.*ending.counter += weight_;
    if (ending.met_conflict) counters.conflicted += weight_;
  });
  last_ending_ = std::max(last_ending_, ending.time);
  if (ending.time < window_.start) return;
  const bool got_done =
      ending.counter == &Counters::committed || ending.counter == &Counters::rolled_back;
  results::Measurement& times = got_done ? counts_ : bounds_;
  times.histograms.latency.record(ending.latency, weight_);
  times.histograms.service.record(ending.service, weight_);
  times.histograms.pool_wait.record(ending.pool_wait, weight_);
  if (!times.scripts.empty()) times.scripts[ending.kind].latency.record(ending.latency, weight_);
  if (ending.time > window_.end()) return;
  SliceBuffer& slice = got_done ? slice_ : slice_of_bounds_;
  results::Slice& current = slice.at(ending.time - window_.start);
  current.latency.record(ending.latency, weight_);
  if (ending.counter != &Counters::committed) return;
  const double time_ms = to_milliseconds(ending.time - window_.start);
  current.first_commit_ms = std::min(current.first_commit_ms.value_or(time_ms), time_ms);
  current.last_commit_ms = std::max(current.last_commit_ms.value_or(time_ms), time_ms);
  current.marks.mark(time_ms);
}

void Recorder::count_unstarted(Duration waited, std::int64_t count) {
  bounds_.histograms.latency.record(waited, count * weight_);
  bounds_.histograms.pool_wait.record(waited, count * weight_);
}

void Recorder::count_retry(std::size_t kind, const ServerError& error, TimePoint time) {
  const MutexLock lock(slices_mutex_);
  count(kind, time, [&](Counters& counters) { add_retries(counters, error.conflict, weight_); });
  if (times_statements() && window_.contains(time)) {
    add_retries(counts_.statements[error.statement], error.conflict, 1);
  }
}

void Recorder::count_error(const ServerError& error, const WorkloadStatement* statement,
                           TimePoint time) {
  if (times_statements() && window_.contains(time)) ++counts_.statements[error.statement].failed;
  for (results::ErrorCount& known : counts_.errors) {
    if (known.sqlstate != error.sqlstate) continue;
    known.count += weight_;
    return;
  }
  const results::ServerText text = text_of(error, statement != nullptr ? statement->sql : "");
  counts_.errors.push_back(
      {error.sqlstate, weight_,
       fmt::format("{}: {}", statement != nullptr ? statement->location.text() : "connection lost",
                   results::without_values(text)),
       text});
}

void Recorder::count_unexpected(std::size_t kind, TimePoint time) {
  const MutexLock lock(slices_mutex_);
  count(kind, time, [&](Counters& counters) { counters.unexpected += weight_; });
}

void Recorder::count_rows(std::size_t statement, sql::RowUse use, std::string_view tag) {
  using sql::RowUse;
  if (use == RowUse::none) return;
  std::vector<results::RowCounts>& all = counts_.rows_by_number;
  if (statement >= all.size()) all.resize(statement + 1);
  const bool is_zero = tag.size() > 2 && tag.substr(tag.size() - 2) == " 0";
  const int found = use == RowUse::unseen || !is_zero ? 1 : 0;
  results::RowCounts& counts = all[statement];
  ++counts.answers;
  counts.with_rows += found;
  // Only the tag tells what an EXECUTE did.
  const std::string_view verb = tag.substr(0, 6);
  if (use != RowUse::updates && verb != "UPDATE" && verb != "DELETE" && verb != "MERGE ") return;
  ++counts.updates;
  counts.updates_with_rows += found;
}

void Recorder::count_statement(std::size_t statement, TimePoint sent, TimePoint answered) {
  if (answered >= window_.start) counts_.statements[statement].latency.record(answered - sent);
}

void Recorder::count_connecting(TimePoint start, TimePoint end) {
  if (end >= window_.start) counts_.histograms.connect.record(end - start);
}

void Recorder::tell(const EndedTransaction& transaction) const {
  if (transaction.end < window_.start) return;
  for (TransactionObserver* observer : observers_) observer->ended(number_, transaction);
}

void Recorder::tell(const Setback& setback) const {
  for (TransactionObserver* observer : observers_) observer->set_back(number_, setback);
}

void Recorders::hand_in() {
  for (Recorder& recorder : recorders_) {
    const MutexLock lock(recorder.slices_mutex_);
    recorder.slice_.hand_in();
    recorder.slice_of_bounds_.hand_in();
  }
}

results::TimeSeries Recorders::series_so_far() {
  hand_in();
  const MutexLock lock(series_.mutex);
  return series_.series;
}

results::Slice Recorders::take_recent() {
  hand_in();
  results::Slice recent = series_.take_recent();
  recent.latency.merge_lower_bounds(series_of_bounds_.take_recent().latency);
  return recent;
}

std::int64_t Recorders::started() const {
  std::int64_t started = 0;
  for (const Recorder& recorder : recorders_)
    started += recorder.started_.load(std::memory_order_relaxed);
  return started;
}

TimePoint Recorders::last_ending() const {
  TimePoint last = setup_.window->start;
  for (const Recorder& recorder : recorders_) last = std::max(last, recorder.last_ending_);
  return last;
}

results::Measurement Recorders::merge() {
  results::Measurement total;
  results::Measurement bounds;
  hand_in();
  for (Recorder& recorder : recorders_) {
    results::merge(total, recorder.counts_);
    results::merge(bounds, recorder.bounds_);
    results::add(total.rows_by_number, recorder.counts_.rows_by_number);
  }
  total.histograms.latency.merge_lower_bounds(bounds.histograms.latency);
  total.histograms.service.merge_lower_bounds(bounds.histograms.service);
  total.histograms.pool_wait.merge_lower_bounds(bounds.histograms.pool_wait);
  for (std::size_t i = 0; i < total.scripts.size(); ++i) {
    total.scripts[i].latency.merge_lower_bounds(bounds.scripts[i].latency);
  }
  const MutexLock lock(series_.mutex);
  const MutexLock lock_of_bounds(series_of_bounds_.mutex);
  total.series = std::move(series_.series);
  Duration offset{};
  for (const results::Slice& slice : series_of_bounds_.series.slices) {
    total.series.at(offset).latency.merge_lower_bounds(slice.latency);
    offset += series_of_bounds_.series.step;
  }
  return total;
}

}  // namespace pgconc::engine
