#include "pgconc/pq/server.hpp"

#include <algorithm>

#include "pgconc/base/ranges.hpp"

namespace pgconc::pq {

bool Server::is_same_as(const Server& other) const {
  if (started_with(other)) return true;
  const bool overlapped = started < other.seen && other.started < seen;
  return host == other.host && port == other.port && !overlapped;
}

Keywords Server::alone_in(Keywords keywords) const {
  // It may have become a standby, or a primary, since it was chosen.
  const Keywords own = {
      {"host", host}, {"hostaddr", address}, {"port", port}, {"target_session_attrs", "any"}};
  for (const auto& entry : own) {
    const auto is_replaced = [&](const auto& given) { return given.first == entry.first; };
    erase_if(keywords, is_replaced);
    keywords.push_back(entry);
  }
  return keywords;
}

}  // namespace pgconc::pq
