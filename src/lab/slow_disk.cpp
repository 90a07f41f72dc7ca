#include "pgconc/lab/slow_disk.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include <cstdlib>

#include "../slow_disk/shared.hpp"
#include "pgconc/base/error.hpp"
#include "private_folder.hpp"

// The library travels inside the program, which so works wherever it is copied.
asm(".pushsection .rodata\n"
    "slow_disk_library: .incbin \"" PGCONC_SLOW_DISK_LIBRARY
    "\"\n"
    ".balign 4\n"
    "slow_disk_library_size: .long slow_disk_library_size - slow_disk_library\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char slow_disk_library[];
extern "C" [[gnu::visibility("hidden")]] const std::uint32_t slow_disk_library_size;

namespace pgconc::lab {
namespace {

using slow_disk::Shared;

constexpr const char* library_name = "slow-disk.so";
constexpr const char* shared_name = "slow-disk";

Shared* install(const PrivateFolder& folder) {
  struct statvfs mount {};
  if (statvfs(folder.path().c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    throw RunError(fmt::format(
        "the slow disk is a library, which the server cannot load from {}, since that is mounted "
        "noexec. Name a folder elsewhere with --data-dir",
        folder.file_path("")));
  }
  folder.share_file(library_name, {slow_disk_library, slow_disk_library_size});
  const Descriptor file = folder.share_file(shared_name, std::string(sizeof(Shared), '\0'));
  void* const memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) throw_system_error("cannot map " + folder.file_path(shared_name));
  return static_cast<Shared*>(memory);
}

}  // namespace

SlowDisk::SlowDisk(const PrivateFolder& folder) : shared_(install(folder)) {}

SlowDisk::~SlowDisk() {
  munmap(shared_, sizeof(Shared));
}

Strings SlowDisk::environment() {
  // The paths are relative, since the loader would split a folder's name at a space or a colon.
  const char* const others = std::getenv("LD_PRELOAD");
  return {fmt::format("LD_PRELOAD=../{} {}", library_name, others == nullptr ? "" : others),
          fmt::format("{}=../{}", slow_disk::file_variable, shared_name)};
}

void SlowDisk::set(const Limits& limits) {
  shared_->iops = 0;
  shared_->first_window_ns = read_clock(CLOCK_MONOTONIC).count();
  shared_->next_ticket = 0;
  shared_->iops = limits.iops;
  shared_->latency_ns = limits.latency.count();
  shared_->wal_flushes = 0;
  shared_->wal_flush_ns = 0;
}

std::optional<Duration> SlowDisk::mean_flush_time() const {
  const std::int64_t flushes = shared_->wal_flushes;
  if (flushes == 0) return std::nullopt;
  return Duration(shared_->wal_flush_ns / flushes);
}

}  // namespace pgconc::lab
