#include "pgconc/base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc {
namespace {

namespace fs = std::filesystem;

/// Stops soon after `size_limit` bytes, so that an endless file is refused quickly.
std::optional<std::string> read_bytes(const std::string& path, std::size_t size_limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string bytes;
  char block[16384];
  while (bytes.size() <= size_limit) {
    const ssize_t count = read(file.get(), block, sizeof block);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) bytes.append(block, count);
  }
  return bytes;
}

std::string with_line_feeds(std::string_view content) {
  std::string text = replace_all(content, "\r\n", "\n");
  std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

/// Where a chain of links ends, whether or not a file is there yet.
fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int hops = 0; hops < 64; ++hops) {
    const fs::path target = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// A new file beside its destination, removed unless it is renamed into place.
class PendingFile {
 public:
  explicit PendingFile(const std::string& path, mode_t most = 0777)
      : shown_(path), destination_(follow_links(path)) {
    if (path.empty()) throw RunError("cannot write a file whose name is empty");
    struct stat old {};
    const bool replaces = stat(path.c_str(), &old) == 0;
    if (!replaces && errno != ENOENT) fail();
    if (replaces && !S_ISREG(old.st_mode)) {
      throw RunError(fmt::format("cannot write {}: it is not a regular file", path));
    }
    if (replaces && access(destination_.c_str(), W_OK) != 0) fail();
    for (int attempt = 0; !file_; ++attempt) {
      path_ = destination_.parent_path() / fmt::format(".pgconc-{}-{}.tmp", getpid(), attempt);
      file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666 & most));
      if (!file_ && errno != EEXIST) fail();
    }
    if (replaces) fchmod(file_.get(), old.st_mode & most);
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() {
    if (!published_) unlink(path_.c_str());
  }

  void publish(std::string_view content) {
    if (!write_all(file_.get(), content) || fsync(file_.get()) != 0 ||
        rename(path_.c_str(), destination_.c_str()) != 0) {
      fail();
    }
    published_ = true;
  }

 private:
  [[noreturn]] void fail() const { throw_system_error("cannot write " + shown_); }

  std::string shown_;
  fs::path destination_;  ///< writing through a link must not replace the link
  fs::path path_;
  Descriptor file_;
  bool published_ = false;
};

}  // namespace

Descriptor::~Descriptor() {
  const int saved = errno;
  if (descriptor_ >= 0) close(descriptor_);
  errno = saved;
}

std::string read_utf8_file(const std::string& path, std::size_t size_limit) {
  // A pipe or a device shows its size only as it is read.
  std::error_code has_no_size;
  const bool is_too_large = fs::file_size(path, has_no_size) > size_limit && !has_no_size;
  const std::optional<std::string> bytes = is_too_large ? "" : read_bytes(path, size_limit);
  if (!bytes) throw UsageError(fmt::format("cannot read {}: {}", path, system_message(errno)));
  if (is_too_large || bytes->size() > size_limit) {
    throw UsageError(fmt::format("{} is larger than the limit of {} MB", path, size_limit >> 20U));
  }
  std::string_view content = *bytes;
  if (starts_with(content, "\xFF\xFE") || starts_with(content, "\xFE\xFF")) {
    throw UsageError(path + " is encoded as UTF-16; save it as UTF-8");
  }
  if (contains(content, '\0')) {
    throw UsageError(path + " holds NUL bytes, so it is binary or UTF-16; pgconc reads UTF-8 text");
  }
  if (starts_with(content, "\xEF\xBB\xBF")) content.remove_prefix(3);
  if (const std::size_t valid = valid_utf8_prefix(content); valid < content.size()) {
    const std::string good = with_line_feeds(content.substr(0, valid));
    throw UsageError(fmt::format("{}:{}: this line is not valid UTF-8; save the file as UTF-8",
                                 path, std::count(good.begin(), good.end(), '\n') + 1));
  }
  return std::string(content);
}

std::string read_text_file(const std::string& path, std::size_t size_limit) {
  return with_line_feeds(read_utf8_file(path, size_limit));
}

std::string read_system_file(const std::string& path) {
  return std::string(trim(read_bytes(path, 1U << 20U).value_or("")));
}

void check_writable(const std::string& path) {
  try {
    const PendingFile timed(path);
  } catch (const RunError& error) {
    throw UsageError(error.what());
  }
}

void write_atomically(const std::string& path, std::string_view content) {
  PendingFile(path).publish(content);
}

void write_private(const std::string& path, std::string_view content) {
  PendingFile(path, 0600).publish(content);
}

void create_private_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) fs::permissions(path, fs::perms::owner_all, error);
  if (error) throw RunError(fmt::format("cannot create {}: {}", path, error.message()));
}

bool can_ask_user() {
  return isatty(STDIN_FILENO) == 1 && isatty(STDERR_FILENO) == 1;
}

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = write(descriptor, content.data(), content.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) content.remove_prefix(count);
  }
  return true;
}

}  // namespace pgconc
