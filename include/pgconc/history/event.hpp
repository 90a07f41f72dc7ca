#pragma once

#include <cstdint>
#include <functional>

#include "pgconc/base/text.hpp"
#include "pgconc/sql/values.hpp"

/// What sessions sent to a server, as data:
///
///   logs -> `SessionEvent`s -> `SentTransaction`s
///
/// Whatever else sees a session's traffic can write the same events.
namespace pgconc::history {

/// Milliseconds since 1970 by the source's own clock, whatever its time zone.
using LogTime = std::int64_t;

/// No more of a message is kept, so that one statement cannot fill the memory.
inline constexpr std::size_t longest_message = std::size_t{1} << 20U;

/// Whether a message is all there, from the best case to the worst.
enum class Completeness : std::uint8_t {
  whole,
  last,        ///< its file ends after one of its lines, which may not be its last
  doubtful,    ///< the line after it is not the server's, or is a line of it that was altered
  unfinished,  ///< its file ends within one of its lines
  cut,
};

/// What a log with %v or %x says of the transaction that a message belongs to.
struct TransactionId {
  enum class Kind : std::uint8_t {
    unknown,
    local,     ///< the second number of %v, which counts a session's transactions
    assigned,  ///< %x, which a transaction gets with its first write
  };

  Kind kind = Kind::unknown;
  std::int64_t number = 0;  ///< 0 if there is none at the moment
};

/// Those of one session come in order. Its texts last until the sink returns.
struct SessionEvent {
  enum class Kind : std::uint8_t {
    connected,
    sent,    ///< `sql`, which may hold several statements
    failed,  ///< `sql` is what failed, or empty if that is not known
    disconnected,
    lost_text,  ///< a part of what the session last sent is missing
    called,     ///< a function, by the protocol's fast path, with arguments that are not known
    worked,     ///< the server spent `took` on the session
  };

  Kind kind = Kind::sent;
  std::uint64_t session = 0;
  std::optional<LogTime> time;
  std::string_view database;  ///< empty if it is not known
  std::string_view sql;
  sql::Parameters parameters;
  bool is_conflict = false;  ///< of a failure: a serialization failure or a deadlock

  std::int64_t took = 0;     ///< microseconds; 0 if it is not known
  bool is_extended = false;  ///< by the extended protocol, where a Sync ends a batch of statements

  // Only a log needs these.
  TransactionId transaction;
  bool is_timed = false;  ///< it was logged with its duration, and so after it had succeeded
  bool is_too_long = false;
  Completeness ending = Completeness::whole;
  std::size_t longest_line = 0;  ///< 0 in a format that shows where a line was cut
  bool may_span_lines = false;   ///< other messages of the log have several lines
};

using EventSink = std::function<void(const SessionEvent&)>;

/// An empty list lets everything pass.
struct Filter {
  Strings databases;
  Strings users;
  Strings applications;
  std::optional<LogTime> since;
  std::optional<LogTime> until;

  bool has_time(std::optional<LogTime> time) const {
    return time ? *time >= since.value_or(*time) && (!until || *time < *until) : !since && !until;
  }
};

}  // namespace pgconc::history
