#pragma once

#include <cstdint>

namespace pgconc::pq {

/// For how long a pooler lends a backend to a connection.
enum class Pooling : std::uint8_t { none, session, transaction };

}  // namespace pgconc::pq
