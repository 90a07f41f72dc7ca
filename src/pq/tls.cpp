#include "pgconc/pq/tls.hpp"

#include <dlfcn.h>
#include <libpq-fe.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <new>

#include "pgconc/base/prefetch.hpp"
#include "pgconc/pq/input.hpp"

namespace pgconc::pq {
namespace {

/// As libpq's own OpenSSL has it, which may be of another release, with other structures.
void* pending_of_libpq() {
  static void* const function = [] {
    void* const libpq = dlopen("libpq.so.5", RTLD_LAZY | RTLD_NOLOAD);
    return libpq == nullptr ? nullptr : dlsym(libpq, "SSL_pending");
  }();
  return function;
}

/// Whether OpenSSL has decrypted more than libpq has read.
bool has_pending(pg_conn* connection) {
  const auto* const session = static_cast<const SSL*>(PQsslStruct(connection, "OpenSSL"));
  const auto pending = reinterpret_cast<decltype(&SSL_pending)>(pending_of_libpq());
  return session != nullptr && pending != nullptr && pending(session) > 0;
}

}  // namespace

bool consume_input(pg_conn* connection) {
  // A record holds up to 16 kB, and all but recent releases of libpq may read only 8. PostgreSQL
  // itself sends no more than that at a time, but proxies and other servers do.
  while (PQconsumeInput(connection) == 1) {
    if (!has_pending(connection)) return true;
  }
  return false;
}

ssl_st* tls_of(pg_conn* connection) {
  static void* const ours = dlsym(RTLD_DEFAULT, "SSL_pending");
  if (ours == nullptr || ours != pending_of_libpq()) return nullptr;
  // libpq has the start of that record, and perhaps of a message, so it must get the rest too.
  if (has_pending(connection) && consume_input(connection)) PQisBusy(connection);
  return static_cast<SSL*>(PQsslStruct(connection, "OpenSSL"));
}

TlsRecords::TlsRecords(ssl_st* session) : session_(session), libpqs_(SSL_get_rbio(session)) {
  // OpenSSL's memory BIOs would copy each record once more.
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* const made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "records");
    BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int count) {
      static_cast<TlsRecords*>(BIO_get_data(bio))->outgoing_.append(bytes, count);
      return count;
    });
    BIO_meth_set_read(made, [](BIO* bio, char* buffer, int room) {
      std::string_view& unread = static_cast<TlsRecords*>(BIO_get_data(bio))->unread_;
      const std::size_t count = unread.copy(buffer, room);
      unread.remove_prefix(count);
      if (count > 0) return static_cast<int>(count);
      BIO_set_retry_read(bio);
      return -1;
    });
    BIO_meth_set_ctrl(made, [](BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
      return command == BIO_CTRL_FLUSH ? 1L : 0L;
    });
    return made;
  }();
  own_ = BIO_new(method);
  if (own_ == nullptr) throw std::bad_alloc();
  BIO_set_data(own_, this);
  BIO_set_init(own_, 1);
  BIO_up_ref(libpqs_);
}

TlsRecords::~TlsRecords() {
  hand_back();
  BIO_free(own_);
  BIO_free(libpqs_);
}

void TlsRecords::borrow() {
  if (std::exchange(is_borrowed_, true)) return;
  BIO_up_ref(own_);
  SSL_set_bio(session_, own_, own_);
}

void TlsRecords::hand_back() {
  if (!std::exchange(is_borrowed_, false)) return;
  BIO_up_ref(libpqs_);
  SSL_set_bio(session_, libpqs_, libpqs_);
}

bool TlsRecords::encrypt(std::string& plain) {
  borrow();
  for (std::size_t written = 0; !plain.empty(); plain.erase(0, written)) {
    if (SSL_write_ex(session_, plain.data(), plain.size(), &written) != 1) return wants_input();
  }
  return true;
}

std::pair<char*, std::size_t> TlsRecords::room(std::size_t plain) {
  if (incoming_.size() < plain) incoming_.resize(plain);
  return {incoming_.data(), incoming_.size()};
}

bool TlsRecords::has_input() const {
  return !unread_.empty() || SSL_pending(session_) > 0;
}

std::ptrdiff_t TlsRecords::decrypt(char* buffer, std::size_t room) {
  borrow();
  std::size_t count = 0;
  if (SSL_read_ex(session_, buffer, room, &count) == 1) return static_cast<std::ptrdiff_t>(count);
  return wants_input() ? 0 : -1;
}

/// After a call that failed. `SSL_get_error` would need the thread's queue of errors to be cleared
/// before every call, which is slow.
bool TlsRecords::wants_input() {
  if (SSL_want_read(session_)) return true;
  const bool is_closed = (SSL_get_shutdown(session_) & SSL_RECEIVED_SHUTDOWN) != 0;
  const char* const reason = ERR_reason_error_string(ERR_peek_last_error());
  if (error_.empty() && (reason != nullptr || !is_closed))
    error_ = std::string("SSL error: ") + (reason != nullptr ? reason : "no reason given");
  ERR_clear_error();
  return false;
}

void TlsRecords::prefetch() const {
  pgconc::prefetch(incoming_.data(), 2);
  pgconc::prefetch(outgoing_.data(), 2);
}

}  // namespace pgconc::pq
