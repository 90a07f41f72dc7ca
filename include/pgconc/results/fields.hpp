#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>

#include "pgconc/base/text.hpp"

/// A struct that a run fills lists its members once, in `fields(field)`:
///
///   field("key", &Type::member, rule);
///
/// The results file, the messages between ranks and `merge` all follow that list. The rule says how
/// the shares of threads, ranks and runs make up the whole. Structs that are never merged give
/// none.
namespace pgconc::results {

struct Sum {};  ///< by `add` where there is one for the type, and else field by field
struct Greatest {};
struct Least {};
struct Mean {};
struct OfWhole {};  ///< no share has it: it is worked out, or measured, for the whole run

/// In place of a key: the member's own keys stand among those of its owner.
struct Inline {};

template <typename T, typename = void>
inline constexpr bool has_fields = false;
template <typename T>
inline constexpr bool has_fields<T, decltype(T::fields(0))> = true;

/// Texts that are there already are not added again.
inline void add(Strings& total, const Strings& share) {
  for (const std::string& text : share) add_once(total, text);
}

/// Merges the `nth` share, counted from 1, into `total`, which holds those before it.
template <typename T>
void merge(T& total, const T& share, int nth = 2);

template <typename T, typename Rule>
void merge_field(T& total, const T& share, int nth, Rule /*rule*/) {
  if constexpr (std::is_same_v<Rule, Greatest>) {
    total = std::max(total, share);
  } else if constexpr (std::is_same_v<Rule, Least>) {
    total = std::min(total, share);
  } else if constexpr (std::is_same_v<Rule, Mean>) {
    total += (share - total) / nth;
  } else if constexpr (std::is_arithmetic_v<T>) {
    total += share;
  } else if constexpr (has_fields<T>) {
    merge(total, share, nth);
  } else {
    add(total, share);
  }
}

template <typename T, typename Rule>
void merge_field(std::optional<T>& total, const std::optional<T>& share, int nth, Rule rule) {
  if (total && share) merge_field(*total, *share, nth, rule);
  if (!total) total = share;
}

template <typename T>
void merge(T& total, const T& share, int nth) {
  T::fields([&](auto /*key*/, auto member, auto rule) {
    if constexpr (!std::is_same_v<decltype(rule), OfWhole>) {
      merge_field(total.*member, share.*member, nth, rule);
    }
  });
}

}  // namespace pgconc::results
