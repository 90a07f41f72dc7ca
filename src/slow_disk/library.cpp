// Preloaded into the throwaway server, where it stands in for the C library's flush calls. It may
// use nothing but the C library itself.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "pgconc/base/clock.hpp"
#include "shared.hpp"

namespace pgconc::slow_disk {
namespace {

/// The postmaster maps it, and its children inherit it.
Shared* shared = nullptr;

[[gnu::constructor]] void map_shared() {
  const char* const path = std::getenv(file_variable);
  const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  void* const memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory != MAP_FAILED) shared = static_cast<Shared*>(memory);
  close(file);
}

std::int64_t now() {
  return read_clock(CLOCK_MONOTONIC).count();
}

void sleep_until(std::int64_t time) {
  if (time <= now()) return;
  // The usual slack would add 50 us. It is put back, since the server's own sleeps have it.
  const int slack = prctl(PR_GET_TIMERSLACK);
  prctl(PR_SET_TIMERSLACK, 1UL);
  const timespec end = to_timespec(TimePoint(Duration(time)));
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, nullptr) == EINTR) {
  }
  prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack));
}

/// The real flush happens too, within the latency.
int flush(long call, int file) {
  if (shared == nullptr) return static_cast<int>(syscall(call, file));
  const std::int64_t arrival = now();
  const std::int64_t start = shared->admit(arrival);
  sleep_until(start);
  const auto result = static_cast<int>(syscall(call, file));
  const int cause = errno;
  sleep_until(start + shared->latency_ns);
  // The server flushes its WAL with fdatasync, and whole files with fsync.
  if (call == SYS_fdatasync) {
    shared->wal_flush_ns += now() - arrival;
    ++shared->wal_flushes;
  }
  errno = cause;
  return result;
}

}  // namespace
}  // namespace pgconc::slow_disk

extern "C" [[gnu::visibility("default")]] int fsync(int fd) {
  return pgconc::slow_disk::flush(SYS_fsync, fd);
}

extern "C" [[gnu::visibility("default")]] int fdatasync(int fildes) {
  return pgconc::slow_disk::flush(SYS_fdatasync, fildes);
}
