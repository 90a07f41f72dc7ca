#pragma once

#include "pgconc/engine/connection.hpp"
#include "pgconc/wire/backend.hpp"
#include "pgconc/wire/frontend.hpp"

namespace pgconc::engine {

/// One part of the server's answer to a request. Its texts last until the next `receive`. Only a
/// failure has the fields of an error.
struct Response : wire::ErrorFields {
  enum class Kind : std::uint8_t {
    end,  ///< the request has no more
    success,
    failure,
    skipped,  ///< in a pipeline, after a failure
    sync,     ///< a synchronization point has passed; no `end` follows
  };

  Kind kind = Kind::end;
  bool has_rows = false;
  std::string_view tag;          ///< of a success
  bool ends_connection = false;  ///< nothing follows it, even if the socket stays open
};

inline bool is_fatal(std::string_view severity) {
  return severity == "FATAL" || severity == "PANIC";
}

/// One for each statement of a workload, shared by all its connections.
struct Encodings {
  Encodings(const std::vector<WorkloadStatement>& statements, plan::Protocol protocol) {
    for (const WorkloadStatement& statement : statements) {
      all.emplace_back(statement.is_sent_by_name(protocol) ? std::to_string(all.size()) : "",
                       statement.sql.c_str());
    }
  }

  std::vector<wire::Encoding> all;
};

/// What a transport borrows from its `Connection`.
struct TransportContext {
  pg_conn* native = nullptr;  ///< connected, and between transactions
  pq::WatchedSocket& line;
  const Attachment& run;
  std::int64_t& unreplicated;  ///< counts the notices that `warns_of_standby`
};

/// The server then says that the commit is done, and only warns that a standby may lack it. Its
/// source file tells that warning in any language.
inline bool warns_of_standby(std::string_view severity, std::string_view source_file) {
  return severity == "WARNING" && ends_with(source_file, "syncrep.c");
}

/// Carries requests and their answers over one open connection, and gives them no meaning. Outside
/// a pipeline, each request is followed by `flush`, and by `receive` up to its `end`.
///
/// Every function that returns false has found the connection broken, and `failure` says why.
class Transport {
 public:
  virtual ~Transport() = default;

  /// By the simple protocol, so not in a pipeline.
  virtual bool query(const char* sql) = 0;
  /// A statement of pgconc's own, in a pipeline.
  virtual bool queue(const char* sql) = 0;
  /// By its name if `is_prepared`, and otherwise with its text.
  virtual bool execute(const StatementCall& request, const WorkloadStatement& statement,
                       bool is_prepared) = 0;
  /// Its name is its number.
  virtual bool prepare(std::size_t statement, const std::string& sql) = 0;

  virtual bool enter_pipeline() = 0;
  /// Asks the server to send what it has so far.
  virtual bool request_flush() = 0;
  virtual bool sync() = 0;
  virtual bool leave_pipeline() = 0;

  virtual bool flush() = 0;
  /// Before the first `receive` for a statement of the workload.
  virtual void expect(std::size_t /*statement*/, const RowReader* /*reader*/) {}
  /// Gives `reader`, which may be null, the rows of a success. COPY gets no data and gives none.
  virtual bool receive(Response& response, RowReader* reader) = 0;

  // These are for between requests.
  virtual bool in_block() const = 0;
  /// Takes what the server has sent unasked, and never waits.
  virtual bool is_alive() = 0;
  /// Lets libpq itself go on from here. False if it could not, as within a message.
  virtual bool hand_back() { return true; }

  virtual std::string failure() const = 0;
  /// The start of the memory that an answer will touch first.
  virtual const void* state() const = 0;
  /// Starts to load what it will touch next, and itself reads only that `state`.
  virtual void prefetch() const {}
};

/// libpq, non-blocking. It serves any connection, however it is encrypted.
std::unique_ptr<Transport> make_libpq_transport(const TransportContext& context,
                                                std::size_t statements);

inline constexpr const char* no_copy_data = "a script has no data to send";

}  // namespace pgconc::engine
