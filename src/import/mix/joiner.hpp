#pragma once

#include <memory>

#include "touches.hpp"

namespace pgconc::import {

/// Adds its steps to those of an operation, between its BEGIN and its COMMIT if it has them.
void append_transaction(history::Shape& operation, const history::Shape& transaction);

/// Makes one operation of the transactions of one request or job. An operation has the type of a
/// transaction. If it has several, their BEGINs and COMMITs are among its steps.
///
/// A request's tag is proof. Otherwise a write takes the reads that led to it, if that is so for
/// most writes of its shape. To know that, it holds some megabytes of transactions back.
class Joiner {
 public:
  /// It gets them in the order of their ends. `writes` unless the operation only reads.
  using Sink = std::function<void(const history::SentTransaction&, bool writes)>;

  explicit Joiner(Sink sink) : sink_(std::move(sink)) {}

  void add(const history::SentTransaction& sent);
  void finish() { release(held_.size(), held_.size()); }

 private:
  struct Held {
    history::SentTransaction sent;
    Touches touches;
    std::uint64_t shape = 0;
    std::uint64_t request = 0;  ///< 0 if no tag tells
    std::uint64_t route = 0;    ///< likewise
    Held* previous = nullptr;   ///< of its session; only `link` may follow it
    Held* follower = nullptr;   ///< which may be of the same operation
    bool is_linked = false;
    bool is_led_to = false;                      ///< it is the follower of some other
    std::vector<std::unique_ptr<Held>> earlier;  ///< of its operation
  };
  /// Of one shape before another.
  struct Links {
    std::int64_t links = 0;
    std::int64_t weak = 0;    ///< those that may well be chance
    bool needs_both = false;  ///< the first shape must seldom come without the second
  };

  void drop_id_blocks(Held& held);
  void link(std::size_t position);
  void note_link(Held& earlier, Held& later, bool is_weak, bool needs_both = false);
  bool belongs_to_follower(const Held& held);
  /// Links so many of the oldest, and passes on so many.
  void release(std::size_t linked, std::size_t passed);
  void pass_on(Held& last);

  Sink sink_;
  TouchReader touch_reader_;
  std::vector<std::unique_ptr<Held>> held_;
  std::vector<std::unique_ptr<Held>> spare_;
  std::size_t bytes_ = 0;                                   ///< added since the last release
  std::unordered_map<std::uint64_t, std::int64_t> counts_;  ///< by shape
  std::unordered_map<std::uint64_t, Links> tallies_;
};

}  // namespace pgconc::import
