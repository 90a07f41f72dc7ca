#pragma once

#include "pgconc/pq/tls.hpp"
#include "transport.hpp"

namespace pgconc::engine {

/// Speaks the protocol itself, on a socket that libpq has opened. It sends what libpq would send.
/// Whatever the protocol does not allow breaks the connection.
class DirectTransport final : public Transport {
 public:
  /// `encodings` must outlive it, and so must `tls`, which is null without encryption.
  DirectTransport(const TransportContext& context, int socket, const Encodings& encodings,
                  ssl_st* tls = nullptr)
      : context_(context), socket_(socket), encodings_(encodings) {
    if (tls != nullptr) outgoing_ = &tls_.emplace(tls).outgoing();
  }

  bool query(const char* sql) override;
  bool queue(const char* sql) override;
  bool execute(const StatementCall& request, const WorkloadStatement& statement,
               bool is_prepared) override;
  bool prepare(std::size_t statement, const std::string& sql) override;

  bool enter_pipeline() override;
  bool request_flush() override;
  bool sync() override;
  bool leave_pipeline() override;

  bool flush() override;
  bool receive(Response& response, RowReader* reader) override;

  bool in_block() const override { return in_block_; }
  bool is_alive() override { return read_without_waiting(); }
  bool hand_back() override;

  std::string failure() const override;
  const void* state() const override { return this; }
  void prefetch() const override;

 private:
  enum class Sent : std::uint8_t { query, execution, preparation, sync };
  enum class Progress : std::uint8_t { goes_on, has_response, broken };
  struct Received final : RowView {
    int count() const override { return rows.count(); }
    std::int64_t total() const override { return rows.total(); }
    int columns() const override { return rows.columns(); }
    const char* name(int column) const override { return rows.name(column); }
    const char* value(int row, int column) const override { return rows.value(row, column); }

    wire::RowBuffer rows;
  };

  bool note(Sent sent);
  Progress take(const wire::Message& message, Response& response, RowReader* reader);
  Progress succeed(std::string_view tag, Response& response, RowReader* reader);
  Progress become_ready(std::string_view status, Response& response);
  Progress respond(Response::Kind kind, Response& response);
  Progress go_on_if(bool is_well_formed);

  bool next_message(wire::Message& message, bool wants_rows);
  bool exchange();
  bool read_without_waiting();
  std::pair<char*, std::size_t> room();
  bool accept(std::ptrdiff_t received);
  bool hang_up(int failure);

  TransportContext context_;
  int socket_;
  const Encodings& encodings_;
  std::string output_;
  std::string* outgoing_ = &output_;  ///< after a `flush`, as the socket is to get it
  wire::MessageReader input_;
  std::optional<pq::TlsRecords> tls_;

  Sent lone_ = Sent::query;     ///< the request in flight, outside a pipeline
  bool holds_request_ = false;  ///< it is flushed, and waits for `receive`
  bool in_block_ = false;
  bool has_rows_ = false;       ///< the result that is coming has been described
  bool has_responded_ = false;  ///< to the current request
  bool in_pipeline_ = false;
  bool skips_to_sync_ = false;
  std::vector<Sent> pipeline_;
  std::size_t answered_ = 0;  ///< of `pipeline_`

  Received received_;
  /// Why it broke: an `errno` value, or one of these.
  static constexpr int closed = 0;
  static constexpr int malformed = -1;
  int failure_ = closed;
};

}  // namespace pgconc::engine
