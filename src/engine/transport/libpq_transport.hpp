#pragma once

#include "transport.hpp"

namespace pgconc::engine {

/// libpq, non-blocking. It serves any connection, however it is encrypted.
std::unique_ptr<Transport> make_libpq_transport(const TransportContext& context,
                                                std::size_t statements);

}  // namespace pgconc::engine
