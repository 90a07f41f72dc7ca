#include "log_file.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "entry.hpp"

namespace pgconc::history {
namespace {

constexpr unsigned block_size = 1U << 18U;

}  // namespace

LogFile::LogFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path.c_str(), "re"), gzclose),
      // Not zeroed, since a log may come as thousands of small files.
      buffer_(new char[longest_line + block_size]),
      unread_(buffer_.get(), 0) {
  if (!file_) throw UsageError(fmt::format("cannot read {}: {}", name_, system_message(errno)));
  gzbuffer(file_.get(), block_size / 2);
  fill();
  read_start();
}

void LogFile::read_start() {
  if (starts_with(unread_, "\xFF\xFE") || starts_with(unread_, "\xFE\xFF"))
    throw UsageError(name_ + " is encoded as UTF-16; save it as UTF-8");
  for (const char* magic : {"\x28\xB5\x2F\xFD", "\xFD\x37zXZ", "BZh9", "PK\x03\x04"}) {
    if (!starts_with(unread_, magic)) continue;
    throw UsageError(name_ +
                     " is compressed, but not with gzip. Unpack it into a pipe, and give - as the "
                     "log's name");
  }
  take(unread_, "\xEF\xBB\xBF");
  // In any other file, a carriage return before a line feed is part of a value.
  const std::string_view first = unread_.substr(0, unread_.find('\n'));
  if (first.size() == unread_.size() && std::count(first.begin(), first.end(), '\r') > 1)
    throw UsageError(name_ +
                     " ends its lines with carriage returns alone; save it with line feeds");
  has_carriage_returns_ = ends_with(first, "\r");
}

bool LogFile::fill() {
  std::memmove(buffer_.get(), unread_.data(), unread_.size());
  const int count = gzread(file_.get(), buffer_.get() + unread_.size(), block_size);
  const int cause = errno;
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (count < 0) {
    throw UsageError(fmt::format("cannot read {}: {}", name_,
                                 code == Z_ERRNO ? system_message(cause) : "it is damaged"));
  }
  is_truncated_ = is_truncated_ || code == Z_BUF_ERROR;
  unread_ = {buffer_.get(), unread_.size() + count};
  bytes_ += count;
  return count > 0;
}

std::optional<std::string_view> LogFile::next_line() {
  for (std::size_t searched = 0;;) {
    if (const std::size_t end = unread_.find('\n', searched); end != std::string_view::npos) {
      std::string_view line = unread_.substr(0, end);
      unread_.remove_prefix(end + 1);
      searched = 0;
      if (std::exchange(in_long_line_, false)) continue;
      if (has_carriage_returns_ && ends_with(line, "\r")) line.remove_suffix(1);
      return line;
    }
    if (in_long_line_) unread_.remove_prefix(unread_.size());
    searched = unread_.size();
    if (unread_.size() >= longest_line) {
      in_long_line_ = true;
    } else if (fill()) {
      continue;
    } else if (unread_.empty()) {
      return std::nullopt;
    } else {
      ended_in_line_ = true;
    }
    return std::exchange(unread_, unread_.substr(unread_.size()));
  }
}

}  // namespace pgconc::history
