#pragma once

#include "history/log/log_reader.hpp"

namespace pgconc::history {

/// As `read_logs`, from the texts of the files.
inline LogSigns read_texts(const Strings& files, const LogOptions& options, const EventSink& sink) {
  LogReader reader(options, sink);
  for (const std::string& file : files) {
    const Strings lines = split(file, '\n');
    for (const std::string& line : lines)
      &line == &lines.back() ? reader.end_file(line) : reader.read(line);
  }
  return reader.finish();
}

}  // namespace pgconc::history
