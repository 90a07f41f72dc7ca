#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include "pgconc/engine/libpq_rows.hpp"
#include "pgconc/pq/input.hpp"
#include "pgconc/pq/result.hpp"
#include "transport.hpp"

namespace pgconc::engine {

int LibpqRows::count() const {
  return PQntuples(result_);
}
int LibpqRows::columns() const {
  return PQnfields(result_);
}
const char* LibpqRows::name(int column) const {
  return PQfname(result_, column);
}
const char* LibpqRows::value(int row, int column) const {
  return PQgetisnull(result_, row, column) != 0 ? nullptr : PQgetvalue(result_, row, column);
}

namespace {

constexpr std::size_t large_result_bytes = std::size_t{4} << 20U;

void count_unreplicated(void* count, const PGresult* notice) {
  if (warns_of_standby(pq::error_field(notice, PG_DIAG_SEVERITY_NONLOCALIZED),
                       pq::error_field(notice, PG_DIAG_SOURCE_FILE))) {
    ++*static_cast<std::int64_t*>(count);
  }
}

class LibpqTransport final : public Transport {
 public:
  LibpqTransport(const TransportContext& context, std::size_t statements)
      : context_(context), native_(context.native), maybe_large_(statements, true) {
    PQsetNoticeReceiver(native_, count_unreplicated, &context.unreplicated);
    PQsetnonblocking(native_, 1);
  }

  bool query(const char* sql) override { return PQsendQuery(native_, sql) == 1; }
  bool queue(const char* sql) override {
    return PQsendQueryParams(native_, sql, 0, nullptr, nullptr, nullptr, nullptr, 0) == 1;
  }
  bool execute(const StatementCall& request, const WorkloadStatement& statement,
               bool is_prepared) override {
    if (is_prepared) {
      return PQsendQueryPrepared(native_, fmt::format_int(request.statement).c_str(),
                                 request.value_count, request.values, nullptr, nullptr, 0) == 1;
    }
    return PQsendQueryParams(native_, statement.sql.c_str(), request.value_count, nullptr,
                             request.values, nullptr, nullptr, 0) == 1;
  }
  bool prepare(std::size_t statement, const std::string& sql) override {
    return PQsendPrepare(native_, fmt::format_int(statement).c_str(), sql.c_str(), 0, nullptr) == 1;
  }

  bool enter_pipeline() override { return PQenterPipelineMode(native_) == 1; }
  bool request_flush() override { return PQsendFlushRequest(native_) == 1; }
  bool sync() override { return PQpipelineSync(native_) == 1; }
  bool leave_pipeline() override { return PQexitPipelineMode(native_) == 1; }

  bool flush() override {
    for (;;) {
      const int unsent = PQflush(native_);
      if (unsent <= 0) return unsent == 0;
      // The server may be unable to read more until its own output is taken.
      if (!await_input(true)) return false;
    }
  }

  void expect(std::size_t statement, const RowReader* reader) override {
    statement_ = statement;
    if (!maybe_large_[statement]) return;
    maybe_large_[statement] = false;
    if (reader == nullptr || !reader->needs_every_row()) PQsetSingleRowMode(native_);
  }

  bool receive(Response& response, RowReader* reader) override {
    while (next_result()) {
      const ExecStatusType status = PQresultStatus(result_.get());
      if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
        if (!finish_copy(status)) return false;
        continue;
      }
      if (status == PGRES_SINGLE_TUPLE && !skip_rows(std::exchange(reader, nullptr))) return false;
      describe(response, reader);
      return true;
    }
    return false;
  }

  bool in_block() const override { return PQtransactionStatus(native_) != PQTRANS_IDLE; }

  bool is_alive() override {
    for (pollfd watch{PQsocket(native_), POLLIN, 0}; poll(&watch, 1, 0) > 0;) {
      if (!pq::consume_input(native_)) return false;
    }
    return true;
  }

  std::string failure() const override { return split(PQerrorMessage(native_), '\n').front(); }
  const void* state() const override { return native_; }

