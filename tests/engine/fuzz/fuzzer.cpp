// Gives any bytes to the direct transport as a server's answer. Besides a sanitizer's report, a
// finding is an answer that reads differently when it comes in pieces.

#include <cstdio>
#include <cstdlib>

#include "../replayed_server.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using pgconc::engine::ReplayedServer;
  if (size < 2) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 2, size - 2);
  const auto transcript = [&](std::size_t first, std::size_t later) {
    return ReplayedServer(bytes, first, later)
        .transcript(static_cast<ReplayedServer::Asking>(data[0] % 4),
                    static_cast<ReplayedServer::Reading>(data[0] / 4 % 3));
  };
  const std::string whole = transcript(SIZE_MAX, SIZE_MAX);
  if (whole == transcript(1, 1) && whole == transcript(data[1] + 1U, SIZE_MAX)) return 0;
  std::puts("broken promise: where an answer is split makes no difference");
  std::fflush(stdout);
  std::abort();
}
