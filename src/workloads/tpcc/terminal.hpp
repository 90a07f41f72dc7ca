#pragma once

#include "inputs.hpp"
#include "pgconc/base/clock.hpp"

namespace pgconc::workloads::tpcc {

enum class Kind : std::uint8_t { new_order, payment, order_status, delivery, stock_level };
inline constexpr std::size_t kind_count = 5;

/// How many cards of each kind there are.
using Deck = std::array<std::uint8_t, kind_count>;

/// One user: which transaction comes next, and when.
class OrderTerminal {
 public:
  /// `deck` must outlive it.
  OrderTerminal(const Deck& deck, Home home, std::uint64_t seed);

  /// Puts it where it would be had it long been at work. Terminals that all began with their
  /// keying time would arrive in waves, and fall short of their pace in a brief run.
  void stagger();

  /// Thinking about the last transaction, and keying in the next.
  Duration idle_time();

  /// Moves on to the next transaction.
  Kind begin();
  /// Or to this one, outside the deck.
  void begin(Kind kind, std::uint64_t inputs_seed) {
    kind_ = kind;
    inputs_seed_ = inputs_seed;
  }

  Kind kind() const { return kind_; }
  Home home() const { return home_; }

  /// The source of the transaction's inputs: the same each time, so that a retry repeats them.
  Random inputs() const { return Random(inputs_seed_); }

 private:
  Kind deal();

  const Deck* deck_;
  Random random_;
  std::uint64_t inputs_seed_ = 0;
  Duration first_wait_{};  ///< zero once it is over
  Home home_;
  Deck undealt_{};
  Kind kind_ = Kind::new_order;
  Kind next_;
};

}  // namespace pgconc::workloads::tpcc
