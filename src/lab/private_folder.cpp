#include "private_folder.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "pgconc/base/error.hpp"

namespace pgconc::lab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "pgconc-";
constexpr const char* marker = "pgconc-throwaway";

/// Empty if someone else holds the lock.
Descriptor lock(const std::string& folder, int waiting) {
  Descriptor handle(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return handle && flock(handle.get(), LOCK_EX | waiting) == 0 ? std::move(handle) : Descriptor();
}

/// The marker goes last, so that a removal cut short is finished by the next sweep.
void remove_folder(const fs::path& folder) {
  std::error_code error;
  // A dying child of the server may still create a file behind the removal.
  for (int attempt = 0; attempt < 20; ++attempt) {
    fs::remove_all(folder / "server", error);
    if (!error) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (!error) fs::remove_all(folder, error);
}

void sweep(const std::string& parent) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (!starts_with(entry->path().filename().string(), prefix)) continue;
    const Descriptor held = lock(entry->path(), LOCK_NB);
    struct stat status {};
    if (held && fstat(held.get(), &status) == 0 && status.st_uid == geteuid() &&
        faccessat(held.get(), marker, F_OK, 0) == 0) {
      remove_folder(entry->path());
    }
  }
}

bool can_reach(const Account& account, const std::string& folder) {
  std::error_code error;
  for (fs::path path = fs::canonical(folder, error); path.has_relative_path();
       path = path.parent_path()) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return false;
    const mode_t needed = status.st_uid == account.user    ? S_IXUSR
                          : status.st_gid == account.group ? S_IXGRP
                                                           : S_IXOTH;
    if ((status.st_mode & needed) == 0) return false;
  }
  return !error;
}

}  // namespace

PrivateFolder::PrivateFolder(const std::string& parent, const std::optional<Account>& account)
    : outer_((fs::absolute(parent) / prefix).string() + "XXXXXX"), account_(account) {
  sweep(parent);
  if (mkdtemp(outer_.data()) == nullptr) throw_system_error("cannot create a folder in " + parent);
  inner_ = outer_ + "/server";
  lock_ = lock(outer_, 0);
  const bool made = lock_ && create_file(marker) && mkdir(inner_.c_str(), 0700) == 0 &&
                    (!account || (chown(inner_.c_str(), account->user, account->group) == 0 &&
                                  chmod(outer_.c_str(), 0711) == 0));
  if (made) return;
  const int cause = errno;
  remove_folder(outer_);
  throw RunError("cannot prepare " + outer_ + ": " + system_message(cause));
}

PrivateFolder::~PrivateFolder() {
  remove_folder(outer_);
}

Descriptor PrivateFolder::create_file(const std::string& name) const {
  return Descriptor(open(file_path(name).c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

Descriptor PrivateFolder::share_file(const std::string& name, std::string_view content) const {
  const std::string draft = name + ".new";
  unlink(file_path(draft).c_str());
  Descriptor file = create_file(draft);
  if (!file || !write_all(file.get(), content) ||
      (account_ && fchown(file.get(), account_->user, account_->group) != 0) ||
      rename(file_path(draft).c_str(), file_path(name).c_str()) != 0) {
    throw_system_error("cannot write " + file_path(name));
  }
  return file;
}

bool is_in_memory(const std::string& folder) {
  struct statfs status {};
  return statfs(folder.c_str(), &status) == 0 &&
         (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

std::string temporary_parent(const std::optional<Account>& account) {
  const auto usable = [&](const char* folder) {
    return access(folder, W_OK | X_OK) == 0 && (!account || can_reach(*account, folder));
  };
  const char* const chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && usable(chosen)) return chosen;
  for (const char* folder : {"/tmp", "/var/tmp"}) {
    if (usable(folder) && !is_in_memory(folder)) return folder;
  }
  return "/tmp";
}

}  // namespace pgconc::lab
