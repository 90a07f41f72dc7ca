#include "chronology.hpp"

#include <utility>

#include "pgconc/base/random.hpp"

namespace pgconc::history {

void Chronology::add(const Entry& entry) {
  constexpr std::size_t most_seen = 50'000;
  // Sessions log a little out of order, so one ping may seem to open the same moment twice.
  constexpr int enough_repeats = 3;
  constexpr std::uint64_t low_bits = 0xFFFF'FFFF;
  if (!entry.time) return;
  const LogTime step = *entry.time - std::exchange(last_, entry.time).value_or(*entry.time);
  steps_back_ += step < 0 ? 1 : 0;
  if (step <= 0) return;
  ++steps_on_;
  const std::uint64_t moment = Random::derive(1, *entry.time);
  if ((moment & mask_) != 0) return;
  const std::uint64_t hash = Random::derive(hash_of(entry.message), hash_of(entry.detail)) ^ moment;
  const bool is_new = seen_.insert((moment & low_bits) | (hash & ~low_bits)).second;
  if (is_new) {
    repeats_in_a_row_ = 0;
  } else if (std::exchange(last_repeat_, *entry.time) < *entry.time) {
    ++repeats_in_a_row_;
  }
  has_repeats_ = has_repeats_ || repeats_in_a_row_ >= enough_repeats;
  if (seen_.size() < most_seen) return;
  mask_ = 2 * mask_ + 1;
  for (auto each = seen_.begin(); each != seen_.end();)
    each = (*each & mask_) != 0 ? seen_.erase(each) : std::next(each);
}

}  // namespace pgconc::history
