#pragma once

#include <stdexcept>
#include <string>

namespace pgconc {

/// The user's options or files are wrong. The message names the cause.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request was valid but could not be carried out.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Unwinds the work in progress once a `Stop` has been requested.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// The system's words for an `errno` value.
std::string system_message(int code);

/// Throws a `RunError` that says "`action`: the system's words for errno".
[[noreturn]] void throw_system_error(const std::string& action);

}  // namespace pgconc
