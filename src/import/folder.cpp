#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>

#include "pgconc/base/files.hpp"
#include "pgconc/import/import.hpp"
#include "pgconc/script/samples.hpp"

namespace pgconc::import {
namespace {

namespace fs = std::filesystem;

/// Lists the files that an import wrote, each after its checksum. pgconc replaces no others.
constexpr const char* manifest_name = ".pgconc-import";

std::string manifest_line(const std::string& name, std::string_view text) {
  const auto* const bytes = reinterpret_cast<const Bytef*>(text.data());
  return fmt::format("{:08x} {}", crc32_z(0, bytes, text.size()), name);
}

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

bool is_unchanged(const fs::path& path, const std::string& line) {
  try {
    return line == manifest_line(path.filename(), read_utf8_file(path, script::largest_samples));
  } catch (const UsageError&) {
    return false;
  }
}

/// The names of an earlier import's files that are still there.
Strings earlier_files(const fs::path& folder) {
  std::error_code error;
  if (!is_there(folder)) return {};
  if (!fs::is_directory(folder, error))
    throw UsageError(fmt::format("{} is not a folder", folder.string()));
  if (!is_there(folder / manifest_name)) {
    if (fs::is_empty(folder, error)) return {};
    throw UsageError(
        fmt::format("{} holds other files. Name a new folder, or an empty one", folder.string()));
  }
  Strings names;
  for (const std::string& line : split(read_text_file(folder / manifest_name, 1U << 20U), '\n')) {
    const std::string name = line.substr(line.find(' ') + 1);
    if (name.empty() || contains(name, '/') || !is_there(folder / name)) continue;
    if (!is_unchanged(folder / name, line)) {
      throw UsageError(fmt::format(
          "{} was edited after the last import, and this one would replace it. Remove it, or name "
          "another folder",
          (folder / name).string()));
    }
    names.push_back(name);
  }
  return names;
}

void create_private_file(const fs::path& path, std::string_view text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw_system_error("cannot write " + path.string());
  if (write_all(file.get(), text)) return;
  const int cause = errno;
  // The next import would take half a file for an edited one.
  unlink(path.c_str());
  throw RunError(fmt::format("cannot write {}: {}", path.string(), system_message(cause)));
}

}  // namespace

void check_folder(const std::string& folder) {
  if (folder.empty()) throw UsageError("the folder's name is empty");
  earlier_files(folder);
  fs::path nearest = fs::absolute(folder);
  while (!is_there(nearest) && nearest.has_relative_path()) nearest = nearest.parent_path();
  if (access((nearest / ".").c_str(), W_OK | X_OK) != 0)
    throw UsageError(
        fmt::format("cannot write in {}: {}", nearest.string(), system_message(errno)));
}

bool write_folder(const std::string& folder, const std::vector<File>& files) {
  const fs::path path = folder;
  const Strings earlier = earlier_files(path);
  std::string manifest;
  for (const File& file : files) {
    if (is_there(path / file.name) && !contains(earlier, file.name)) {
      throw UsageError(
          fmt::format("{} is not from an import, and this one would replace it. Move it, or name "
                      "another folder",
                      (path / file.name).string()));
    }
    manifest += manifest_line(file.name, file.text) + "\n";
  }
  if (!is_there(path)) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) throw RunError(fmt::format("cannot create {}: {}", folder, error.message()));
    chmod(path.c_str(), 0700);
  }
  for (const std::string& name : earlier) unlink((path / name).c_str());
  unlink((path / manifest_name).c_str());
  create_private_file(path / manifest_name, manifest);
  for (const File& file : files) create_private_file(path / file.name, file.text);
  return !earlier.empty();
}

}  // namespace pgconc::import
