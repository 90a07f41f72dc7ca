#include "direct_transport.hpp"

#include <sys/socket.h>

#include "pgconc/base/error.hpp"

namespace pgconc::engine {

using Found = wire::MessageReader::Found;

bool DirectTransport::query(const char* sql) {
  wire::query(output_, sql);
  lone_ = Sent::query;
  return true;
}

bool DirectTransport::queue(const char* sql) {
  static const wire::Encoding parsed_already = [] {
    wire::Encoding encoding("", "");
    encoding.head.erase(0, std::exchange(encoding.bind_start, 0));
    return encoding;
  }();
  wire::parse(output_, "", sql);
  wire::execute(output_, parsed_already, nullptr, 0);
  return note(Sent::execution);
}

bool DirectTransport::execute(const StatementCall& request, const WorkloadStatement& /*statement*/,
                              bool /*is_prepared*/) {
  wire::execute(output_, encodings_.all[request.statement], request.values, request.value_count);
  return note(Sent::execution);
}

bool DirectTransport::prepare(std::size_t statement, const std::string& sql) {
  wire::parse(output_, std::to_string(statement), sql.c_str());
  return note(Sent::preparation);
}

bool DirectTransport::note(Sent sent) {
  if (in_pipeline_) {
    pipeline_.push_back(sent);
  } else {
    lone_ = sent;
    output_ += wire::sync;
  }
  return true;
}

bool DirectTransport::enter_pipeline() {
  in_pipeline_ = true;
  pipeline_.clear();
  answered_ = 0;
  return true;
}

bool DirectTransport::request_flush() {
  output_ += wire::flush;
  return true;
}

bool DirectTransport::sync() {
  output_ += wire::sync;
  return note(Sent::sync);
}

bool DirectTransport::leave_pipeline() {
  in_pipeline_ = false;
  return true;
}

/// A short request waits for `receive`, so that the waiter can send and receive in one step.
bool DirectTransport::flush() {
  while (tls_ && !output_.empty()) {
    if (!tls_->encrypt(output_)) return hang_up(closed);
    if (!output_.empty() && !exchange()) return false;
  }
  std::string& bytes = *outgoing_;
  holds_request_ = bytes.size() <= Waiter::longest_request;
  if (holds_request_) return true;
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t sent =
        send(socket_, &bytes[done], bytes.size() - done, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      done += sent;
      continue;
    }
    // The server's last words are still to be read.
    if (errno != EAGAIN) break;
    context_.line.begin_wait();
    context_.run.waiter->await_socket(true);
    context_.line.end_wait();
    // The server may be unable to read more until its own output is taken.
    if (!read_without_waiting()) break;
  }
  bytes.clear();
  return true;
}

bool DirectTransport::receive(Response& response, RowReader* reader) {
  if (in_pipeline_ && pipeline_[answered_] != Sent::sync && (has_responded_ || skips_to_sync_)) {
    respond(has_responded_ ? Response::Kind::end : Response::Kind::skipped, response);
    return true;
  }
  Progress progress = Progress::goes_on;
  for (wire::Message message; progress == Progress::goes_on;) {
    if (!next_message(message, reader != nullptr)) return false;
    progress = take(message, response, reader);
  }
  return progress == Progress::has_response;
}

DirectTransport::Progress DirectTransport::take(const wire::Message& message, Response& response,
                                                RowReader* reader) {
  const Sent sent = in_pipeline_ ? pipeline_[answered_] : lone_;
  const std::string_view body = message.body;
  switch (message.type) {
    case '1':  // ParseComplete
      return sent == Sent::preparation ? succeed("", response, reader) : go_on_if(true);
    case 'T':  // RowDescription
      return go_on_if(!std::exchange(has_rows_, true) &&
                      (reader == nullptr || received_.rows.describe(body)));
    case 'D':  // DataRow
      return go_on_if(has_rows_ &&
                      (reader == nullptr || received_.rows.add(body, reader->needs_every_row())));
    case 'C':  // CommandComplete
      if (sent == Sent::sync || body.empty() || body.back() != '\0') return go_on_if(false);
      return succeed(body.substr(0, body.size() - 1), response, reader);
    case 'I':  // EmptyQueryResponse
      return sent == Sent::sync ? go_on_if(false) : succeed("", response, reader);
    case 'E':  // ErrorResponse
      if (!wire::read_error(body, response)) return go_on_if(false);
      skips_to_sync_ = in_pipeline_;
      response.ends_connection = is_fatal(response.severity);
      return respond(Response::Kind::failure, response);
    case 'Z':  // ReadyForQuery
      return become_ready(body, response);
    case 'N':  // NoticeResponse
      if (!wire::read_error(body, response)) return go_on_if(false);
      context_.unreplicated += warns_of_standby(response.severity, response.source_file) ? 1 : 0;
      return Progress::goes_on;
    case 'G':  // CopyInResponse. The server has ignored the Sync that came with the statement.
      wire::copy_fail(output_, no_copy_data);
      if (sent != Sent::query) output_ += wire::sync;
      return flush() ? Progress::goes_on : Progress::broken;
    case '2':  // BindComplete
    case 'n':  // NoData
    case 'H':  // CopyOutResponse
    case 'd':  // CopyData
    case 'c':  // CopyDone
    case 'A':  // NotificationResponse
    case 'S':  // ParameterStatus
      return Progress::goes_on;
    default:
      return go_on_if(false);
  }
}

