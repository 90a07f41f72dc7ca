#include "pgconc/results/run.hpp"

namespace pgconc::results {
namespace {

template <typename Item>
void add_by_position(std::vector<Item>& total, const std::vector<Item>& share) {
  total.resize(std::max(total.size(), share.size()));
  for (std::size_t i = 0; i < share.size(); ++i) merge(total[i], share[i]);
}

}  // namespace

Counters& Counters::operator+=(const Counters& other) {
  merge(*this, other);
  return *this;
}

std::optional<Percentiles> percentiles_of(const Histogram& histogram) {
  if (histogram.empty()) return std::nullopt;
  const auto at = [&](double fraction) { return to_milliseconds(histogram.percentile(fraction)); };
  return Percentiles{
      at(0), at(0.5), at(0.9), at(0.99), at(0.999), at(1), to_milliseconds(histogram.mean())};
}

Counters Run::overall() const {
  Counters all = warmup;
  all += *this;
  all += drain;
  return all;
}

void Measurement::conclude(Duration elapsed) {
  run.elapsed_ms = to_milliseconds(elapsed);
  run.tps = run.committed == 0 ? 0 : static_cast<double>(run.committed) / to_seconds(elapsed);
  run.latency_ms = percentiles_of(histograms.latency);
  run.series = series.points(elapsed);
}

void add(std::vector<ErrorCount>& total, const std::vector<ErrorCount>& share) {
  for (const ErrorCount& error : share) {
    auto* const same = first_where(
        total, [&](const ErrorCount& known) { return known.sqlstate == error.sqlstate; });
    if (same == nullptr) {
      total.push_back(error);
    } else {
      same->count += error.count;
    }
  }
  sort_by(total, [](const ErrorCount& each) { return -each.count; });
}

void add(std::vector<Part>& total, const std::vector<Part>& share) {
  add_by_position(total, share);
}

void add(std::vector<RowCounts>& total, const std::vector<RowCounts>& share) {
  add_by_position(total, share);
}

void add(std::vector<StatementRows>& total, const std::vector<StatementRows>& share) {
  add_by_position(total, share);
}

}  // namespace pgconc::results
