#pragma once

#include <sys/types.h>

#include <string>

#include "pgconc/base/stop.hpp"

namespace pgconc::cli {

/// When a rank dies its launcher ends the others, and pgconc may get no time to report. While this
/// exists, such an end is explained, with what became of the results and the tables.
///
/// Open MPI signals first, so a stop prints it. MPICH kills outright, and for that a shell waits on
/// a pipe in a session of its own.
class LastWords {
 public:
  LastWords(const Stop& stop, const std::string& host);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

 private:
  std::string advice_;
  Stop::Callback on_stop_;
  int pipe_ = -1;
  pid_t shell_ = -1;
};

}  // namespace pgconc::cli
