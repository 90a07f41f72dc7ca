#include "pgconc/results/commit_marks.hpp"

#include <algorithm>
#include <optional>

namespace pgconc::results {
namespace {

constexpr std::size_t ticks = 1024;
constexpr std::size_t ticks_in_word = 64;

std::uint64_t bit_of(std::size_t tick) {
  return std::uint64_t{1} << (tick % ticks_in_word);
}

}  // namespace

void CommitMarks::cover(double from_ms, double length_ms) {
  start_ms = from_ms;
  tick_ms = length_ms / ticks;
  words.clear();
}

void CommitMarks::mark(double time_ms) {
  words.resize(ticks / ticks_in_word);
  const auto tick =
      static_cast<std::size_t>(std::clamp<double>((time_ms - start_ms) / tick_ms, 0, ticks - 1));
  words[tick / ticks_in_word] |= bit_of(tick);
}

std::vector<Pause> CommitMarks::pauses() const {
  const auto start_of = [&](std::size_t tick) {
    return start_ms + static_cast<double>(tick) * tick_ms;
  };
  std::vector<Pause> found;
  std::optional<std::size_t> after_mark;
  for (std::size_t tick = 0; tick < words.size() * ticks_in_word; ++tick) {
    if ((words[tick / ticks_in_word] & bit_of(tick)) == 0) continue;
    if (after_mark && *after_mark < tick) found.push_back({start_of(*after_mark), start_of(tick)});
    after_mark = tick + 1;
  }
  return found;
}

void add(CommitMarks& total, const CommitMarks& share) {
  if (share.words.empty()) return;
  if (total.words.empty()) {
    total = share;
    return;
  }
  const bool is_same = total.start_ms == share.start_ms && total.tick_ms == share.tick_ms;
  for (std::size_t i = 0; i < total.words.size(); ++i)
    total.words[i] |= is_same ? share.words.at(i) : UINT64_MAX;
}

}  // namespace pgconc::results
