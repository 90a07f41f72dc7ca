#include "connection_guard.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <future>

#include "pgconc/base/ranges.hpp"

namespace pgconc::app {
namespace {

/// Of PostgreSQL, a second cluster, PgBouncer and Supavisor.
constexpr std::string_view usual_ports[] = {"5432", "5433", "6432", "6543"};

/// For this thread, and all that it starts. Empty if the kernel refuses.
Descriptor intercept_connections() {
  sock_filter program[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{std::size(program), program};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return Descriptor(static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter)));
}

}  // namespace

ConnectionGuard::ConnectionGuard(const Proxy& proxy, const std::function<void()>& start)
    : proxy_(proxy) {
  std::async(std::launch::async, [&] {
    listener_ = intercept_connections();
    start();
  }).get();
  thread_ = std::thread(&ConnectionGuard::answer_all, this);
}

ConnectionGuard::~ConnectionGuard() {
  is_ending_ = true;
  thread_.join();
}

void ConnectionGuard::answer_all() {
  constexpr int tick_ms = 20;
  for (pollfd watched{listener_.get(), POLLIN, 0}; !is_ending_ && watched.revents != POLLHUP;) {
    seccomp_notif call{};
    poll(&watched, 1, tick_ms);
    if ((watched.revents & POLLIN) == 0 || ioctl(watched.fd, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
      continue;
    seccomp_notif_resp answer{call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (!allows(static_cast<pid_t>(call.pid), call.data.args[1], call.data.args[2]))
      answer = {call.id, 0, -ECONNREFUSED, 0};
    ioctl(watched.fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
}

bool ConnectionGuard::allows(pid_t process, std::uint64_t address, std::uint64_t size) {
  sockaddr_storage peer{};
  const iovec here{&peer, std::min<std::size_t>(size, sizeof peer)};
  const iovec there{reinterpret_cast<void*>(address), here.iov_len};
  if (process_vm_readv(process, &here, 1, &there, 1, 0) < 0) return proxy_.connections() > 0;
  char host[NI_MAXHOST] = {};
  char port[NI_MAXSERV] = {};
  std::string name(reinterpret_cast<const sockaddr_un&>(peer).sun_path,
                   sizeof sockaddr_un::sun_path);
  if (peer.ss_family == AF_INET || peer.ss_family == AF_INET6) {
    getnameinfo(reinterpret_cast<const sockaddr*>(&peer), sizeof peer, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    name = std::string(host) + ":" + port;
    // A resolver sorts addresses by connecting to them, with no port.
    if (ends_with(name, ":53") || ends_with(name, ":0") ||
        ends_with(name, "127.0.0.1:" + proxy_.address().port()))
      return true;
  } else if (!has_text(name, ".s.PGSQL.")) {
    return true;
  }
  const MutexLock lock(mutex_);
  const bool is_refused = peer.ss_family == AF_UNIX ||
                          contains(usual_ports, std::string_view(port)) ||
                          (is_tight_ && proxy_.connections() == 0);
  (is_refused ? refused_ : allowed_) = replace_all(name, std::string_view("\0", 1), "");
  return !is_refused;
}

std::optional<std::string> ConnectionGuard::tighten() {
  const MutexLock lock(mutex_);
  is_tight_ = true;
  if (!listener_) return "and the kernel lets nobody watch its connections";
  return allowed_ ? std::optional("but to " + *allowed_) : std::nullopt;
}

std::optional<std::string> ConnectionGuard::refused() {
  const MutexLock lock(mutex_);
  return refused_;
}

}  // namespace pgconc::app
