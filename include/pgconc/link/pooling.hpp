#pragma once

#include <cstdint>
#include <string_view>

namespace pgconc::link {

/// For how long a pooler lends a backend to a connection.
enum class Pooling : std::uint8_t { none, session, transaction };

/// These go by the words of `sql`, those in strings and comments included, so they may say yes too
/// often. What a function does is hidden from them.

/// Whether it sets, prepares, locks or creates something for the rest of the session.
bool may_outlast_transaction(std::string_view sql);

/// Whether it ends a transaction and goes on in another.
bool may_span_transactions(std::string_view sql);

}  // namespace pgconc::link
