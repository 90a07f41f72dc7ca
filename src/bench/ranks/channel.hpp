#pragma once

#include <functional>
#include <memory>

#include "pgconc/base/clock.hpp"
#include "transport.hpp"

namespace pgconc::bench::ranks {

/// Messages and barriers for a process that sleeps while it waits.
class Channel {
 public:
  /// Asked between polls. What it throws ends the wait, and only `abort` may follow.
  using Watch = std::function<void()>;

  explicit Channel(std::unique_ptr<RankTransport> transport) : transport_(std::move(transport)) {}

  int rank() const { return transport_->rank(); }
  int size() const { return transport_->size(); }

  void send(int to, std::string bytes, const Watch& watch = {});
  std::string receive(int from, const Watch& watch = {});
  bool has_message(int from) { return transport_->incoming(from).has_value(); }
  /// Polls often, so that all leave it at nearly the same time: call it when the others are near.
  void barrier(const Watch& watch = {});

  /// See `RankTransport`.
  void finish() { transport_->finish(); }
  void abort(int status) { transport_->abort(status); }

 private:
  void complete(Duration longest_nap, const Watch& watch);

  std::unique_ptr<RankTransport> transport_;
  std::string buffer_;  ///< MPI may still use it after a wait was given up
};

}  // namespace pgconc::bench::ranks
