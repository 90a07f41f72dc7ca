#pragma once

#include <optional>
#include <string>

#include "pgconc/base/files.hpp"
#include "process.hpp"

namespace pgconc::lab {

/// A new folder that only the server's user can enter, removed with this object. It is locked
/// meanwhile, so one that is marked as pgconc's and not locked was left by a killed process, and
/// is swept away when the next is made beside it.
class PrivateFolder {
 public:
  PrivateFolder(const std::string& parent, const std::optional<Account>& account);
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  /// Belongs to the server's user.
  const std::string& path() const { return inner_; }

  /// Creates a file of pgconc's own, where the server's user cannot put a link in its place.
  Descriptor create_file(const std::string& name) const;
  /// Likewise, but with `content`, and for the server's user to read and write. It replaces
  /// an earlier one whole, since a server may be reading that. Throws `RunError`.
  Descriptor share_file(const std::string& name, std::string_view content) const;
  std::string file_path(const std::string& name) const { return outer_ + "/" + name; }

 private:
  std::string outer_;
  std::string inner_;
  std::optional<Account> account_;
  Descriptor lock_;
};

bool is_in_memory(const std::string& folder);

/// $TMPDIR, or else /tmp or /var/tmp: whichever the server's user can reach, on a disk if possible.
std::string temporary_parent(const std::optional<Account>& account);

}  // namespace pgconc::lab
