// The direct transport over TLS, against a server in memory that does what PostgreSQL never does.

#include <gmock/gmock.h>
#include <openssl/ssl.h>

#include "engine/transport/direct_transport.hpp"
#include "wire/messages.hpp"

namespace pgconc::engine {
namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

/// With a certificate that it has signed itself.
Owned<SSL_CTX> make_tls_context(int version) {
  Owned<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const Owned<X509> certificate(X509_new(), X509_free);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 0);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), nullptr);
  SSL_CTX_use_certificate(context.get(), certificate.get());
  SSL_CTX_use_PrivateKey(context.get(), key.get());
  SSL_CTX_set_max_proto_version(context.get(), version);
  return context;
}

/// Both ends of a session after its handshake, with the transport at the client's.
class TlsLink final : private Waiter, private RowReader {
 public:
  explicit TlsLink(const Owned<SSL_CTX>& context)
      : client(SSL_new(context.get()), SSL_free), server(SSL_new(context.get()), SSL_free) {
    BIO* far_end = nullptr;
    BIO_new_bio_pair(&socket_, 1 << 20, &far_end, 1 << 20);
    SSL_set_bio(client.get(), socket_, socket_);
    SSL_set_bio(server.get(), far_end, far_end);
    SSL_set_mode(client.get(), SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);  // as libpq does
    while (SSL_connect(client.get()) + SSL_accept(server.get()) != 2) {
    }
    transport.emplace(TransportContext{nullptr, line_, run_, unreplicated_}, -1, encodings_,
                      client.get());
  }

  void say(const std::string& bytes) const {
    SSL_write(server.get(), bytes.data(), static_cast<int>(bytes.size()));
  }
  /// Past the server's encryption.
  void inject(const std::string& bytes) const {
    BIO_write(SSL_get_wbio(server.get()), bytes.data(), static_cast<int>(bytes.size()));
  }
  static std::string read_at(const Owned<SSL>& end) {
    std::string bytes(1 << 14, '\0');
    bytes.resize(std::max(SSL_read(end.get(), bytes.data(), 1 << 14), 0));
    return bytes;
  }

  /// The value that comes for a query, or why none does. `answer` is called once the server has
  /// read the query. The stream ends when the server has no more to send.
  std::string ask(const std::function<void()>& answer) {
    answer_ = answer;
    value_.clear();
    Response response;
    bool intact = transport->query("ask") && transport->flush();
    while (intact && (intact = transport->receive(response, this)) &&
           response.kind != Response::Kind::end) {
      if (response.kind == Response::Kind::failure) value_.append(response.message).append("; ");
    }
    return intact ? value_ : value_ + "lost: " + transport->failure();
  }

  Owned<SSL> client;
  Owned<SSL> server;
  std::optional<DirectTransport> transport;
  std::size_t piece = SIZE_MAX;        ///< the most bytes that the next read gets
  std::size_t later_piece = SIZE_MAX;  ///< and each after it
  std::size_t left = SIZE_MAX;         ///< of all that the socket gives

 private:
  std::ptrdiff_t exchange(std::string_view request, char* buffer, std::size_t room) override {
    BIO_write(socket_, request.data(), static_cast<int>(request.size()));
    if (read_at(server) == wire::written::message('Q', std::string("ask") + '\0')) answer_();
    return std::max<std::ptrdiff_t>(receive_now(buffer, room), 0);
  }
  std::ptrdiff_t receive_now(char* buffer, std::size_t room) override {
    room = std::min({room, std::exchange(piece, later_piece), left});
    const int count = BIO_read(socket_, buffer, static_cast<int>(room));
    left -= std::max(count, 0);
    return count > 0 ? count : -EAGAIN;
  }
  void read(const RowView& rows) override { value_ = rows.value(0, 0); }
  void await_socket(bool /*also_writable*/) override {}
  void await_once(int /*socket*/, bool /*also_writable*/) override {}
  void sleep_until(TimePoint /*time*/) override {}
  void replace_socket(int /*socket*/) override {}

  BIO* socket_ = nullptr;
  pq::WatchedSocket line_;
  Attachment run_{this};
  std::int64_t unreplicated_ = 0;
  Encodings encodings_{{}, plan::Protocol::simple};
  std::function<void()> answer_;
  std::string value_;
};

std::string answer_with(const std::string& value) {
  using namespace wire::written;
  return columns({"a"}) + row({value}) + message('C', std::string("SELECT 1") + '\0') +
         message('Z', "I");
}

constexpr const char* closed_early = "lost: server closed the connection unexpectedly";

class Tls : public testing::TestWithParam<int> {
 protected:
  bool is_1_3() const { return GetParam() == TLS1_3_VERSION; }

  /// Sends what is no data: a new key that asks for the client's and a ticket, or a request for a
  /// new handshake.
  void interject(const TlsLink& link) const {
    SSL* const server = link.server.get();
    ASSERT_EQ(is_1_3() ? SSL_key_update(server, SSL_KEY_UPDATE_REQUESTED) : SSL_renegotiate(server),
              1);
    ASSERT_EQ(SSL_do_handshake(server), 1);
    if (!is_1_3()) return;
    ASSERT_EQ(SSL_new_session_ticket(server), 1);
    ASSERT_EQ(SSL_do_handshake(server), 1);
  }

  Owned<SSL_CTX> context_ = make_tls_context(GetParam());
};