 private:
  bool await_input(bool also_writable) {
    context_.line.begin_wait();
    context_.run.waiter->await_socket(also_writable);
    context_.line.end_wait();
    return pq::consume_input(native_);
  }

  /// It is null after a request's last.
  bool next_result() {
    result_.reset();
    while (PQisBusy(native_) == 1) {
      if (!await_input(false)) return false;
    }
    result_.reset(PQgetResult(native_));
    return PQstatus(native_) == CONNECTION_OK;
  }

  void describe(Response& response, RowReader* reader) {
    PGresult* const result = result_.get();
    if (result == nullptr) {
      while (PGnotify* notification = PQnotifies(native_)) PQfreemem(notification);
      response.kind = Response::Kind::end;
      return;
    }
    switch (const ExecStatusType status = PQresultStatus(result)) {
      case PGRES_COMMAND_OK:
      case PGRES_TUPLES_OK:
      case PGRES_EMPTY_QUERY:
        note_size(PQresultMemorySize(result));
        if (reader != nullptr) reader->read(LibpqRows(result));
        response.kind = Response::Kind::success;
        response.has_rows = status == PGRES_TUPLES_OK;
        response.tag = PQcmdStatus(result);
        break;
      case PGRES_PIPELINE_ABORTED:
        response.kind = Response::Kind::skipped;
        break;
      case PGRES_PIPELINE_SYNC:
        response.kind = Response::Kind::sync;
        break;
      default:
        response.kind = Response::Kind::failure;
        response.sqlstate = pq::error_field(result, PG_DIAG_SQLSTATE);
        response.message = pq::error_field(result, PG_DIAG_MESSAGE_PRIMARY);
        if (response.message.empty()) response.message = PQresultErrorMessage(result);
        response.detail = pq::error_field(result, PG_DIAG_MESSAGE_DETAIL);
        response.context = pq::error_field(result, PG_DIAG_CONTEXT);
        response.source_file = pq::error_field(result, PG_DIAG_SOURCE_FILE);
        response.ends_connection = is_fatal(pq::error_field(result, PG_DIAG_SEVERITY_NONLOCALIZED));
    }
  }

  /// From the first of the rows that come singly to the result that ends them, keeping the last.
  bool skip_rows(RowReader* reader) {
    pq::Result last;
    std::int64_t count = 0;
    std::size_t bytes = 0;
    bool intact = true;
    for (; intact && PQresultStatus(result_.get()) == PGRES_SINGLE_TUPLE; intact = next_result()) {
      // Rows may come without a pause, and the statement must still be found to be cancelled.
      context_.line.begin_wait();
      last = std::move(result_);
      ++count;
      for (int column = 0; column < PQnfields(last.get()); ++column)
        bytes += 3 * sizeof(void*) + PQgetlength(last.get(), 0, column);
    }
    context_.line.end_wait();
    note_size(bytes);
    if (intact && reader != nullptr && PQresultStatus(result_.get()) == PGRES_TUPLES_OK)
      reader->read(LibpqRows(last.get(), count - 1));
    return intact;
  }

  void note_size(std::size_t bytes) {
    if (bytes > large_result_bytes) maybe_large_[statement_] = true;
  }

  bool finish_copy(ExecStatusType direction) {
    if (direction == PGRES_COPY_IN) return PQputCopyEnd(native_, no_copy_data) == 1 && flush();
    for (;;) {
      char* row = nullptr;
      const int length = PQgetCopyData(native_, &row, 1);
      PQfreemem(row);
      if (length < 0) return length == -1;
      if (length == 0 && !await_input(false)) return false;
    }
  }

  TransportContext context_;
  PGconn* native_;
  pq::Result result_;
  /// Taking rows one at a time costs CPU, and taking them together memory. So a statement's are
  /// taken singly the first time, and after any result that was large.
  std::vector<bool> maybe_large_;
  std::size_t statement_ = 0;
};

}  // namespace

std::unique_ptr<Transport> make_libpq_transport(const TransportContext& context,
                                                std::size_t statements) {
  return std::make_unique<LibpqTransport>(context, statements);
}

}  // namespace pgconc::engine
