#pragma once

#include <string>

namespace pgconc {

/// A place in a file. Both numbers count from 1, the column in characters.
struct SourceLocation {
  std::string file;
  int line = 0;  ///< 0 for the whole file
  int column = 0;

  /// "file:line:column"
  std::string text() const {
    return line == 0 ? file : file + ":" + std::to_string(line) + ":" + std::to_string(column);
  }
  /// "file:line", without the file's folder
  std::string brief() const {
    return file.substr(file.rfind('/') + 1) + ":" + std::to_string(line);
  }
  /// "file:line:column: message"
  std::string with(const std::string& message) const { return text() + ": " + message; }
};

}  // namespace pgconc
