#include "target_labels.hpp"

#include <fmt/core.h>

#include <set>

namespace pgconc::cli {
namespace {

using Sites = std::vector<bench::SiteOptions>;

std::size_t count_distinct(const Strings& texts) {
  return std::set(texts.begin(), texts.end()).size();
}

Strings version_labels(const Sites& sites) {
  Strings majors;
  Strings versions;
  Strings folders;
  for (const bench::SiteOptions& site : sites) {
    folders.push_back(site.cluster.programs.value());
    versions.push_back("pg" + lab::installed_version(folders.back()));
    majors.push_back(split(versions.back(), '.').front());
  }
  if (count_distinct(majors) == count_distinct(folders)) return majors;
  return count_distinct(versions) == count_distinct(folders) ? versions : folders;
}

Strings address_labels(const Sites& sites) {
  Strings labels(sites.size());
  for (const std::string keyword :
       {"service", "host", "hostaddr", "port", "dbname", "user", "sslmode", "options"}) {
    Strings longer = labels;
    for (std::size_t i = 0; i < sites.size(); ++i) {
      for (const auto& [name, value] : sites[i].target.value().keywords()) {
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

void label_sites(Sites& sites) {
  if (sites.size() < 2) return;
  const Strings labels = sites.front().target ? address_labels(sites) : version_labels(sites);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const bool is_shared = std::count(labels.begin(), labels.end(), labels[i]) > 1;
    sites[i].label = is_shared ? fmt::format("{} #{}", labels[i], i + 1) : labels[i];
  }
}

}  // namespace pgconc::cli
