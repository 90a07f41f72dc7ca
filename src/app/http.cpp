#include "pgconc/app/http.hpp"

#include <fmt/format.h>
#include <sys/sendfile.h>

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "graphql.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::app {
namespace {

namespace http = boost::beast::http;

constexpr std::uint32_t longest_header = 1U << 20U;

/// The bytes that have come on one socket, and have not been parsed.
struct Inflow {
  explicit Inflow(int from) : socket(from) {}

  bool fetch() {
    const std::string_view more = receive(socket, buffer);
    unread += more;
    return !more.empty();
  }

  int socket;
  std::string unread;
  std::string buffer;
};

/// One request or answer, piece by piece.
template <bool IsRequest>
class HttpReader {
 public:
  explicit HttpReader(Inflow& inflow, bool has_no_body = false) : inflow_(inflow) {
    parser_.header_limit(longest_header);
    parser_.body_limit(UINT64_MAX);
    parser_.skip(has_no_body);
  }

  bool read_header() {
    while (!parser_.is_header_done() && advance()) {
    }
    return parser_.is_header_done();
  }

  /// False if the body is malformed or cut short, or once `take` is.
  bool read_body(const std::function<bool(std::string_view)>& take) {
    std::string piece(parser_.is_done() ? 0 : 16'384, '\0');
    while (!parser_.is_done()) {
      message().body() = {piece.data(), piece.size()};
      if (!advance()) return false;
      const std::size_t size = piece.size() - message().body().size;
      if (short_body_.size() <= longest_graphql_body) short_body_.append(piece, 0, size);
      if (size > 0 && !take({piece.data(), size})) return false;
    }
    return true;
  }

  /// Empty if it was long.
  std::string_view short_body() const {
    return short_body_.size() <= longest_graphql_body ? short_body_ : std::string_view();
  }

  auto& message() { return parser_.get(); }
  bool has_body() const { return !parser_.is_done(); }
  bool has_length() const { return parser_.content_length().has_value(); }
  /// Empty if the stream has only ended.
  std::string problem() const { return parser_.got_some() ? error_.message() : ""; }

  std::string fields() {
    std::string text;
    for (const auto& field : message())
      text += std::string(field.name_string()) + ": " + std::string(field.value()) + "\r\n";
    return text + "\r\n";
  }

 private:
  bool advance() {
    std::string& unread = inflow_.unread;
    error_ = http::error::need_more;
    if (!unread.empty()) unread.erase(0, parser_.put(boost::asio::buffer(unread), error_));
    if (error_ != http::error::need_more) return !error_ || error_ == http::error::need_buffer;
    if (inflow_.fetch()) return true;
    if (parser_.got_some()) parser_.put_eof(error_);
    return !error_;
  }

  Inflow& inflow_;
  http::parser<IsRequest, http::buffer_body> parser_;
  boost::beast::error_code error_;
  std::string short_body_;
};

/// Passes over interim answers. Null if no other comes.
std::unique_ptr<HttpReader<false>> read_answer(Inflow& inflow, bool has_no_body,
                                               HttpAnswer& answer) {
  for (;;) {
    auto reader = std::make_unique<HttpReader<false>>(inflow, has_no_body);
    if (!reader->read_header()) return nullptr;
    const auto& header = reader->message();
    const auto status = static_cast<int>(header.result_int());
    if (status < 200 && status != 101) continue;
    const std::string type = to_lower(std::string(header[http::field::content_type]));
    answer = {status, std::string(header[http::field::location]),
              status == 101 || starts_with(type, "text/event-stream")};
    return reader;
  }
}

void answer_with_error(int client, std::string_view status, const std::string& cause) {
  const std::string text = "pgconc: " + cause + "\n";
  send_all(client, fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n"
                               "Connection: close\r\n\r\n{}",
                               status, text.size(), text));
}

/// One request through the front, and its answer.
class HttpVisit {
 public:
  HttpVisit(Passage& passage, Inflow& client) : passage_(passage), client_(client) {}

  /// False at the end of the connection.
  bool receive_request() {
    HttpReader<true> reader(client_);
    const bool is_whole = reader.read_header() && take_body(reader);
    if (!is_whole && !reader.problem().empty())
      answer_with_error(client_.socket, "400 Bad Request", "bad request: " + reader.problem());
    if (!is_whole) return false;
    auto& header = reader.message();
    takes_chunks_ = header.version() > 10;
    keeps_alive_ = header.keep_alive() && takes_chunks_;
    // After an upgrade to HTTP/2, the front would see no more requests.
    if (to_lower(std::string(header[http::field::upgrade])) != "websocket") {
      header.erase(http::field::upgrade);
      header.erase(http::field::http2_settings);
      header.set(http::field::connection, "close");
    }
    request.method = std::string(header.method_string());
    const std::string operation = graphql_operation(reader.short_body());
    // Its errors must be readable.
    if (!operation.empty()) header.erase(http::field::accept_encoding);
    request.action = operation.empty() ? request.method : operation;
    request.target = std::string(header.target());
    request.head = fmt::format("{} {} HTTP/1.{}\r\n{}", request.method, request.target,
                               header.version() % 10, reader.fields());
    return true;
  }

