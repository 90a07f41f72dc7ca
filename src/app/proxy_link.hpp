#pragma once

#include "pgconc/app/proxy.hpp"

namespace pgconc::app {

/// One connection through a proxy. It never waits. It reads from one end only while the other has
/// taken all that came before, which bounds its memory.
class Proxy::Link {
 public:
  /// What the poller knows as the owner of a socket.
  struct End {
    Link& link;
    Descriptor socket;
    std::string unsent;  ///< to this socket
    std::uint32_t watched = 0;
  };

  Link(Proxy& proxy, Descriptor client);
  ~Link() { close(); }

  /// Sends what it can, and watches both ends for what they can do next. Call it first.
  void settle();
  /// Call it when that end's socket is ready.
  void serve(End& end);
  /// Goes on if the tap has released its statement.
  void resume();
  void close();
  bool is_closed() const { return !client_.socket; }

 private:
  enum class Phase : std::uint8_t { startup, password, passing, ending };

  void admit();
  void start_session(std::string_view password);
  bool connect(const std::string& first_packet);
  void refuse(std::string_view sqlstate, std::string_view cause);
  void pass_requests(std::string_view bytes);
  void pass_replies(std::string_view bytes);
  void watch(End& end, bool reads);

  Proxy& proxy_;
  End client_;
  End server_{*this};
  wire::Scanner requests_;
  wire::Scanner replies_;
  std::optional<Tap::Wire> wire_;
  Phase phase_ = Phase::startup;
  std::string startup_;   ///< for the server, once the password has come
  std::string unread_;    ///< from the client: part of a packet, or what follows a held statement
  std::string gathered_;  ///< of a statement that is held, or may yet be
  bool is_held_ = false;
  bool is_malformed_ = false;
};

}  // namespace pgconc::app
