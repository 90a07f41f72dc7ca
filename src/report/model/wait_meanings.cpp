#include "wait_meanings.hpp"

#include <map>

#include "pgconc/base/text.hpp"

namespace pgconc::report {
namespace {

/// By the start of `Wait::name` in lower case, since PostgreSQL 17 changed the case of some. The
/// first match counts.
constexpr std::pair<std::string_view, std::string_view> meanings[] = {
    {"lock:tuple", "row lock"},
    {"lock:transactionid", "row lock"},
    {"lock:spec", "row lock"},
    {"lock:relation", "table lock"},
    {"lock:advisory", "advisory lock"},
    {"lock:extend", "table growth"},
    {"lock:", "other lock"},
    {"lwlock:walwrite", "disk flush"},
    {"lwlock:", "internal lock"},
    {"io:walsync", "disk flush"},
    {"io:walwrite", "disk flush"},
    {"io:datafileread", "disk read"},
    {"io:buffile", "temporary file"},
    {"io:", "other disk I/O"},
    {"client:clientread", "round trip"},
    {"client:", "network"},
    {"ipc:syncrep", "standby"},
    {"ipc:safesnapshot", "safe snapshot"},
    {"ipc:", "other process"},
    {"bufferpin:", "page in use"},
    {"timeout:commitdelay", "commit delay"},
    {"timeout:", "sleep"},
};

}  // namespace

std::string meaning_of(const results::Wait& wait) {
  const std::string name = to_lower(wait.name());
  for (const auto& [start, meaning] : meanings) {
    if (starts_with(name, start)) return std::string(meaning);
  }
  return wait.event;
}

std::pair<std::string, double> top_meaning(const results::Observation& observed) {
  std::map<std::string, double> shares;
  for (const results::Wait& wait : observed.waits) shares[meaning_of(wait)] += wait.share;
  return *greatest_by(shares, [](const auto& each) { return each.second; });
}

}  // namespace pgconc::report