  HttpAnswer forward(const Address& application) {
    server_.socket = passage_.connect(application);
    // An application may answer before it has read all.
    request.write_to(server_.socket);
    reader_ = read_answer(server_, request.method == "HEAD", answer_);
    if (!reader_) {
      answer_with_error(client_.socket, "502 Bad Gateway", "the application gave no answer");
      return answer_;
    }
    auto& header = reader_->message();
    header.version(11);
    const bool lacks_length = reader_->has_body() && !reader_->has_length();
    is_chunked_ = lacks_length && takes_chunks_;
    if (lacks_length) header.chunked(is_chunked_);
    if (answer_.status != 101) header.keep_alive(keeps_alive_);
    send_all(client_.socket, fmt::format("HTTP/1.1 {} {}\r\n{}", answer_.status,
                                         std::string(header.reason()), reader_->fields()));
    if (!answer_.is_stream) pass_body();
    return answer_;
  }

  /// Passes on the rest of a stream. False if the connection must be closed.
  bool finish() {
    if (answer_.status == 101) pass_both_ways();
    if (answer_.is_stream && answer_.status != 101) pass_body();
    return is_complete_ && keeps_alive_;
  }

  HttpRequest request;

 private:
  bool take_body(HttpReader<true>& reader) {
    auto& header = reader.message();
    if (header.erase(http::field::expect) > 0)
      send_all(client_.socket, "HTTP/1.1 100 Continue\r\n\r\n");
    if (!reader.has_body()) return true;
    std::FILE* const file = std::tmpfile();
    if (file != nullptr) request.body.reset(file, [](std::FILE* own) { std::fclose(own); });
    std::uint64_t size = 0;
    const bool is_whole = reader.read_body([&](std::string_view piece) {
      size += piece.size();
      if (file != nullptr && write_all(fileno(file), piece)) return true;
      answer_with_error(client_.socket, "507 Insufficient Storage", "no room for this request");
      return false;
    });
    header.content_length(size);
    return is_whole;
  }

  void pass_body() {
    // The application's work ends with its answer, even if the client has left.
    bool is_read = true;
    const auto pass = [&](std::string_view piece) {
      is_read = is_read &&
                (is_chunked_
                     ? send_all(client_.socket, fmt::format("{:x}\r\n{}\r\n", piece.size(), piece))
                     : send_all(client_.socket, piece));
      return is_read || !answer_.is_stream;
    };
    const bool is_whole = reader_->read_body(pass);
    if (!is_whole) answer_.status = 0;
    if (answer_.status == 200) answer_.status = graphql_status(reader_->short_body());
    is_complete_ = is_whole && pass("") && is_read;
  }

  void pass_both_ways() {
    const auto pass = [this](Inflow* from, int to) {
      while (send_all(to, std::exchange(from->unread, {})) && from->fetch()) {
      }
      passage_.cut();
    };
    const std::future<void> back = std::async(std::launch::async, pass, &server_, client_.socket);
    pass(&client_, server_.socket);
  }

  Passage& passage_;
  Inflow& client_;
  Inflow server_{-1};
  std::unique_ptr<HttpReader<false>> reader_;
  HttpAnswer answer_;
  bool takes_chunks_ = false;
  bool keeps_alive_ = false;
  bool is_chunked_ = false;
  bool is_complete_ = false;
};

}  // namespace

bool copy_file(int from, int to) {
  off_t offset = 0;
  for (;;) {
    const ssize_t count = sendfile(to, from, &offset, std::size_t{1} << 30U);
    if (count == 0 || (count < 0 && errno != EINTR)) return count == 0;
  }
}

bool HttpRequest::write_to(int descriptor) const {
  return write_all(descriptor, head) && (!body || copy_file(fileno(body.get()), descriptor));
}

Front::Front(const Address& application, Handler handler)
    : application_(application),
      handler_(std::move(handler)),
      acceptor_([this](Passage& passage) { serve(passage); }) {}

std::string Front::url() const {
  return "http://127.0.0.1:" + acceptor_.address().port();
}

void Front::serve(Passage& passage) const {
  for (Inflow client(passage.client());;) {
    HttpVisit visit(passage, client);
    if (!visit.receive_request()) return;
    handler_(visit.request, [&] { return visit.forward(application_); });
    if (!visit.finish()) return;
  }
}

HttpCall::HttpCall(const Address& application, std::function<bool(int)> write,
                   std::function<void()> done)
    : thread_(std::async(std::launch::async, [this, application, write = std::move(write),
                                              done = std::move(done)] {
        Inflow server(passage_.connect(application));
        HttpAnswer found;
        write(server.socket);
        // The application closes the connection, which also ends an answer to HEAD.
        if (const auto reader = read_answer(server, false, found); reader && !found.is_stream) {
          reader->read_body([](std::string_view) { return true; });
          if (found.status == 200) found.status = graphql_status(reader->short_body());
        }
        {
          const MutexLock lock(mutex_);
          answer_ = found;
        }
        done();
      })) {}

std::optional<HttpAnswer> HttpCall::answer() {
  const MutexLock lock(mutex_);
  return answer_;
}

}  // namespace pgconc::app
