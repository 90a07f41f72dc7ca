#include "client_program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "../private_folder.hpp"
#include "load_errors.hpp"
#include "pgconc/base/error.hpp"

namespace pgconc::lab {
namespace {

/// Removes the whole lines from `text`.
Strings take_lines(std::string& text) {
  Strings lines = split(text, '\n');
  text = lines.back();
  lines.pop_back();
  return lines;
}

/// The file begins "rchar: 1234". Zero once the process has ended.
std::int64_t bytes_read_by(pid_t process) {
  const Strings words = split(one_line(read_system_file(fmt::format("/proc/{}/io", process))), ' ');
  return words.size() > 1 ? to_integer(words[1]).value_or(0) : 0;
}

/// Changes whenever the process runs, or is woken by a byte that it waited for.
std::string signs_of_life(pid_t process) {
  std::string signs;
  for (const char* file : {"stat", "schedstat", "io"})
    signs += read_system_file(fmt::format("/proc/{}/{}", process, file));
  const std::string status = read_system_file(fmt::format("/proc/{}/status", process));
  return signs + status.substr(std::min(status.find("voluntary_ctxt_switches"), status.size()));
}

bool waits_for_disk(const std::string& signs) {
  return has_text(signs, ") D ");
}

}  // namespace

void append(const Descriptor& file, std::string_view content) {
  if (lseek(file.get(), 0, SEEK_END) >= 0 && write_all(file.get(), content)) return;
  const std::string cause = system_message(errno);
  throw RunError(fmt::format(
      "cannot write a temporary file to this machine's disk, in {}: {}. Free some space, or name "
      "another folder in TMPDIR",
      temporary_parent(std::nullopt), cause));
}

Descriptor unnamed_file() {
  const std::string folder = temporary_parent(std::nullopt);
  std::string path = folder + "/pgconc-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file || unlink(path.c_str()) != 0) throw_system_error("cannot create a file in " + folder);
  return file;
}

std::string path_of(const Descriptor& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.get());
}

std::int64_t size_of(const Descriptor& file) {
  return static_cast<std::int64_t>(std::filesystem::file_size(path_of(file)));
}

std::string content_of(const Descriptor& file) {
  std::ifstream stream(path_of(file), std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

ClientProgram::ClientProgram(Strings arguments) {
  launch_.arguments = std::move(arguments);
  launch_.folder = ".";
  // pg_dump and pg_restore then cancel their statement, which might hold or await a lock.
  launch_.end_signal = SIGTERM;
  // With a frozen server, the cancelling itself hangs.
  launch_.patience = std::chrono::seconds(2);
}

ClientProgram& ClientProgram::connect_to(const db::Target& target) {
  Strings shown;
  std::string hidden;
  for (const auto& [keyword, value] : target.keywords()) {
    // A dump keeps the encoding of its database, in which all of its text is valid.
    if (keyword == "client_encoding") continue;
    const std::string pair =
        fmt::format("{}='{}'", keyword, replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'"));
    if (keyword == "password") {
      set_variable("PGPASSWORD", value);
    } else if (db::without_password(pair) != pair) {
      hidden += fmt::format("{}={}\n", keyword, value);
    } else {
      shown.push_back(pair);
    }
  }
  // Other secrets, as sslpassword, have no variable.
  if (!hidden.empty()) {
    service_file_ = Descriptor(memfd_create("service", MFD_CLOEXEC));
    if (!write_all(service_file_.get(), "[pgconc]\n" + hidden))
      throw_system_error("cannot write a service file");
    set_variable("PGSERVICEFILE", path_of(service_file_));
    shown.emplace_back("service=pgconc");
  }
  launch_.arguments.insert(launch_.arguments.begin() + 1,
                           {"--no-password", "--dbname=" + join(shown, " ")});
  return *this;
}

ClientProgram& ClientProgram::set_variable(const std::string& name, const std::string& value) {
  launch_.environment.push_back(name + "=" + value);
  return *this;
}

ClientProgram& ClientProgram::read_from(const std::string& path) {
  input_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input_) throw_system_error("cannot read " + path);
  launch_.input = input_.get();
  return *this;
}

ClientProgram& ClientProgram::write_to(const Descriptor& file) {
  output_ = &file;
  return *this;
}

ClientProgram& ClientProgram::without_network() {
  launch_.reach = Reach::unix_sockets;
  return *this;
}

std::string ClientProgram::first_errors() const {
  return as_utf8(one_line(join(first_lines_, " "), 600));
}

bool ClientProgram::run(const Stop& stop, const std::function<void(const News&)>& watch) {
  constexpr std::size_t lines_kept = 4;
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  // In memory, so that a full disk cannot hide the message.
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  if (!errors) throw_system_error("cannot start " + launch_.arguments[0]);
  Process::Launch launch = launch_;
  launch.output = output_ != nullptr ? output_->get() : nowhere.get();
  launch.errors = errors.get();
  Process process(launch);
  std::string unread;
  std::string signs;
  TimePoint last_sign;
  std::array<char, 65536> buffer{};
  for (off_t offset = 0;;) {
    const std::optional<bool> outcome = process.outcome();
    for (ssize_t size = 0; (size = pread(errors.get(), buffer.data(), buffer.size(), offset)) > 0;
         offset += size) {
      unread.append(buffer.data(), static_cast<std::size_t>(size));
    }
    if (outcome && !unread.empty() && unread.back() != '\n') unread += '\n';
    if (offset > 0) fallocate(errors.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, offset);
    if (std::string now = signs_of_life(process.id());
        outcome || now != signs || waits_for_disk(now)) {
      signs = std::move(now);
      last_sign = Clock::now();
    }
    const News news{take_lines(unread), outcome ? 0 : bytes_read_by(process.id()),
                    Clock::now() - last_sign};
    for (const std::string& line : news.lines) {
      if (first_lines_.size() < lines_kept && !has_text(line, ": warning: "))
        first_lines_.push_back(line);
    }
    if (!news.lines.empty()) last_line_ = news.lines.back();
    if (watch) watch(news);
    // If this fails too, the disk is the cause, whatever the program says.
    if (outcome == false && output_ != nullptr) append(*output_, std::string(buffer.size(), ' '));
    if (outcome) return *outcome;
    if (!stop.sleep_for(std::chrono::milliseconds(10))) throw Interrupted();
  }
}

}  // namespace pgconc::lab
