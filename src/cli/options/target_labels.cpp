
#include <fmt/core.h>

#include <set>
#include "target_choice.hpp"

namespace pgconc::cli {
namespace {

using ServerChoices = std::vector<site::ServerOptions>;

std::size_t count_distinct(const Strings& texts) {
  return std::set(texts.begin(), texts.end()).size();
}

Strings version_labels(const ServerChoices& servers) {
  Strings majors;
  Strings versions;
  Strings folders;
  for (const site::ServerOptions& server : servers) {
    folders.push_back(server.cluster.programs.value());
    versions.push_back("pg" + lab::installed_version(folders.back()));
    majors.push_back(split(versions.back(), '.').front());
  }
  if (count_distinct(majors) == count_distinct(folders)) return majors;
  return count_distinct(versions) == count_distinct(folders) ? versions : folders;
}

Strings address_labels(const ServerChoices& servers) {
  Strings labels(servers.size());
  for (const std::string keyword :
       {"service", "host", "hostaddr", "port", "dbname", "user", "sslmode", "options"}) {
    Strings longer = labels;
    for (std::size_t i = 0; i < servers.size(); ++i) {
      for (const auto& [name, value] : servers[i].target.value().keywords()) {
        if (name != keyword) continue;
        const bool speaks_for_itself = keyword != "port" && keyword != "sslmode";
        longer[i] =
            one_line(fmt::format("{} {} {}", labels[i], speaks_for_itself ? "" : keyword, value));
      }
    }
    if (count_distinct(longer) > count_distinct(labels)) labels = std::move(longer);
  }
  std::replace(labels.begin(), labels.end(), std::string(), std::string("server"));
  return labels;
}

}  // namespace

void label_servers(ServerChoices& servers) {
  if (servers.size() < 2) return;
  const Strings labels = servers.front().target ? address_labels(servers) : version_labels(servers);
  for (std::size_t i = 0; i < servers.size(); ++i) {
    const bool is_shared = std::count(labels.begin(), labels.end(), labels[i]) > 1;
    servers[i].label = is_shared ? fmt::format("{} #{}", labels[i], i + 1) : labels[i];
  }
}

}  // namespace pgconc::cli
