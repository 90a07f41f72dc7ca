#include "pgconc/base/error.hpp"

#include <cerrno>
#include <system_error>

namespace pgconc {

std::string system_message(int code) {
  return std::generic_category().message(code);
}

void throw_system_error(const std::string& action) {
  const int code = errno;
  throw RunError(action + ": " + system_message(code));
}

}  // namespace pgconc
