#pragma once

#include <string>
#include <vector>

namespace pgconc::report {

struct ZipEntry {
  std::string name;
  std::string content;
  bool compressed = true;
};

/// The bytes of an archive with the entries in order. Throws `RunError`.
std::string zip_archive(const std::vector<ZipEntry>& entries);

}  // namespace pgconc::report
