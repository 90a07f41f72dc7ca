#include "pgconc/base/address.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <cstddef>
#include <cstring>

#include "pgconc/base/error.hpp"

namespace pgconc {
namespace {

constexpr std::size_t path_offset = offsetof(sockaddr_un, sun_path);

}  // namespace

Address Address::of_unix_socket(const std::string& path) {
  sockaddr_un native{AF_UNIX, {}};
  if (path.size() >= sizeof native.sun_path) throw RunError("too long for a socket: " + path);
  path.copy(native.sun_path, path.size());
  if (path[0] == '@') native.sun_path[0] = '\0';
  Address address;
  std::memcpy(&address.storage_, &native, sizeof native);
  address.size_ = static_cast<socklen_t>(path_offset + path.size());
  return address;
}

Address Address::loopback() {
  const sockaddr_in native{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  Address address;
  std::memcpy(&address.storage_, &native, sizeof native);
  address.size_ = sizeof native;
  return address;
}

Address Address::near_end(int socket) {
  Address address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address.storage_), &address.size_);
  return address;
}

Address Address::far_end(int socket) {
  Address address;
  getpeername(socket, reinterpret_cast<sockaddr*>(&address.storage_), &address.size_);
  return address;
}

std::string Address::host() const {
  if (is_unix()) {
    const char* const path = reinterpret_cast<const char*>(&storage_) + path_offset;
    if (path[0] != '\0' || size_ == path_offset) return path;
    return '@' + std::string(path + 1, size_ - path_offset - 1);
  }
  char digits[NI_MAXHOST] = "";
  getnameinfo(native(), size_, digits, sizeof digits, nullptr, 0, NI_NUMERICHOST);
  return digits;
}

std::string Address::port() const {
  char digits[NI_MAXSERV] = "";
  if (!is_unix()) getnameinfo(native(), size_, nullptr, 0, digits, sizeof digits, NI_NUMERICSERV);
  return digits;
}

bool Address::operator==(const Address& other) const {
  return size_ == other.size_ && std::memcmp(&storage_, &other.storage_, size_) == 0;
}

}  // namespace pgconc
