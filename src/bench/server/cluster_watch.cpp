#include "cluster_watch.hpp"

#include <thread>

namespace pgconc::bench {
namespace {

/// Passes a stop on, and adds its own when the server is down for good.
class FailureWatch {
 public:
  FailureWatch(lab::Cluster& cluster, const Stop& outer)
      : pass_on_(outer, [this] { stop_.request(); }), thread_([this, &cluster] {
          while (stop_.sleep_for(std::chrono::milliseconds(100))) {
            if (cluster.lasting_failure()) stop_.request();
          }
        }) {}
  FailureWatch(const FailureWatch&) = delete;
  FailureWatch& operator=(const FailureWatch&) = delete;
  ~FailureWatch() {
    stop_.request();
    thread_.join();
  }

  const Stop& stop() const { return stop_; }

 private:
  Stop stop_;
  Stop::Callback pass_on_;
  std::thread thread_;
};

}  // namespace

void watch_cluster(site::ServerUnderTest& server, const Stop& stop, Strings& notes,
                   const std::function<void(const Stop&)>& work) {
  if (server.cluster() == nullptr) return work(stop);
  const std::int64_t generation = server.session().generation();
  std::exception_ptr failure;
  try {
    work(FailureWatch(*server.cluster(), stop).stop());
  } catch (const std::runtime_error&) {
    stop.throw_if_requested();
    failure = std::current_exception();
  }
  try {
    // It throws the cause if the server does not come back.
    if (failure) server.session().recover();
  } catch (const db::SqlError&) {
    // The server is there.
  }
  if (server.session().generation() != generation) {
    if (const std::string cause = server.cluster()->logged_failures(); !cause.empty())
      add_once(notes, "The throwaway server's log says: " + cause + ".");
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pgconc::bench
