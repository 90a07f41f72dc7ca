#pragma once

#include <cstdint>

#include "pgconc/base/random.hpp"

/// The random distributions, hashes and permutation of pgbench's manual. Bad arguments throw
/// `EvaluationError`.
namespace pgconc::script {

/// The integers from `low` to `high`, whose number fits a bigint.
struct Range {
  Range(std::int64_t lowest, std::int64_t highest);
  std::int64_t low;
  std::int64_t size;
};

std::int64_t draw_uniform(Random& random, Range range);
std::int64_t draw_exponential(Random& random, Range range, double parameter);
std::int64_t draw_gaussian(Random& random, Range range, double parameter);
std::int64_t draw_zipfian(Random& random, Range range, double parameter);

/// These give the same values as pgbench 15 and later for the same seed.
std::int64_t hash_murmur2(std::int64_t value, std::int64_t seed);
std::int64_t hash_fnv1a(std::int64_t value, std::int64_t seed);
std::int64_t permute(std::int64_t value, std::int64_t size, std::int64_t seed);

}  // namespace pgconc::script
