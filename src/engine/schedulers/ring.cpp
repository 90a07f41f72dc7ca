#include "ring.hpp"

#ifdef PGCONC_IO_URING

#include <liburing.h>
#include <poll.h>

#include <algorithm>
#include <utility>

namespace pgconc::engine {
namespace {

constexpr unsigned queue_length = 256;

io_uring_sqe* next_entry(io_uring* ring) {
  for (;; io_uring_submit(ring)) {
    if (io_uring_sqe* const entry = io_uring_get_sqe(ring)) return entry;
  }
}

}  // namespace

Ring::Ring(std::unique_ptr<io_uring> ring, int poller) : ring_(std::move(ring)), poller_(poller) {}

Ring::~Ring() {
  io_uring_queue_exit(ring_.get());
}

std::unique_ptr<Ring> Ring::open(std::size_t sockets, int poller) {
  io_uring_params parameters{};
  // The kernel then finishes receives only when this thread asks, and never interrupts it.
  parameters.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                     IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE | IORING_SETUP_CLAMP;
  parameters.cq_entries = std::max(queue_length, static_cast<unsigned>(2 * sockets + 1));
  auto ring = std::make_unique<io_uring>();
  if (io_uring_queue_init_params(queue_length, ring.get(), &parameters) != 0) return nullptr;
  return std::unique_ptr<Ring>(new Ring(std::move(ring), poller));
}

void Ring::exchange(Slot& slot, int socket, std::string_view request, char* buffer,
                    std::size_t room) {
  if (!request.empty()) {
    slot.request = request;
    io_uring_sqe* const send = next_entry(ring_.get());
    io_uring_prep_send(send, socket, slot.request.data(), request.size(),
                       MSG_NOSIGNAL | MSG_WAITALL);
    io_uring_sqe_set_data(send, nullptr);
    send->flags |= IOSQE_CQE_SKIP_SUCCESS;
  }
  io_uring_sqe* const receive = next_entry(ring_.get());
  io_uring_prep_recv(receive, socket, buffer, room, 0);
  io_uring_sqe_set_data(receive, &slot);
  // The answer to a request that is only now being sent cannot be there yet.
  if (!request.empty()) receive->ioprio |= IORING_RECVSEND_POLL_FIRST;
  ++exchanges_;
}

bool Ring::turn(bool waits, std::vector<void*>& ready) {
  if (!std::exchange(watches_poller_, true)) {
    io_uring_sqe* const entry = next_entry(ring_.get());
    io_uring_prep_poll_add(entry, poller_, POLLIN);
    io_uring_sqe_set_data(entry, this);
  }
  // What a failed call leaves in the queue goes with the next.
  waits ? io_uring_submit_and_wait(ring_.get(), 1) : io_uring_submit_and_get_events(ring_.get());
  for (io_uring_cqe* entry = nullptr;
       io_uring_cq_ready(ring_.get()) > 0 && io_uring_peek_cqe(ring_.get(), &entry) == 0;
       io_uring_cqe_seen(ring_.get(), entry)) {
    void* const data = io_uring_cqe_get_data(entry);
    if (data == this) {
      watches_poller_ = false;
    } else if (auto* const slot = static_cast<Slot*>(data)) {
      slot->received = entry->res;
      ready.push_back(slot->owner);
      --exchanges_;
    }
  }
  return !watches_poller_;
}

}  // namespace pgconc::engine

#else

struct io_uring {};

namespace pgconc::engine {

Ring::~Ring() = default;

std::unique_ptr<Ring> Ring::open(std::size_t /*sockets*/, int /*poller*/) {
  return nullptr;
}

// With no ring, nobody can call these.
void Ring::exchange(Slot& /*slot*/, int /*socket*/, std::string_view /*request*/, char* /*buffer*/,
                    std::size_t /*room*/) {
  std::abort();
}
bool Ring::turn(bool /*waits*/, std::vector<void*>& /*ready*/) {
  std::abort();
}

}  // namespace pgconc::engine

#endif
