#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace pgconc {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int descriptor) : descriptor_(descriptor) {}
  Descriptor(Descriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Descriptor();

  int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

/// Reads a user's UTF-8 file of at most `size_limit` bytes. Drops a byte-order mark, and turns
/// every line ending into "\n". Throws `UsageError`, naming any other encoding.
std::string read_text_file(const std::string& path, std::size_t size_limit);

/// The same, with the line endings as they are.
std::string read_utf8_file(const std::string& path, std::size_t size_limit);

/// The trimmed content of a small system file such as those in /proc; empty if unreadable.
std::string read_system_file(const std::string& path);

/// Throws `UsageError` unless `write_atomically` could write `path`. Leaves nothing behind.
void check_writable(const std::string& path);

/// Replaces `path` so that a reader, or a crash, finds all of the old content or all of the new.
/// Throws `RunError`.
void write_atomically(const std::string& path, std::string_view content);

/// The same for a file with the user's data: its mode is 0600, whatever it was before.
void write_private(const std::string& path, std::string_view content);

/// Creates the folder and its parents, and gives it the mode 0700 even if it was there. Throws
/// `RunError`.
void create_private_folder(const std::string& path);

/// Whether a user could see a question and answer it: standard input and error are terminals.
bool can_ask_user();

/// Writes all of `content`; false, with errno set, if it could not.
bool write_all(int descriptor, std::string_view content);

}  // namespace pgconc
