#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <map>

#include "pgconc/base/files.hpp"
#include "pgconc/import/import.hpp"
#include "pgconc/script/samples.hpp"

// The folder may hold the user's own files, so it cannot be swapped whole. The new files are
// written to a folder within it, and one rename makes that draft the import. Moving them up needs
// no space, and whoever comes next finishes it if the process is killed.
namespace pgconc::import {
namespace {

namespace fs = std::filesystem;

/// Lists the files that an import wrote, each after its checksum. pgconc replaces no others.
constexpr const char* manifest_name = ".pgconc-import";
constexpr const char* draft_name = ".pgconc-import.draft";
constexpr const char* ready_name = ".pgconc-import.ready";

using Manifest = std::map<std::string, std::string>;  // its lines, by their files' names

std::string manifest_line(const std::string& name, std::string_view text) {
  const auto* const bytes = reinterpret_cast<const Bytef*>(text.data());
  return fmt::format("{:08x} {}", crc32_z(0, bytes, text.size()), name);
}

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

Manifest read_manifest(const fs::path& folder) {
  Manifest manifest;
  if (!is_there(folder / manifest_name)) return manifest;
  for (const std::string& line : split(read_text_file(folder / manifest_name, 1U << 20U), '\n')) {
    const std::string name = line.substr(line.find(' ') + 1);
    if (!name.empty() && !contains(name, '/')) manifest[name] = line;
  }
  return manifest;
}

bool is_unchanged(const fs::path& path, const std::string& line) {
  try {
    return line == manifest_line(path.filename(), read_utf8_file(path, script::largest_samples));
  } catch (const UsageError&) {
    return false;
  }
}

void check_replaceable(const fs::path& path, const Manifest& earlier) {
  if (!is_there(path)) return;
  const auto listed = earlier.find(path.filename());
  if (listed == earlier.end()) {
    throw UsageError(fmt::format(
        "{} is not from an import, and this one would replace it. Move it, or name another folder",
        path.string()));
  }
  if (!is_unchanged(path, listed->second)) {
    throw UsageError(fmt::format(
        "{} was edited after the last import, and this one would replace it. Remove it, or name "
        "another folder",
        path.string()));
  }
}

Manifest checked_manifest(const fs::path& folder) {
  std::error_code error;
  if (!is_there(folder)) return {};
  if (!fs::is_directory(folder, error))
    throw UsageError(fmt::format("{} is not a folder", folder.string()));
  if (!is_there(folder / manifest_name)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (entry.path().filename() == draft_name) continue;
      throw UsageError(
          fmt::format("{} holds other files. Name a new folder, or an empty one", folder.string()));
    }
  }
  Manifest manifest = read_manifest(folder);
  for (const auto& entry : manifest) check_replaceable(folder / entry.first, manifest);
  return manifest;
}

void move(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw_system_error("cannot write " + to.string());
}

/// Against another import, until it is closed. Some file systems have no locks.
Descriptor lock_folder(const fs::path& folder) {
  Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(descriptor.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw UsageError(fmt::format("another pgconc import is writing to {}", folder.string()));
  return descriptor;
}

/// Each step can be repeated. The manifest goes last, since it tells which files may be replaced.
void move_up(const fs::path& folder) {
  const fs::path ready = folder / ready_name;
  if (is_there(ready / manifest_name)) {
    const Manifest earlier = read_manifest(folder);
    const Manifest later = read_manifest(ready);
    for (const auto& [name, line] : earlier) {
      if (later.count(name) == 0 && is_unchanged(folder / name, line))
        unlink((folder / name).c_str());
    }
    for (const auto& entry : later) {
      if (!is_there(ready / entry.first)) continue;
      check_replaceable(folder / entry.first, earlier);
      move(ready / entry.first, folder / entry.first);
    }
    move(ready / manifest_name, folder / manifest_name);
  }
  rmdir(ready.c_str());
}

void write_draft(const fs::path& draft, const std::vector<File>& files) {
  std::error_code error;
  fs::remove_all(draft, error);
  try {
    create_private_folder(draft);
    std::string manifest;
    for (const File& file : files) {
      write_private(draft / file.name, file.text);
      manifest += manifest_line(file.name, file.text) + "\n";
    }
    write_private(draft / manifest_name, manifest);
  } catch (const RunError& failure) {
    fs::remove_all(draft, error);
    throw RunError(fmt::format("{}. No file in the folder was changed",
                               replace_all(failure.what(), std::string(draft_name) + "/", "")));
  }
}

}  // namespace

void finish_folder(const std::string& folder) {
  const fs::path path = folder.empty() ? "." : folder;
  if (!is_there(path / ready_name)) return;
  const Descriptor lock = lock_folder(path);
  move_up(path);
}

void check_folder(const std::string& folder) {
  if (folder.empty()) throw UsageError("the folder's name is empty");
  finish_folder(folder);
  checked_manifest(folder);
  fs::path nearest = fs::absolute(folder);
  while (!is_there(nearest) && nearest.has_relative_path()) nearest = nearest.parent_path();
  if (access((nearest / ".").c_str(), W_OK | X_OK) != 0)
    throw UsageError(
        fmt::format("cannot write in {}: {}", nearest.string(), system_message(errno)));
}

bool write_folder(const std::string& folder, const std::vector<File>& files) {
  const fs::path path = folder;
  create_private_folder(folder);
  const Descriptor lock = lock_folder(path);
  move_up(path);
  const Manifest earlier = checked_manifest(path);
  for (const File& file : files) check_replaceable(path / file.name, earlier);
  write_draft(path / draft_name, files);
  move(path / draft_name, path / ready_name);
  fsync(lock.get());
  move_up(path);
  return !earlier.empty();
}

bool is_imported(const std::string& path, std::string_view text) {
  const std::string_view first = text.substr(0, text.find('\n'));
  if (starts_with(first, "-- The log has ") && ends_with(first, " of this shape.")) return true;
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return !error && read_manifest(real.parent_path()).count(real.filename()) > 0;
}

}  // namespace pgconc::import
