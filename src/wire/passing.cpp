#include "pgconc/wire/passing.hpp"

#include <fmt/format.h>

#include "bytes.hpp"

namespace pgconc::wire {
namespace {

// The server's own limits.
constexpr std::size_t longest_message = std::size_t{1} << 30U;
constexpr std::size_t longest_startup = 10'000;

constexpr std::string_view types_of_client = "BCDEFHPQSXcdfp";

/// A count, and that many items.
template <typename Read>
auto read_list(BodyReader& reader, const Read& read) {
  std::vector<decltype(read())> items;
  for (auto left = reader.number<std::uint16_t>(); left > 0; --left) {
    auto item = read();
    if (!reader.ok()) break;
    items.push_back(std::move(item));
  }
  return items;
}

template <typename Integer>
std::vector<Integer> read_numbers(BodyReader& reader) {
  return read_list(reader, [&] { return reader.number<Integer>(); });
}

RawValues read_values(BodyReader& reader) {
  return read_list(reader, [&] { return reader.value(); });
}

template <typename Integer>
std::optional<std::string> integer_in(std::string_view value) {
  if (value.size() != sizeof(Integer)) return std::nullopt;
  return std::to_string(number_at<Integer>(value.data()));
}

}  // namespace

Scanner::Found Scanner::next(std::string_view& rest, Message& message) {
  const auto take = [&](std::size_t most) {
    const std::string_view taken = rest.substr(0, most);
    rest.remove_prefix(taken.size());
    return taken;
  };
  if (header_.size() < header_size) {
    header_ += take(header_size - header_.size());
    if (header_.size() < header_size) return Found::nothing;
    // A length below 4 wraps around.
    missing_ = number_at<std::uint32_t>(&header_[1]) - std::size_t{4};
    body_.clear();
  }
  const char type = header_[0];
  if (missing_ > longest_message ||
      (sender_ == Sender::client && types_of_client.find(type) == std::string_view::npos))
    return Found::garbage;
  const std::string_view part = take(missing_);
  missing_ -= part.size();
  const std::string_view wanted = part.substr(0, interest_(type) - body_.size());
  const bool is_in_one_piece = missing_ == 0 && body_.empty();
  if (!is_in_one_piece) body_ += wanted;
  if (missing_ > 0) return Found::nothing;
  message = {type, is_in_one_piece ? wanted : body_};
  header_.clear();
  return Found::message;
}

std::optional<std::size_t> Startup::size_of(std::string_view length) {
  const std::size_t whole = BodyReader(length).number<std::uint32_t>();
  if (whole < 2 * length_size || whole > longest_startup) return std::nullopt;
  return whole - length_size;
}

Startup::Startup(std::string_view body) {
  constexpr std::uint32_t cancel_code = 80'877'102;
  BodyReader reader(body);
  version = reader.number<std::uint32_t>();
  if (version == cancel_code) kind = Kind::cancel;
  if (version == cancel_code + 1 || version == cancel_code + 2) kind = Kind::encryption;
  if (version >> 16U != 3) return;
  for (std::string_view name; !(name = reader.string()).empty();)
    parameters.emplace_back(name, reader.string());
  if (reader.has_ended_well()) kind = Kind::session;
}

std::string Startup::redirected(std::string_view user, std::string_view database) const {
  std::string out;
  begin_message(out, 0);
  append_number(out, version);
  for (const auto& [name, value] : parameters) {
    if (name == "user" || name == "database") continue;
    append_string(out, name);
    append_string(out, value);
  }
  for (const std::string_view text : {std::string_view("user"), user, {"database"}, database, {}})
    append_string(out, text);
  set_length(out, 0, out.size());
  return out.substr(1);
}

std::string fatal_error(std::string_view sqlstate, std::string_view message) {
  std::string out;
  begin_message(out, 'E');
  out += fmt::format("SFATAL{0}VFATAL{0}C{1}{0}M{2}{0}{0}", '\0', sqlstate, message);
  set_length(out, 0, out.size());
  return out;
}

Parse::Parse(std::string_view body) {
  BodyReader reader(body);
  name = reader.string();
  sql = reader.string();
  types = read_numbers<std::uint32_t>(reader);
}

Bind::Bind(std::string_view body) {
  BodyReader reader(body);
  portal = reader.string();
  statement = reader.string();
  formats = {read_numbers<std::uint16_t>(reader)};
  values = read_values(reader);
  result_formats = {read_numbers<std::uint16_t>(reader)};
}

std::vector<ResultColumn> read_columns(std::string_view row_description) {
  constexpr std::size_t bytes_before_type = 6;
  constexpr std::size_t bytes_after_type = 8;
  BodyReader reader(row_description);
  return read_list(reader, [&] {
    ResultColumn column{std::string(reader.string())};
    reader.bytes(bytes_before_type);
    column.type = reader.number<std::uint32_t>();
    reader.bytes(bytes_after_type);
    return column;
  });
}

Oids read_types(std::string_view parameter_description) {
  BodyReader reader(parameter_description);
  return read_numbers<std::uint32_t>(reader);
}

RawValues read_row(std::string_view data_row) {
  BodyReader reader(data_row);
  return read_values(reader);
}

std::string_view first_string(std::string_view body) {
  return BodyReader(body).string();
}

int read_pid(std::string_view key_data) {
  return BodyReader(key_data).number<std::int32_t>();
}

std::optional<std::string> decode(std::string_view value, std::uint32_t type) {
  // As in pg_type.
  enum : std::uint32_t {
    boolean = 16,
    name = 19,
    int8 = 20,
    int2 = 21,
    int4 = 23,
    text = 25,
    json = 114,
    bpchar = 1042,
    varchar = 1043,
    uuid = 2950,
  };
  switch (type) {
    case boolean:
      return value == "\1" ? "t" : "f";
    case int2:
      return integer_in<std::int16_t>(value);
    case int4:
      return integer_in<std::int32_t>(value);
    case int8:
      return integer_in<std::int64_t>(value);
    case name:
    case text:
    case json:
    case bpchar:
    case varchar:
      return std::string(value);
    case uuid: {
      BodyReader reader(value);
      std::string digits;
      for (const std::size_t bytes : {4, 2, 2, 2, 6}) {
        for (const unsigned char byte : reader.bytes(bytes)) digits += fmt::format("{:02x}", byte);
        digits += '-';
      }
      digits.pop_back();
      return reader.has_ended_well() ? std::optional(digits) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace pgconc::wire
