#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

struct bio_st;
struct pg_conn;
struct ssl_st;

namespace pgconc::pq {

/// Null unless the connection has TLS by the very OpenSSL that pgconc itself calls.
ssl_st* tls_of(pg_conn* connection);

/// Encrypts and decrypts in a TLS session that libpq has opened, and leaves all I/O to its user.
/// Any use borrows the session. libpq must leave the connection alone until `hand_back`.
class TlsRecords {
 public:
  /// `session` must outlive it.
  explicit TlsRecords(ssl_st* session);
  TlsRecords(const TlsRecords&) = delete;
  TlsRecords& operator=(const TlsRecords&) = delete;
  ~TlsRecords();

  /// What is to be sent. OpenSSL adds records of its own, such as its answer to a key update.
  std::string& outgoing() { return outgoing_; }
  /// Moves `plain` to `outgoing`. During a renegotiation it stays, until more has been received.
  /// False if the session has ended.
  bool encrypt(std::string& plain);

  /// Where to receive records that hold so many bytes. Then `add` says how many came, and
  /// `decrypt` must be called while it `has_input`.
  std::pair<char*, std::size_t> room(std::size_t plain);
  void add(std::size_t count) { unread_ = {incoming_.data(), count}; }
  bool has_input() const;
  /// Returns how many bytes it gave, or -1 if the session has ended. It gives none for a part of a
  /// record, a session ticket or a key update.
  std::ptrdiff_t decrypt(char* buffer, std::size_t room);

  /// Why the session ended. Empty if the server closed it properly.
  const std::string& error() const { return error_; }

  /// OpenSSL keeps any part of a record that it has, so libpq can go on from the socket.
  void hand_back();
  void prefetch() const;

 private:
  void borrow();
  bool wants_input();

  ssl_st* session_;
  bio_st* libpqs_;  ///< its way to the socket
  bio_st* own_;
  bool is_borrowed_ = false;
  std::string outgoing_;
  std::vector<char> incoming_;
  std::string_view unread_;
  std::string error_;
};

}  // namespace pgconc::pq
