// Preloaded into the throwaway server, where it stands in for the C library's calls that flush.
// It may use nothing but the C library itself.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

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

/// By its name, which is 24 hexadecimal digits.
bool is_wal_segment(int file) {
  char link[32];
  char path[PATH_MAX] = "";
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  const char* const slash =
      readlink(link, path, sizeof path - 1) > 0 ? std::strrchr(path, '/') : nullptr;
  return slash != nullptr && std::strspn(slash + 1, "0123456789ABCDEF") == 24 && slash[25] == '\0';
}

/// The real flush, which is `call`, happens too, within the latency.
template <typename Call>
auto flush(bool of_wal, const Call& call) {
  if (shared == nullptr) return call();
  const std::int64_t arrival = now();
  const std::int64_t start = shared->admit(arrival);
  sleep_until(start);
  const auto result = call();
  const int cause = errno;
  sleep_until(start + shared->latency_ns);
  if (of_wal) {
    shared->wal_flush_ns += now() - arrival;
    ++shared->wal_flushes;
  }
  errno = cause;
  return result;
}

int flush_file(long call, int file) {
  // The server uses fdatasync for its WAL alone, and fsync for any file.
  return flush(call == SYS_fdatasync || is_wal_segment(file),
               [&] { return static_cast<int>(syscall(call, file)); });
}

/// Under the wal_sync_method open_sync or open_datasync, each write of WAL is a flush.
ssize_t write_at(int file, const void* bytes, size_t count, off64_t offset) {
  const iovec part{const_cast<void*>(bytes), count};
  const auto call = [&] { return pwritev64(file, &part, 1, offset); };
  const int flags = fcntl(file, F_GETFL);
  return flags >= 0 && (flags & O_DSYNC) != 0 ? flush(true, call) : call();
}

}  // namespace
}  // namespace pgconc::slow_disk

extern "C" [[gnu::visibility("default")]] int fsync(int fd) {
  return pgconc::slow_disk::flush_file(SYS_fsync, fd);
}

extern "C" [[gnu::visibility("default")]] int fdatasync(int fildes) {
  return pgconc::slow_disk::flush_file(SYS_fdatasync, fildes);
}

extern "C" [[gnu::visibility("default")]] ssize_t pwrite(int fd, const void* buf, size_t n,
                                                         off_t offset) {
  return pgconc::slow_disk::write_at(fd, buf, n, offset);
}

extern "C" [[gnu::visibility("default")]] ssize_t pwrite64(int fd, const void* buf, size_t n,
                                                           off64_t offset) {
  return pgconc::slow_disk::write_at(fd, buf, n, offset);
}
