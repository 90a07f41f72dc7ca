#include <gmock/gmock.h>

#include "peer.hpp"
#include "pgconc/app/http.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::app {
namespace {

using namespace std::string_literals;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view blank_line = "\r\n\r\n";

/// Each test says what the application does with a connection, once it has read the header.
class ThroughFront : public testing::Test {
 protected:
  using Behaviour = std::function<void(Peer&, const std::string& header)>;

  void behave(Behaviour behaviour) {
    const MutexLock lock(mutex_);
    behaviour_ = std::move(behaviour);
  }

  void answer_with(const std::string& text) {
    behave([text](Peer& peer, const std::string&) { peer.send(text); });
  }

  /// The body of the answer is the request as it came, with so many bytes of its body.
  void echo(std::size_t count = 0) {
    behave([count](Peer& peer, const std::string& header) {
      peer.send("HTTP/1.0 200 OK\r\n\r\n" + header + peer.take(count));
    });
  }

  Address front() const { return front_.address(); }

  std::string exchange(const std::string& request) const {
    Peer client(front());
    client.send(request);
    return client.read_all();
  }

  /// Waits until the handler has had so many.
  HttpAnswer handled(std::size_t count) {
    MutexLock lock(mutex_);
    while (answers_.size() < count) lock.wait(changed_);
    return answers_[count - 1];
  }

  std::string latest_action() {
    const MutexLock lock(mutex_);
    return action_;
  }

