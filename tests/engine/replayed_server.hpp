#pragma once

#include <fmt/core.h>

#include "engine/transport/direct_transport.hpp"

namespace pgconc::engine {

/// Plays given bytes to a `DirectTransport` in pieces, and writes down what it makes of them.
class ReplayedServer final : private Waiter, private RowReader {
 public:
  enum class Asking : std::uint8_t { query, execution, preparation, pipeline };
  enum class Reading : std::uint8_t { nothing, last_row, every_row };

  /// The first piece has `first` bytes, and every later one `later`. Then the stream ends.
  ReplayedServer(std::string_view bytes, std::size_t first, std::size_t later)
      : bytes_(bytes), piece_(first), later_(later) {}

  /// The pipeline has two statements and a synchronization point.
  std::string transcript(Asking asking, Reading reading) {
    reading_ = reading;
    const std::vector<WorkloadStatement> statements(1);
    const Encodings encodings(statements, plan::Protocol::prepared);
    pq::WatchedSocket line;
    const Attachment run{this};
    std::int64_t unreplicated = 0;
    DirectTransport transport({nullptr, line, run, unreplicated}, -1, encodings);
    if (asking == Asking::query) transport.query("");
    if (asking == Asking::preparation) transport.prepare(0, "");
    if (asking == Asking::pipeline) transport.enter_pipeline();
    if (asking == Asking::pipeline) transport.queue("");
    if (asking == Asking::pipeline || asking == Asking::execution)
      transport.execute({}, statements[0], true);
    if (asking == Asking::pipeline) transport.sync();
    const auto last = asking == Asking::pipeline ? Response::Kind::sync : Response::Kind::end;
    Response response;
    do {
      if (!transport.receive(response, reading == Reading::nothing ? nullptr : this))
        return text_ + "lost: " + transport.failure();
      note(response);
    } while (response.kind != last);
    return fmt::format("{}{}{}", text_, transport.in_block() ? "in block" : "idle",
                       unreplicated > 0 ? ", unreplicated" : "");
  }

 private:
  void note(const Response& response) {
    if (response.kind == Response::Kind::success) text_ += fmt::format("ok {}; ", response.tag);
    if (response.kind == Response::Kind::skipped) text_ += "skipped; ";
    if (response.kind != Response::Kind::failure) return;
    text_ += fmt::format("error {} {} {} {} {}; ", response.sqlstate, response.message,
                         response.detail, response.context, response.source_file);
  }

  void read(const RowView& rows) override {
    text_ += fmt::format("{} rows", rows.total());
    for (int row = 0; row < rows.count(); ++row) {
      for (int column = 0; column < rows.columns(); ++column) {
        const char* const value = rows.value(row, column);
        text_ += fmt::format(" {}={}", rows.name(column), value == nullptr ? "NULL" : value);
      }
    }
    text_ += "; ";
  }
  bool needs_every_row() const override { return reading_ == Reading::every_row; }

  std::ptrdiff_t exchange(std::string_view /*request*/, char* buffer, std::size_t room) override {
    return receive_now(buffer, room);
  }
  std::ptrdiff_t receive_now(char* buffer, std::size_t room) override {
    const std::size_t count = bytes_.copy(buffer, std::min(room, std::exchange(piece_, later_)));
    bytes_.remove_prefix(count);
    return static_cast<std::ptrdiff_t>(count);
  }
  void await_socket(bool /*also_writable*/) override {}
  void await_once(int /*socket*/, bool /*also_writable*/) override {}
  void sleep_until(TimePoint /*time*/) override {}
  void replace_socket(int /*socket*/) override {}

  std::string_view bytes_;
  std::size_t piece_;
  std::size_t later_;
  Reading reading_ = Reading::nothing;
  std::string text_;
};

}  // namespace pgconc::engine
