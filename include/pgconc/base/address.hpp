#pragma once

#include <sys/socket.h>

#include <string>

namespace pgconc {

/// Where a stream socket is: an IP address and port, or a Unix socket.
class Address {
 public:
  /// A path, or an abstract name after '@'. Throws `RunError` if it is too long.
  static Address of_unix_socket(const std::string& path);
  /// 127.0.0.1, on a port that binding chooses.
  static Address loopback();

  /// The two ends of `socket`. The family is AF_UNSPEC where there is no such end.
  static Address near_end(int socket);
  static Address far_end(int socket);

  int family() const { return storage_.ss_family; }
  bool is_unix() const { return family() == AF_UNIX; }

  /// The IP address in digits, or the path as `of_unix_socket` takes it.
  std::string host() const;
  /// Empty for a Unix socket.
  std::string port() const;

  const sockaddr* native() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return size_; }
  bool operator==(const Address& other) const;

 private:
  sockaddr_storage storage_{};
  socklen_t size_ = sizeof storage_;
};

}  // namespace pgconc
