#include <fmt/format.h>  // with core.h alone, Clang cannot link format_to

#include <iterator>

#include "distributions.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/script/evaluator.hpp"

namespace pgconc::script {
namespace {

constexpr std::string_view token_digits = "0123456789abcdefghijklmnopqrstuv";

struct KeySource {
  std::uint64_t client;
  std::uint64_t count;
  std::int64_t seed;

  /// The client's number grows down from the top bit and the count grows up, so two keys of a run
  /// differ until they meet, and no client needs to know how many others there are. The seed
  /// shuffles the keys, so that another run's are unlikely to be the same.
  std::uint64_t key(unsigned bits) const {
    std::uint64_t index = count;
    for (unsigned bit = 0; bit < bits && (client >> bit) != 0; ++bit) {
      index ^= ((client >> bit) & 1U) << (bits - 1 - bit);
    }
    const std::uint64_t size = std::uint64_t{1} << bits;
    return permute(static_cast<std::int64_t>(index % size), static_cast<std::int64_t>(size), seed);
  }
};

std::int64_t whole_number(Slot slot, const Scope& scope) {
  const std::optional<Value> value = read_variable(slot, scope).value();
  if (value && std::holds_alternative<std::int64_t>(*value)) return std::get<std::int64_t>(*value);
  throw EvaluationError(
      fmt::format("\\fresh needs :{} to be a whole number", scope.symbols.names()[slot]));
}

void write_uuid(const KeySource& source, std::string& text) {
  const std::uint64_t high = Random::derive(source.seed, source.key(62));
  const std::uint64_t low = source.key(62) | (std::uint64_t{1} << 63U);
  fmt::format_to(std::back_inserter(text), "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32U,
                 (high >> 16U) & 0xFFFFU, high & 0xFFFU, low >> 48U, low & 0xFFFF'FFFF'FFFFU);
}

void write_text(const KeySource& source, std::string_view tail, std::size_t limit,
                std::string& text) {
  const std::size_t length = std::min(fresh_text_length, limit);
  std::uint64_t key = source.key(static_cast<unsigned>(5 * length));
  for (std::size_t i = 0; i < length; ++i, key >>= 5U) text += token_digits[key & 31U];
  // The end of a value, as the domain of an address, is what a CHECK most often looks at.
  for (std::size_t count = character_count(tail); count > limit - length; --count) {
    do {
      tail.remove_prefix(1);
    } while (!tail.empty() && (static_cast<unsigned char>(tail[0]) & 0xC0U) == 0x80U);
  }
  text += tail;
}

}  // namespace

void make_fresh(const Command& command, const Scope& scope) {
  const FreshKey& fresh = command.fresh;
  Variable& counter = scope.variables[fresh.counter];
  const std::int64_t count = counter.is_set() ? whole_number(fresh.counter, scope) : 0;
  const KeySource source{static_cast<std::uint64_t>(whole_number(fresh.client, scope)),
                         static_cast<std::uint64_t>(count), whole_number(fresh.seed, scope)};
  counter.set(count + 1);
  Variable& variable = scope.variables[command.slot];
  if (fresh.type == FreshKey::Type::uuid) return write_uuid(source, variable.set_literal());
  if (fresh.type == FreshKey::Type::text) {
    const std::string_view tail = variable.sampled_text();
    return write_text(source, tail, fresh.limit, variable.set_literal());
  }
  // The upper half of the type's range is far from the keys that a sequence has given out.
  const unsigned bits = fresh.type == FreshKey::Type::integer ? 30 : 62;
  variable.set(static_cast<std::int64_t>((std::uint64_t{1} << bits) + source.key(bits)));
}

}  // namespace pgconc::script
