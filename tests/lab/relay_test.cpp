#include "pgconc/lab/relay.hpp"

#include <gmock/gmock.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "pgconc/base/files.hpp"
#include "pgconc/base/random.hpp"

namespace pgconc::lab {
namespace {

using namespace std::chrono_literals;

/// Blocking, with a deadline that turns a hang into a failure.
Descriptor patient_socket(const Address& address) {
  Descriptor opened(socket(address.family(), SOCK_STREAM, 0));
  const timeval patience{30, 0};
  setsockopt(opened.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(opened.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  return opened;
}

Descriptor connect_to(const Address& address) {
  Descriptor client = patient_socket(address);
  EXPECT_EQ(connect(client.get(), address.native(), address.size()), 0);
  return client;
}

void say(const Descriptor& socket, std::string_view text) {
  EXPECT_EQ(send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL), text.size());
}

/// Fewer than `size` bytes only at the end of the stream.
std::string hear(const Descriptor& socket, std::size_t size) {
  std::string text(size, '\0');
  const ssize_t count = recv(socket.get(), text.data(), size, MSG_WAITALL);
  EXPECT_TRUE(count >= 0 || errno == ECONNRESET);
  text.resize(std::max<ssize_t>(count, 0));
  return text;
}

std::string noise(std::size_t size) {
  Random random(1);
  std::string text(size, '\0');
  for (char& byte : text) byte = static_cast<char>(random.next());
  return text;
}

/// A relay in front of a server whose ends of the connections the test plays itself.
class RelayTest : public testing::TestWithParam<std::string> {
 protected:
  struct Call {
    Descriptor client;
    Descriptor server;

    void echo(std::size_t size) const { say(server, hear(server, size)); }
  };

  static Descriptor start_server() {
    const Address address = GetParam() == "tcp"
                                ? Address::loopback()
                                : Address::of_unix_socket("@echo-" + std::to_string(getpid()));
    Descriptor opened = patient_socket(address);
    EXPECT_EQ(bind(opened.get(), address.native(), address.size()), 0);
    EXPECT_EQ(listen(opened.get(), 16), 0);
    return opened;
  }

  /// Returns once the relay has passed a byte on it, and so counts it as open.
  Call call() {
    Call both{connect_to(relay.address()), Descriptor(accept(listener.get(), nullptr, nullptr))};
    say(both.client, "?");
    EXPECT_EQ(hear(both.server, 1), "?");
    return both;
  }

  Descriptor listener = start_server();
  Relay relay{Address::near_end(listener.get())};
};

TEST_P(RelayTest, AddsHalfOfTheRoundTripEachWay) {
  const Call both = call();
  relay.delay_open_connections(40ms);
  for (const auto& [from, to] :
       {std::pair(&both.client, &both.server), std::pair(&both.server, &both.client)}) {
    const TimePoint start = Clock::now();
    say(*from, "ping");
    EXPECT_EQ(hear(*to, 4), "ping");
    EXPECT_GE(Clock::now() - start, 20ms);
  }
  EXPECT_GT(relay.cpu_time(), 0ns);
}

TEST_P(RelayTest, LetsDataInFlightOverlap) {
  const Call both = call();
  // One after another these would take 100 s, and the reader would give up.
  relay.delay_open_connections(1s);
  const std::string text = noise(200);
  TimePoint last;
  for (const char byte : text) {
    std::this_thread::sleep_for(1ms);
    last = Clock::now();
    say(both.client, {&byte, 1});
  }
  EXPECT_EQ(hear(both.server, text.size()), text);
  EXPECT_GE(Clock::now() - last, 500ms);
}

TEST_P(RelayTest, KeepsTheOrderWhileTheDelayChanges) {
  const Call both = call();
  const std::string text = noise(3 * Relay::window);
  constexpr std::size_t piece = 4096;
  std::thread sender([&] {
    for (std::size_t at = 0; at < text.size(); at += piece) {
      relay.delay_open_connections(at / piece % 5 * 1ms);
      say(both.client, std::string_view(text).substr(at, piece));
    }
  });
  std::thread echoer([&] { both.echo(text.size()); });
  EXPECT_TRUE(hear(both.client, text.size()) == text);
  sender.join();
  echoer.join();
}

TEST_P(RelayTest, StopsReadingForAServerThatDoesNot) {
  const Call both = call();
  const std::string piece(65536, 'x');
  // The kernel's buffers, on four sockets, hold some megabytes too.
  constexpr std::size_t unbounded = 128 * Relay::window;
  std::size_t sent = 0;
  for (pollfd room{both.client.get(), POLLOUT, 0}; sent < unbounded && poll(&room, 1, 200) > 0;) {
    sent += std::max<ssize_t>(send(room.fd, piece.data(), piece.size(), MSG_DONTWAIT), 0);
  }
  EXPECT_LT(sent, unbounded);
  const Call other = call();
  shutdown(both.client.get(), SHUT_WR);
  EXPECT_EQ(hear(both.server, sent + 1).size(), sent);
}

TEST_P(RelayTest, PassesAHalfCloseAfterTheDataAndKeepsTheOtherHalfOpen) {
  Call both = call();
  relay.delay_open_connections(10ms);
  say(both.client, "question");
  shutdown(both.client.get(), SHUT_WR);
  EXPECT_EQ(hear(both.server, 100), "question");
  say(both.server, "answer");
  both.server = Descriptor();
  EXPECT_EQ(hear(both.client, 100), "answer");
  relay.await_idle(30s);
  EXPECT_EQ(relay.open_connections(), 0);
}

TEST_P(RelayTest, DeliversTheLastWordsOfAServerThatHungUp) {
  Call both = call();
  relay.delay_open_connections(10ms);
  say(both.client, "never read");
  say(both.server, "FATAL");
  both.server = Descriptor();
  EXPECT_EQ(hear(both.client, 100), "FATAL");
}

TEST_P(RelayTest, DoesNotDelayLaterConnections) {
  relay.delay_open_connections(1h);
  const Call both = call();
  say(both.server, "at once");
  EXPECT_EQ(hear(both.client, 7), "at once");
}

TEST_P(RelayTest, Holds512Connections) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  std::vector<Call> calls(512);
  for (Call& both : calls) both = call();
  relay.delay_open_connections(10ms);
  const auto number = [](std::size_t i) { return std::to_string(1000 + i); };
  const TimePoint start = Clock::now();
  for (std::size_t i = 0; i < calls.size(); ++i) say(calls[i].client, number(i));
  for (const Call& both : calls) both.echo(4);
  for (std::size_t i = 0; i < calls.size(); ++i) EXPECT_EQ(hear(calls[i].client, 4), number(i));
  EXPECT_GE(Clock::now() - start, 10ms);
  EXPECT_EQ(relay.open_connections(), 512);
}

TEST_P(RelayTest, HangsUpWhenTheServerIsGone) {
  listener = Descriptor();
  EXPECT_EQ(hear(connect_to(relay.address()), 1), "");
  EXPECT_NO_THROW(relay.throw_if_failed());
}

TEST_P(RelayTest, ListensOnThisMachineAlone) {
  EXPECT_THAT(relay.address().host(),
              testing::StartsWith(GetParam() == "tcp" ? "127.0.0.1" : "@pgconc-"));
}

TEST_P(RelayTest, RefusesOtherProcesses) {
  const pid_t child = fork();
  if (child == 0) {
    const Descriptor stranger = patient_socket(relay.address());
    char byte = 0;
    const bool hung_up =
        connect(stranger.get(), relay.address().native(), relay.address().size()) == 0 &&
        recv(stranger.get(), &byte, 1, 0) == 0;
    _exit(hung_up ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  pollfd caller{listener.get(), POLLIN, 0};
  EXPECT_EQ(poll(&caller, 1, 0), 0);
}

INSTANTIATE_TEST_SUITE_P(Families, RelayTest, testing::Values("tcp", "unix"),
                         [](const auto& family) { return family.param; });

}  // namespace
}  // namespace pgconc::lab
