#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <optional>
#include <string>

#include "pgconc/lab/relay.hpp"

namespace pgconc::lab {

/// One direction of a relayed connection: the bytes in flight, oldest first. It knows no time. The
/// relay releases each read when that is due; a read of no bytes stands for the end of the stream.
class DelayedStream {
 public:
  bool wants_to_read() const { return !source_ended_ && in_flight() < Relay::window; }
  bool wants_to_write() const { return released_ > 0; }
  bool is_finished() const { return finished_; }

  /// How many bytes it read, if anything happened. A broken connection is an end like any other,
  /// so that the server's last words still arrive.
  std::optional<std::size_t> read(int source) {
    if (!wants_to_read()) return std::nullopt;
    char buffer[65536];
    const ssize_t count =
        recv(source, buffer, std::min(sizeof buffer, Relay::window - in_flight()), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    source_ended_ = count <= 0;
    if (source_ended_) return 0;
    bytes_.append(buffer, count);
    return count;
  }

  void release(std::size_t count) {
    if (finished_) return;
    released_ += count;
    end_released_ = end_released_ || count == 0;
  }

  /// Writes as much of what was released as fits.
  void write(int sink) {
    if (released_ > 0) {
      const ssize_t count = send(sink, bytes_.data() + written_, released_, MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN && errno != EINTR) return finish();
      if (count > 0) forget(count);
    }
    if (end_released_ && !finished_ && in_flight() == 0) {
      shutdown(sink, SHUT_WR);
      finish();
    }
  }

 private:
  std::size_t in_flight() const { return bytes_.size() - written_; }

  void forget(std::size_t count) {
    released_ -= count;
    written_ += count;
    // Waiting until half is spent moves each byte once at most, on average.
    if (written_ < in_flight()) return;
    bytes_.erase(0, written_);
    written_ = 0;
  }

  void finish() {
    finished_ = source_ended_ = true;
    released_ = 0;
  }

  std::string bytes_;
  std::size_t written_ = 0;   ///< at the front of `bytes_`
  std::size_t released_ = 0;  ///< right after those
  bool source_ended_ = false;
  bool end_released_ = false;
  bool finished_ = false;
};

}  // namespace pgconc::lab
