// Gives any bytes to the proxy's readers. Each 0xFE passes the turn to the other side. Besides a
// sanitizer's report, a finding is a conversation that reads differently when it comes in pieces.

#include <cstdio>
#include <cstdlib>

#include "../followed.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pgconc;
  if (size < 1) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 1, size - 1);
  wire::Startup::size_of(bytes);
  wire::Startup(bytes).redirected("user", "database");
  const auto transcript = [&](std::size_t piece) {
    app::Followed followed([piece] { return piece; });
    bool is_client = false;
    for (const std::string& turn : split(bytes, '\xFE')) {
      is_client = !is_client;
      is_client ? followed.from_client(turn) : followed.from_server(turn);
    }
    return std::pair(followed.transcript(), followed.conversation.is_busy());
  };
  const auto whole = transcript(SIZE_MAX);
  if (whole == transcript(1) && whole == transcript(data[0] + 1U)) return 0;
  std::puts("broken promise: where the bytes are cut makes no difference");
  std::fflush(stdout);
  std::abort();
}
