#pragma once

#include "pgconc/base/address.hpp"
#include "pgconc/db/session.hpp"

namespace pgconc::db {

/// The one server that a session reached, of all that its target may list or its name resolve to.
class Route {
 public:
  /// Connects once more, to learn which password libpq chose. Throws `ConnectionError`.
  Route(Target target, const Session& session);

  const Address& address() const { return address_; }
  const Target& target() const { return target_; }

  /// `target`, led to this server by way of a relay in this process that listens at `relay`. The
  /// server's certificate is still checked against its own name.
  Target through(const Address& relay, Target target) const;

 private:
  Address address_;
  Target target_;
};

}  // namespace pgconc::db
