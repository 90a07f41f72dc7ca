#include "last_words.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "console.hpp"
#include "pgconc/base/files.hpp"

namespace pgconc::cli {

LastWords::LastWords(const Stop& stop, const std::string& host)
    : advice_("'pgconc report' on " + host +
              " shows the runs that had ended, and 'pgconc drop' removes any tables that are left"),
      on_stop_(stop, [this] {
        print_error("stopping on a signal, as a launcher also sends when a rank dies. " + advice_);
      }) {
  const std::string message = "the job was killed, as it is when a rank dies. " + advice_;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  pipe_ = ends[1];
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // Launchers kill a rank's whole process group.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const char* const arguments[] = {
      "sh",   "-c", R"(read -r line || printf 'pgconc: %s\n' "$1" >&2)", "sh", message.c_str(),
      nullptr};
  char* const no_variables[] = {nullptr};
  if (posix_spawn(&shell_, "/bin/sh", &files, &attributes, const_cast<char* const*>(arguments),
                  no_variables) != 0) {
    shell_ = -1;
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[0]);
}

LastWords::~LastWords() {
  if (shell_ > 0) write_all(pipe_, "\n");
  if (pipe_ >= 0) close(pipe_);
  if (shell_ > 0) waitpid(shell_, nullptr, 0);
}

}  // namespace pgconc::cli