TEST_P(Tls, RecordsReadTheSameWhereverTheyAreSplit) {
  TlsLink link(context_);
  const std::string answer = answer_with("one");
  for (std::size_t first = 1; first < answer.size() + 100; ++first) {
    link.piece = first;
    const auto in_two_records = [&] {
      link.say(answer.substr(0, 9));
      link.say(answer.substr(9));
    };
    ASSERT_EQ(link.ask(in_two_records), "one") << "split at " << first;
  }
}

TEST_P(Tls, FullRecordsAreReadToTheirEnd) {
  const std::string large(40'000, 'x');
  for (const std::size_t piece : {std::size_t{1}, std::size_t{2048}, SIZE_MAX}) {
    TlsLink link(context_);
    link.later_piece = piece;
    EXPECT_EQ(link.ask([&] { link.say(answer_with(large)); }), large);
  }
}

TEST_P(Tls, NewKeysAndTicketsMayComeWithinAnAnswerOrBetweenTwo) {
  const std::string answer = answer_with("one");
  for (const std::size_t piece : {std::size_t{1}, std::size_t{7}, SIZE_MAX}) {
    for (const std::size_t place : {std::size_t{0}, std::size_t{9}, answer.size()}) {
      TlsLink link(context_);
      link.later_piece = piece;
      int messages_of_client = 0;  // of handshakes, as a key update is
      SSL_set_msg_callback_arg(link.server.get(), &messages_of_client);
      SSL_set_msg_callback(link.server.get(), [](int is_sent, int, int type, const void*,
                                                 std::size_t, SSL*, void* count) {
        *static_cast<int*>(count) += is_sent == 0 && type == SSL3_RT_HANDSHAKE ? 1 : 0;
      });
      const auto interrupted = [&] {
        link.say(answer.substr(0, place));
        interject(link);
        link.say(answer.substr(place));
      };
      ASSERT_EQ(link.ask(interrupted), "one") << piece << " " << place;
      ASSERT_TRUE(link.transport->is_alive());
      ASSERT_EQ(link.ask([&] { link.say(answer_with("two")); }), "two") << piece << " " << place;
      EXPECT_GT(messages_of_client, 0);
      EXPECT_EQ(SSL_renegotiate_pending(link.server.get()), 0);
    }
  }
}

TEST_P(Tls, TheStartOfARecordPassesFromLibpqAndBackToIt) {
  TlsLink link(context_);
  BIO* const libpqs = SSL_get_rbio(link.client.get());
  const std::string notice = wire::written::message('N', std::string(1, '\0'));
  TlsLink::read_at(link.client);  // the first tickets

  // libpq has read 8 bytes of a record.
  link.say(notice);
  std::string record(100, '\0');
  record.resize(BIO_read(libpqs, record.data(), 100));
  link.inject(record.substr(0, 8));
  ASSERT_EQ(TlsLink::read_at(link.client), "");
  link.inject(record.substr(8));
  ASSERT_EQ(link.ask([&] { link.say(answer_with("one")); }), "one");

  link.say(notice);
  link.left = 8;
  ASSERT_TRUE(link.transport->is_alive());
  ASSERT_TRUE(link.transport->hand_back());
  EXPECT_EQ(SSL_get_rbio(link.client.get()), libpqs);
  EXPECT_EQ(TlsLink::read_at(link.client), notice);
  SSL_write(link.client.get(), "last", 4);
  EXPECT_EQ(TlsLink::read_at(link.server), "last");
}

TEST_P(Tls, LibpqIsNotGivenTheMiddleOfAMessage) {
  TlsLink link(context_);
  link.say("N");
  ASSERT_TRUE(link.transport->is_alive());
  EXPECT_FALSE(link.transport->hand_back());
}

TEST_P(Tls, TheLastWordsBeforeACleanCloseAreRead) {
  TlsLink link(context_);
  const auto say_goodbye = [&] {
    link.say(wire::written::message('E', "Mgoodbye" + std::string(2, '\0')));
    SSL_shutdown(link.server.get());
  };
  EXPECT_EQ(link.ask(say_goodbye), std::string("goodbye; ") + closed_early);
}

TEST_P(Tls, ACleanCloseOfAnIdleConnectionIsNoticedThoughTheSocketStaysOpen) {
  TlsLink link(context_);
  SSL_shutdown(link.server.get());
  EXPECT_FALSE(link.transport->is_alive());
}

TEST_P(Tls, AnAbruptCloseWithinARecordGivesNoPartOfIt) {
  for (const std::size_t length : {0, 3, 5, 60}) {
    TlsLink link(context_);
    ASSERT_TRUE(link.transport->is_alive());
    link.left = length;
    EXPECT_EQ(link.ask([&] { link.say(answer_with("one")); }), closed_early);
  }
}

TEST_P(Tls, ADamagedRecordBreaksTheConnection) {
  TlsLink link(context_);
  const std::string record = std::string("\x17\3\3\0\x30", 5) + std::string(0x30, 'x');
  EXPECT_EQ(link.ask([&] { link.inject(record); }),
            "lost: SSL error: decryption failed or bad record mac");
}

INSTANTIATE_TEST_SUITE_P(Versions, Tls, testing::Values(TLS1_2_VERSION, TLS1_3_VERSION));

}  // namespace
}  // namespace pgconc::engine
