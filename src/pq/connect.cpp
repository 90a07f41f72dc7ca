#include "pgconc/pq/connect.hpp"

#include <libpq-fe.h>

#include "pgconc/base/text.hpp"

namespace pgconc::pq {
namespace {

using namespace std::chrono_literals;

/// Calls one of libpq's functions that take two arrays.
template <typename Function>
auto with_arrays(Function function, const Keywords& keywords) {
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : keywords) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  return function(names.data(), values.data(), 0);
}

Native silenced(Native connection) {
  PQsetNoticeReceiver(
      connection.get(), [](void* /*unused*/, const PGresult* /*notice*/) {}, nullptr);
  return connection;
}

}  // namespace

Duration patience_of(const Keywords& keywords) {
  constexpr std::chrono::seconds for_ever = 24h * 365;
  for (const auto& [name, value] : keywords) {
    if (name != "connect_timeout") continue;
    const std::chrono::seconds given(to_integer(trim(value)).value_or(0));
    return given > 0s ? std::min(given, for_ever) : for_ever;
  }
  return for_ever;
}

/// Zero unless one is set.
static std::atomic<Duration> chosen_bound{Duration::zero()};

Duration reconnection_bound(const Keywords& keywords) {
  const Duration chosen = chosen_bound;
  return chosen > Duration::zero() ? chosen : 3 * patience_of(keywords);
}

void set_reconnection_bound(std::optional<Duration> bound) {
  chosen_bound = bound.value_or(Duration::zero());
}

Stop& final_stop() {
  // Never destroyed, since the thread that awaits signals may use it while the program exits.
  static auto* const stop = new Stop;
  return *stop;
}

void Closer::operator()(pg_conn* connection) const {
  PQfinish(connection);
}

void Closer::operator()(pg_result* result) const {
  PQclear(result);
}

Native connect(const Keywords& keywords, const Stop& stop) {
  // Connecting without blocking would still block to look a name up, and would never go on to the
  // second of several hosts.
  return silenced(unless_stopped(
      stop, [keywords] { return Native(with_arrays(PQconnectdbParams, keywords)); }));
}

Native start_connecting(const Keywords& keywords) {
  return silenced(Native(with_arrays(PQconnectStartParams, keywords)));
}

bool responds(const Keywords& keywords, const Stop& stop) {
  return unless_stopped(stop, [keywords] { return with_arrays(PQpingParams, keywords); }) !=
         PQPING_NO_RESPONSE;
}

}  // namespace pgconc::pq
