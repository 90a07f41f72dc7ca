#include "pgconc/app/conversation.hpp"

#include <fmt/format.h>

#include "pgconc/base/ranges.hpp"
#include "pgconc/results/server_text.hpp"

namespace pgconc::app {
namespace {

constexpr std::size_t longest_statement = std::size_t{1} << 20U;
constexpr std::size_t longest_row = 65'536;
constexpr std::size_t most_rows = 20;
constexpr std::size_t longest_value = 200;
/// Among the awaited messages, though it gets no answer.
constexpr char end_of_copy = 'c';

std::string kept_sql(std::string_view sql, std::string_view body) {
  return std::string(body.size() < longest_statement ? sql : "'");
}

/// `type_of` gives the type of a position.
template <typename TypeOf>
TextRow as_text(const wire::RawValues& values, const wire::Formats& formats,
                const TypeOf& type_of) {
  TextRow row;
  for (const std::optional<std::string_view>& value : values) {
    const std::size_t i = row.size();
    std::optional<std::string>& text = row.emplace_back();
    if (!value) continue;
    const std::string_view start = value->substr(0, longest_value);
    text = formats.is_binary(i) ? wire::decode(start, type_of(i)) : std::string(start);
    if (text) {
      text->resize(valid_utf8_prefix(*text));
      continue;
    }
    text = "\\x";
    for (const unsigned char byte : start) *text += fmt::format("{:02x}", byte);
  }
  return row;
}

}  // namespace

std::size_t Conversation::interest_in_client(char type) {
  return type == 'd' || type == 'F' ? 0 : longest_statement;
}

std::size_t Conversation::interest_in_server(char type) {
  return type == 'd' ? 0 : longest_row;
}

std::shared_ptr<Conversation::Parsed> Conversation::statement_named(std::string_view name) const {
  const auto found = statements_.find(name);
  return found == statements_.end() ? std::make_shared<Parsed>() : found->second;
}

Conversation::Bound Conversation::portal_named(std::string_view name) const {
  const auto found = portals_.find(name);
  return found == portals_.end() ? Bound() : found->second;
}

std::shared_ptr<ProxiedStatement> Conversation::from_client(const wire::Message& message) {
  const char type = message.type;
  const std::string_view body = message.body;
  if (type == 'c' || type == 'f') {
    // Some send all their data before the server asks for it.
    if (!std::exchange(is_copying_, false) && !is_skipping_ && !awaited_.empty())
      awaited_.push_back({end_of_copy});
    return nullptr;
  }
  if (type == 'S' ? is_copying_ : is_skipping_) return nullptr;
  is_skipping_ = false;
  // Of a Describe or a Close.
  const bool names_statement = starts_with(body, "S");
  const std::string_view name = wire::first_string(body.substr(body.empty() ? 0 : 1));
  Awaited awaited{type};
  switch (type) {
    case 'P': {
      const wire::Parse parse(body);
      statements_[std::string(parse.name)] =
          std::make_shared<Parsed>(Parsed{kept_sql(parse.sql, body), parse.types});
      return nullptr;
    }
    case 'B': {
      const wire::Bind bind(body);
      const std::shared_ptr<Parsed> statement = statement_named(bind.statement);
      const auto type_of = [&types = statement->types](std::size_t i) {
        return i < types.size() ? types[i] : 0;
      };
      portals_[std::string(bind.portal)] = {statement, as_text(bind.values, bind.formats, type_of),
                                            bind.result_formats};
      return nullptr;
    }
    case 'C':
      names_statement ? statements_.erase(std::string(name)) : portals_.erase(std::string(name));
      return nullptr;
    case 'D':
      awaited.portal = names_statement ? Bound{statement_named(name)} : portal_named(name);
      break;
    case 'E':
      awaited.portal = portal_named(wire::first_string(body));
      break;
    case 'Q':
      awaited.portal.statement->sql = kept_sql(wire::first_string(body), body);
      break;
    case 'F':
    case 'S':
      break;
    default:
      return nullptr;
  }
  if (type == 'E' || type == 'Q') {
    awaited.execution = std::make_shared<ProxiedStatement>(
        ProxiedStatement{0, pid_, awaited.portal.statement->sql, awaited.portal.values});
  }
  return awaited_.emplace_back(std::move(awaited)).execution;
}

void Conversation::from_server(const wire::Message& message) {
  if (message.type == 'K') pid_ = wire::read_pid(message.body);
  while (!awaited_.empty() && awaited_.front().type == end_of_copy) awaited_.pop_front();
  if (message.type == 'E') return add_error(message.body);
  if (awaited_.empty()) return;
  Awaited& first = awaited_.front();
  switch (message.type) {
    case 't':
      first.portal.statement->types = wire::read_types(message.body);
      break;
    case 'T':
      first.portal.statement->columns = wire::read_columns(message.body);
      [[fallthrough]];
    case 'n':
      if (first.type == 'D') awaited_.pop_front();
      break;
    case 'D':
      add_row(message.body);
      break;
    case 'G': {
      // A Sync that was sent ahead of the data gets no answer.
      const auto end = std::find_if(awaited_.begin(), awaited_.end(),
                                    [](const Awaited& each) { return each.type == end_of_copy; });
      is_copying_ = end == awaited_.end();
      awaited_.erase(awaited_.begin() + 1, end);
      break;
    }
    case 'C':
    case 'I':
    case 's':
      if (!first.execution) break;
      first.execution->reply.tags.emplace_back(wire::first_string(message.body));
      first.execution->reply.columns = first.portal.statement->columns;
      if (first.type == 'Q') break;
      uncommitted_ = first.execution;
      awaited_.pop_front();
      break;
    case 'Z':
      awaited_.pop_front();
      uncommitted_.reset();
      in_transaction_ = message.body != "I";
      if (!in_transaction_ && awaited_.empty() && portals_.size() > most_rows) portals_.clear();
      break;
    default:
      break;
  }
}

void Conversation::add_row(std::string_view body) {
  const Awaited& first = awaited_.front();
  if (!first.execution) return;
  ProxiedReply& reply = first.execution->reply;
  if (++reply.row_count > static_cast<std::int64_t>(most_rows)) return;
  const auto type_of = [&columns = first.portal.statement->columns](std::size_t i) {
    return i < columns.size() ? columns[i].type : 0;
  };
  reply.rows.push_back(as_text(wire::read_row(body), first.portal.result_formats, type_of));
}

/// In the extended protocol, the server then passes over all that comes before a Sync.
void Conversation::add_error(std::string_view body) {
  std::shared_ptr<ProxiedStatement> failed;
  const bool skips = !awaited_.empty() && contains(std::string_view("DE"), awaited_.front().type);
  while (!awaited_.empty()) {
    if (!failed) failed = awaited_.front().execution;
    if (!skips || awaited_.front().type == 'S') break;
    awaited_.pop_front();
  }
  is_skipping_ = awaited_.empty();
  is_copying_ = false;
  if (!failed) failed = uncommitted_;
  if (!failed) return;
  wire::ErrorFields fields;
  wire::read_error(body, fields);
  failed->reply.sqlstate = fields.sqlstate;
  failed->reply.error = fields.message;
  failed->reply.is_raised = results::is_raised_in(fields.source_file);
}

bool Conversation::is_busy() const {
  return any_of(awaited_, [](const Awaited& each) {
    return each.execution ? !each.execution->is_held : each.type == 'S' || each.type == 'F';
  });
}

}  // namespace pgconc::app
