#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace pgconc::bench::ranks {

/// All that pgconc asks of MPI. A module that is loaded only under a launcher implements it, so
/// the program itself links no MPI library.
///
/// Only the main thread calls it. Nothing here waits, since MPI's blocking calls spin: one
/// operation at a time is begun, and then polled. Failures throw `std::runtime_error`.
class RankTransport {
 public:
  virtual ~RankTransport() = default;

  /// The implementation's name and version.
  virtual std::string library() const = 0;
  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// The length of the next message from a rank, if it has arrived.
  virtual std::optional<std::size_t> incoming(int from) = 0;

  /// `bytes` must stay as they are until the operation is done.
  virtual void begin_send(int to, const std::string& bytes) = 0;
  virtual void begin_receive(int from, std::string& bytes) = 0;
  virtual void begin_barrier() = 0;
  virtual bool is_done() = 0;

  /// Waits for every other rank to do the same.
  virtual void finish() = 0;
  /// Has the launcher end every rank, this one included.
  virtual void abort(int status) = 0;
};

/// The module's one symbol, which starts MPI. Its number rises with any change to `RankTransport`.
using StartTransport = RankTransport* (*)();
inline constexpr const char* start_transport_symbol = "pgconc_start_transport_1";

}  // namespace pgconc::bench::ranks