DirectTransport::Progress DirectTransport::succeed(std::string_view tag, Response& response,
                                                   RowReader* reader) {
  if (reader != nullptr) {
    if (!has_rows_) received_.rows.clear();
    reader->read(received_);
  }
  response.has_rows = has_rows_;
  response.tag = tag;
  return respond(Response::Kind::success, response);
}

DirectTransport::Progress DirectTransport::become_ready(std::string_view status,
                                                        Response& response) {
  const bool is_due = in_pipeline_ ? pipeline_[answered_] == Sent::sync : has_responded_;
  if (!is_due || has_rows_ || (status != "I" && status != "T" && status != "E"))
    return go_on_if(false);
  in_block_ = status != "I";
  skips_to_sync_ = false;
  return respond(in_pipeline_ ? Response::Kind::sync : Response::Kind::end, response);
}

DirectTransport::Progress DirectTransport::respond(Response::Kind kind, Response& response) {
  response.kind = kind;
  has_rows_ = false;
  has_responded_ = kind != Response::Kind::end && kind != Response::Kind::sync;
  if (in_pipeline_ && !has_responded_) ++answered_;
  return Progress::has_response;
}

DirectTransport::Progress DirectTransport::go_on_if(bool is_well_formed) {
  if (is_well_formed) return Progress::goes_on;
  hang_up(malformed);
  return Progress::broken;
}

/// The server may keep the socket open, and the waiter may not have sent all of its request yet.
bool DirectTransport::hang_up(int failure) {
  failure_ = failure;
  shutdown(socket_, SHUT_RDWR);
  return false;
}

bool DirectTransport::next_message(wire::Message& message, bool wants_rows) {
  // What is still to be sent goes first: bytes that came unasked are no reason to hold it back.
  Found found = holds_request_ ? Found::nothing : input_.next(message, wants_rows);
  for (; found == Found::nothing; found = input_.next(message, wants_rows)) {
    // Messages that came before the end are still read; they may say why it came.
    if (exchange()) continue;
    found = input_.next(message, wants_rows);
    if (found == Found::nothing) return false;
    break;
  }
  return go_on_if(found == Found::message) == Progress::goes_on;
}

bool DirectTransport::exchange() {
  const auto [buffer, size] = room();
  context_.line.begin_wait();
  const std::ptrdiff_t received = context_.run.waiter->exchange(*outgoing_, buffer, size);
  context_.line.end_wait();
  outgoing_->clear();
  holds_request_ = false;
  return accept(received);
}

bool DirectTransport::read_without_waiting() {
  for (;;) {
    const auto [buffer, size] = room();
    const std::ptrdiff_t received = context_.run.waiter->receive_now(buffer, size);
    if (received == -EAGAIN) return true;
    if (!accept(received)) return false;
  }
}

std::pair<char*, std::size_t> DirectTransport::room() {
  return tls_ ? tls_->room(input_.room().second) : input_.room();
}

bool DirectTransport::accept(std::ptrdiff_t received) {
  if (received <= 0) {
    failure_ = received == -ECONNRESET ? closed : static_cast<int>(-received);
    return false;
  }
  if (!tls_) {
    input_.add(received);
    return true;
  }
  // All of it at once, since no wait for the socket would tell of what is left here.
  for (tls_->add(received); tls_->has_input();) {
    const auto [buffer, size] = input_.room();
    const std::ptrdiff_t count = tls_->decrypt(buffer, size);
    if (count < 0) return hang_up(closed);
    input_.add(count);
  }
  return true;
}

bool DirectTransport::hand_back() {
  if (!input_.is_between_messages() || !outgoing_->empty()) return false;
  if (tls_) tls_->hand_back();
  return true;
}

void DirectTransport::prefetch() const {
  pgconc::prefetch(output_.data(), 2);
  input_.prefetch();
  if (tls_) tls_->prefetch();
}

std::string DirectTransport::failure() const {
  if (tls_ && !tls_->error().empty()) return tls_->error();
  if (failure_ == closed) return "server closed the connection unexpectedly";
  if (failure_ == malformed) return "the server sent a message that the protocol does not allow";
  return "could not receive data from server: " + system_message(failure_);
}

}  // namespace pgconc::engine