 private:
  Mutex mutex_;
  std::string action_ GUARDED_BY(mutex_);
  std::condition_variable changed_;
  Behaviour behaviour_ GUARDED_BY(mutex_);
  std::vector<HttpAnswer> answers_ GUARDED_BY(mutex_);
  Acceptor application_{[this](Passage& passage) {
    Peer peer(passage.client());
    const std::string header = peer.read_to(blank_line);
    MutexLock lock(mutex_);
    const Behaviour behaviour = behaviour_;
    lock.unlock();
    behaviour(peer, header);
  }};
  Front front_{application_.address(),
               [this](const HttpRequest& request, const Front::Forward& forward) {
                 const HttpAnswer answer = forward();
                 const MutexLock lock(mutex_);
                 action_ = request.action;
                 answers_.push_back(answer);
                 changed_.notify_all();
               }};
};

TEST_F(ThroughFront, OneConnectionCarriesAnswersWithNoBody) {
  Peer client(front());
  for (const auto& [method, header] : std::vector<std::pair<std::string, std::string>>{
           {"HEAD", "200 OK\r\nContent-Length: 50"},
           {"HEAD", "200 OK\r\nTransfer-Encoding: chunked"},
           {"GET", "204 No Content"},
           {"GET", "304 Not Modified\r\nContent-Length: 50"},
           {"POST", "200 OK\r\nContent-Length: 0"}}) {
    answer_with("HTTP/1.1 " + header + "\r\nConnection: close\r\n\r\n");
    client.send(method + " / HTTP/1.1\r\n\r\n");
    EXPECT_EQ(client.read_to(blank_line), "HTTP/1.1 " + header + "\r\n\r\n");
  }
}

TEST_F(ThroughFront, AGraphqlRequestIsNamedForItsOperationAndNeverForAValue) {
  std::size_t count = 0;
  for (const auto& [body, action] : std::vector<std::pair<std::string, std::string>>{
           {R"({"query": "mutation Pay($a: In = {b: 1}) { pay(a: $a) { id } }"})", "mutation Pay"},
           {R"({"query": "mutation{pay(note: \"a \\\" ) }\"){id}}", "operationName": null})",
            "mutation pay"},
           {R"({"query": "# a { comment\n { cart { id } }"})", "query cart"},
           {R"({"query": "fragment F on A { id } query One @live { a { ...F } }"})", "query One"},
           {R"({"query": "query A { a } mutation B { b }", "operationName": "B"})", "mutation B"},
           {R"({"operationName": "Pay", "extensions": {"persistedQuery": {}}})", "operation Pay"},
           {R"({"query": "mutation of alice"})", "POST"},
           {R"({"query": "{\"term\": \"alice\"}"})", "POST"},
           {R"({"query": {"match": "alice"}})", "POST"},
           {R"(["query"])", "POST"},
           {R"({"query": "{ cart }")", "POST"}}) {
    echo(body.size());
    const std::string seen = exchange("POST / HTTP/1.0\r\nAccept-Encoding: br\r\nContent-Length: " +
                                      std::to_string(body.size()) + "\r\n\r\n" + body);
    handled(++count);
    EXPECT_EQ(latest_action(), action) << body;
    EXPECT_THAT(seen, EndsWith(body));
    EXPECT_EQ(seen.find("Accept-Encoding") != std::string::npos, action == "POST") << body;
  }
}

TEST_F(ThroughFront, GraphqlErrorsAreAFailureThoughTheClientGetsTheApplicationsStatus) {
  std::size_t count = 0;
  for (
      const auto& [body, status] : std::vector<std::pair<std::string, int>>{
          {R"({"data": null, "errors": [{"message": "no"}]})", results::graphql_error},
          {R"({"errors": [{"message": "no", "extensions": {}}]})", results::graphql_error},
          {R"({"data": {"pay": {"errors": [{"message": "no", "extensions": {}}]}}})", 200},
          {R"({"errors": [{"message": "no", "extensions": {"code": "FORBIDDEN"}}]})",
           results::graphql_refusal},
          {R"({"data": {}, "errors": [{"message": "no"}, {"message": "no", "extensions": {"code": "FORBIDDEN"}}]})",
           results::graphql_error},
          {R"({"data": {}, "errors": []})", 200},
          {R"({"errors": [{"message": "sold out"}, "sold out"]})", 200},
          {R"(<p>"errors"</p>)", 200}}) {
    answer_with("HTTP/1.0 200 OK\r\n\r\n" + body);
    EXPECT_THAT(exchange("POST / HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 200 OK"));
    EXPECT_EQ(handled(++count).status, status) << body;
  }
}

TEST_F(ThroughFront, CookiesRedirectsAndCompressedBytesPassUnchanged) {
  const std::string fields =
      "Location: /a?b\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nContent-Encoding: gzip\r\n"
      "Content-Length: 4\r\n";
  answer_with("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 303 See\r\n" + fields +
              "\r\n\x1F\x8B\0\1"s);
  EXPECT_EQ(exchange("GET / HTTP/1.1\r\nConnection: close\r\n\r\n"),
            "HTTP/1.1 303 See\r\n" + fields + "Connection: close\r\n\r\n\x1F\x8B\0\1"s);
  EXPECT_EQ(handled(1).location, "/a?b");
  echo();
  EXPECT_THAT(exchange("GET /a%20b?c HTTP/1.0\r\nHost: shop\r\nCookie: a=1; b=2\r\n\r\n"),
              HasSubstr("\r\n\r\nGET /a%20b?c HTTP/1.0\r\nHost: shop\r\nCookie: a=1; b=2\r\n"));
}

TEST_F(ThroughFront, AnAnswerOfUnknownLengthIsChunkedUnlessTheClientIsOld) {
  Peer client(front());
  for (const char* text : {"HTTP/1.0 200 OK\r\n\r\nabc",
                           "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
                           "3;x=y\r\nabc\r\n0\r\nTrailer: 1\r\n\r\n"}) {
    answer_with(text);
    client.send("GET / HTTP/1.1\r\n\r\n");
    EXPECT_THAT(client.read_to(blank_line), HasSubstr("Transfer-Encoding: chunked"));
    EXPECT_EQ(client.read_to(blank_line), "3\r\nabc\r\n0\r\n\r\n");
    EXPECT_THAT(exchange("GET / HTTP/1.0\r\n\r\n"),
                AllOf(EndsWith("\r\n\r\nabc"), Not(HasSubstr("chunked"))));
  }
}

TEST_F(ThroughFront, AChunkedUploadThatAsksFirstArrivesWhole) {
  echo(5);
  Peer client(front());
  client.send(
      "PUT / HTTP/1.1\r\nExpect: 100-continue\r\nConnection: close\r\n"
      "Transfer-Encoding: chunked\r\n\r\n");
  EXPECT_EQ(client.read_to(blank_line), "HTTP/1.1 100 Continue\r\n\r\n");
  client.send("2\r\nab\r\n3\r\ncde\r\n0\r\n\r\n");
  client.read_to(blank_line);
  EXPECT_THAT(client.read_all(), AllOf(HasSubstr("Content-Length: 5\r\n"), HasSubstr("\r\nabcde"),
                                       Not(HasSubstr("Expect")), Not(HasSubstr("chunked"))));
}

TEST_F(ThroughFront, AWebSocketPassesAfterItsHandlerHasReturned) {
  behave([](Peer& peer, const std::string& header) {
    if (!has_text(header, "Connection: keep-alive, Upgrade")) return;
    peer.send("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nhello");
    peer.send(peer.take(4));
  });
  Peer client(front());
  client.send("GET / HTTP/1.1\r\nConnection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n\r\n");
  EXPECT_TRUE(handled(1).is_stream);
  client.send("ping");
  EXPECT_THAT(client.read_all(), EndsWith("websocket\r\n\r\nhelloping"));
}

// Java's client offers it with every request. No later request would be seen.
TEST_F(ThroughFront, TheApplicationGetsNoOfferOfHttp2) {
  echo();
  Peer client(front());
  client.send(
      "GET / HTTP/1.1\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n"
      "HTTP2-Settings: AA\r\n\r\n");
  EXPECT_THAT(client.read_to("\r\n0\r\n"),
              HasSubstr("GET / HTTP/1.1\r\nConnection: close\r\n\r\n"));
}

TEST_F(ThroughFront, EachEventPassesAsItComes) {
  std::promise<void> first_arrived;
  behave([arrival = first_arrived.get_future().share()](Peer& peer, const std::string&) {
    peer.send("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: 1\n\n");
    arrival.wait();
    peer.send("data: 2\n\n");
  });
  Peer client(front());
  client.send("GET / HTTP/1.1\r\n\r\n");
  EXPECT_TRUE(handled(1).is_stream);
  EXPECT_THAT(client.read_to("\n\n"), EndsWith("data: 1\n\n"));
  first_arrived.set_value();
  EXPECT_THAT(client.read_to("\n\n"), EndsWith("data: 2\n\n"));
}

TEST_F(ThroughFront, WhatIsNoHttpGetsAnError) {
  EXPECT_THAT(exchange("\x16\3\1 hello\r\n\r\n"), StartsWith("HTTP/1.1 400 Bad Request"));
  answer_with("hello\r\n\r\n");
  EXPECT_THAT(exchange("GET / HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 502 Bad Gateway"));
  EXPECT_EQ(handled(1).status, 0);
}

TEST_F(ThroughFront, AnAnswerThatBreaksOffIsNone) {
  answer_with("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc");
  EXPECT_THAT(exchange("GET / HTTP/1.1\r\n\r\n"), EndsWith("abc"));
  EXPECT_EQ(handled(1).status, 0);
}

TEST_F(ThroughFront, MemoryDoesNotGrowWithAnUploadOrAnAnswer) {
  static constexpr std::size_t piece = 1U << 16U;
  static constexpr std::size_t size = 256 * piece;
  const std::string length = "Content-Length: " + std::to_string(size) + "\r\n\r\n";
  behave([length](Peer& peer, const std::string&) {
    for (std::size_t got = 0; got < size; got += piece) peer.take(piece);
    peer.send("HTTP/1.1 200 OK\r\n" + length);
    for (std::size_t sent = 0; sent < size; sent += piece) peer.send(std::string(piece, 'y'));
  });
  Peer client(front());
  const std::size_t before = allocated_bytes();
  std::size_t most = 0;
  client.send("PUT / HTTP/1.1\r\n" + length);
  for (std::size_t sent = 0; sent < size; sent += piece) {
    client.send(std::string(piece, 'x'));
    most = std::max(most, allocated_bytes());
  }
  client.read_to(blank_line);
  for (std::size_t got = 0; got < size; got += piece) {
    ASSERT_EQ(client.take(piece), std::string(piece, 'y'));
    most = std::max(most, allocated_bytes());
  }
  EXPECT_LT(most, before + size / 8);
}

}  // namespace
}  // namespace pgconc::app
