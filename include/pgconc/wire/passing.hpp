#pragma once

#include <optional>

#include "pgconc/wire/backend.hpp"

/// Following a conversation that passes through a proxy. Nothing here trusts either side.
namespace pgconc::wire {

/// Finds the messages in a stream, and holds no more of each than its reader wants.
class Scanner {
 public:
  enum class Found : std::uint8_t { message, nothing, garbage };
  enum class Sender : std::uint8_t { client, server };
  /// How many bytes are wanted of a body of that type.
  using Interest = std::size_t (*)(char type);

  Scanner(Sender sender, Interest interest) : sender_(sender), interest_(interest) {}

  /// Takes bytes from the front of `rest`, up to the end of a message. Its body may be cut short,
  /// and lasts until the next call, or as long as `rest` does.
  Found next(std::string_view& rest, Message& message);

 private:
  Sender sender_;
  Interest interest_;
  std::string header_;
  std::string body_;
  std::size_t missing_ = 0;  ///< of the body
};

/// The first packet of a connection, which has no type.
struct Startup {
  enum class Kind : std::uint8_t { session, encryption, cancel, malformed };
  static constexpr std::size_t length_size = 4;

  /// Of the rest, from its first bytes. Nothing if no client would send that.
  static std::optional<std::size_t> size_of(std::string_view length);
  explicit Startup(std::string_view body);
  /// The packet again, with these for its user and its database.
  std::string redirected(std::string_view user, std::string_view database) const;

  Kind kind = Kind::malformed;
  std::uint32_t version = 0;
  std::vector<std::pair<std::string_view, std::string_view>> parameters;
};

inline constexpr std::string_view password_request{"R\0\0\0\10\0\0\0\3", 9};
/// An ErrorResponse after which the connection is closed.
std::string fatal_error(std::string_view sqlstate, std::string_view message);

// The readers take bodies that are cut short or malformed, and give what came before that.

using Oids = std::vector<std::uint32_t>;
using RawValues = std::vector<std::optional<std::string_view>>;

/// Which values of a list are binary.
struct Formats {
  bool is_binary(std::size_t i) const {
    return codes.size() == 1 ? codes[0] != 0 : i < codes.size() && codes[i] != 0;
  }
  std::vector<std::uint16_t> codes;
};

struct Parse {
  explicit Parse(std::string_view body);
  std::string_view name;
  std::string_view sql;
  Oids types;
};

struct Bind {
  explicit Bind(std::string_view body);
  std::string_view portal;
  std::string_view statement;
  Formats formats;
  RawValues values;
  Formats result_formats;
};

struct ResultColumn {
  std::string name;
  std::uint32_t type = 0;
};

std::vector<ResultColumn> read_columns(std::string_view row_description);
Oids read_types(std::string_view parameter_description);
RawValues read_row(std::string_view data_row);
/// The name in an Execute, the SQL of a Query, the tag of a CommandComplete, or a password.
std::string_view first_string(std::string_view body);
int read_pid(std::string_view key_data);

/// A value in binary format, as text. Nothing for a type that is not simple.
std::optional<std::string> decode(std::string_view value, std::uint32_t type);

}  // namespace pgconc::wire
