#include "interrupt.hpp"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "../commands/commands.hpp"
#include "console.hpp"
#include "pgconc/pq/connect.hpp"

namespace pgconc::cli {
namespace {

constexpr timespec echo{0, 100'000'000};
constexpr timespec patience{1, 600'000'000};
constexpr timespec last_resort{10, 0};

std::atomic<int> server_work{0};

/// False if `time` passed first.
bool await_another(const sigset_t& signals, const timespec& time) {
  while (sigtimedwait(&signals, nullptr, &time) < 0) {
    if (errno == EAGAIN) return false;
  }
  return true;
}

void await_signals(const sigset_t& signals, Stop& stop) {
  int signal = 0;
  sigwait(&signals, &signal);
  stop.request();
  // timeout(1) signals both the process and its group: that is one request, not two.
  nanosleep(&echo, nullptr);
  for (const timespec none{}; sigtimedwait(&signals, nullptr, &none) > 0;) {
  }
  // Giving up on the servers lets the main thread go on to write the reports.
  if (!await_another(signals, patience)) {
    pq::final_stop().request();
    while (!await_another(signals, last_resort)) {
      if (server_work == 0) continue;
      print_error(
          "pgconc is stuck, and stops. 'pgconc report' shows the runs that were saved, and "
          "'pgconc drop' removes any tables that are left");
      break;
    }
  }
  show_status("");
  _exit(static_cast<int>(Exit::interrupted));
}

}  // namespace

const Stop& stop_on_signals() {
  // Never destroyed: its thread runs until the process ends.
  static Stop* stop = nullptr;
  // A second waiting thread could take the second Ctrl-C for a first one.
  if (stop != nullptr) return *stop;
  stop = new Stop;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Under nohup a hang-up is meant to be ignored.
  struct sigaction hangup {};
  if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
    sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] { await_signals(signals, *stop); }).detach();
  return *stop;
}

ServerWork::ServerWork() {
  ++server_work;
}

ServerWork::~ServerWork() {
  --server_work;
}

}  // namespace pgconc::cli
