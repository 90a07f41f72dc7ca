#include "ring.hpp"

#ifdef PGCONC_IO_URING

#include <liburing.h>
#include <poll.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace pgconc::engine {
namespace {

/// Each socket has one multishot receive, which stays armed from statement to statement. It fills
/// buffers that all sockets share, and `turn` copies them out at once.
class IoUring final : public Ring {
 public:
  IoUring(const std::vector<void*>& owners, int poller) : slots_(owners.size()), poller_(poller) {
    for (std::size_t i = 0; i < owners.size(); ++i) slots_[i].owner = owners[i];
  }
  IoUring(const IoUring&) = delete;
  IoUring& operator=(const IoUring&) = delete;

  /// A receive that outlived the ring's thread could still take a socket's bytes.
  ~IoUring() override {
    if (!is_set_up_) return;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) forget(slot);
    stop_receiving();
    io_uring_queue_exit(&ring_);
  }

  bool set_up() {
    io_uring_params parameters{};
    // The kernel then reads sockets only when this thread asks, and never interrupts it.
    parameters.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                       IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE;
    while (buffer_count_ < slots_.size()) buffer_count_ *= 2;
    // So that it cannot overflow: a slot may have a failed send, a cancel and two receives' ends.
    parameters.cq_entries = std::max(queue_length, 6 * buffer_count_);
    is_set_up_ = io_uring_queue_init_params(queue_length, &ring_, &parameters) == 0;
    if (!is_set_up_) return false;
    // The kernel wants the table to start a page, whatever the size of pages.
    constexpr std::size_t largest_page = 65'536;
    std::size_t space = buffer_count_ * sizeof(io_uring_buf) + largest_page;
    table_memory_.resize(space);
    void* start = table_memory_.data();
    table_ = static_cast<io_uring_buf_ring*>(
        std::align(largest_page, space - largest_page, start, space));
    io_uring_buf_reg registration{};
    registration.ring_addr = reinterpret_cast<std::uintptr_t>(table_);
    registration.ring_entries = buffer_count_;
    if (io_uring_register_buf_ring(&ring_, &registration, 0) != 0) return false;
    buffers_.resize(buffer_count_ * buffer_size);
    for (unsigned number = 0; number < buffer_count_; ++number) offer(number);
    return true;
  }

  void exchange(std::size_t number, int socket, std::string_view request, char* buffer,
                std::size_t room) override {
    if (!request.empty()) {
      io_uring_sqe* const send = next_entry();
      io_uring_prep_send(send, socket, request.data(), request.size(), MSG_NOSIGNAL | MSG_WAITALL);
      send->user_data = unheeded;
      send->flags |= IOSQE_CQE_SKIP_SUCCESS;
    }
    Slot& slot = slots_[number];
    slot.socket = socket;
    slot.buffer = buffer;
    slot.room = room;
    ++exchanges_;
    if (slot.has_news()) {
      answered_already_.push_back(number);
    } else if (!slot.is_armed) {
      arm(number);
    }
  }

  std::ptrdiff_t received(std::size_t slot) const override { return slots_[slot].received; }

  std::optional<std::ptrdiff_t> take(std::size_t number, char* buffer, std::size_t room) override {
    Slot& slot = slots_[number];
    if (slot.backlog.empty()) return slot.ending;
    const std::size_t count = slot.backlog.copy(buffer, room);
    slot.backlog.erase(0, count);
    return count;
  }

  void forget(std::size_t number) override {
    Slot& slot = slots_[number];
    if (slot.is_armed) cancel(number);
    slot = {slot.owner, slot.generation + 1};
  }

  void stop_receiving() override {
    for (std::size_t number = 0; number < slots_.size(); ++number) {
      if (slots_[number].is_armed) cancel(number);
    }
    for (std::vector<void*> none; receives_ > 0;) turn(true, none);
  }

  bool holds_bytes(std::size_t slot) const override { return !slots_[slot].backlog.empty(); }

  bool is_busy() const override { return exchanges_ > 0; }

  bool turn(bool waits, std::vector<void*>& ready) override {
    if (!std::exchange(watches_poller_, true)) {
      io_uring_sqe* const entry = next_entry();
      io_uring_prep_poll_add(entry, poller_, POLLIN);
      entry->user_data = of_poller;
    }
    // What a failed call leaves in the queue goes with the next.
    waits&& answered_already_.empty() ? io_uring_submit_and_wait(&ring_, 1)
                                      : io_uring_submit_and_get_events(&ring_);
    for (const std::size_t number : answered_already_) answer_from_backlog(number, ready);
    answered_already_.clear();
    for (io_uring_cqe* entry = nullptr;
         io_uring_cq_ready(&ring_) > 0 && io_uring_peek_cqe(&ring_, &entry) == 0;
         io_uring_cqe_seen(&ring_, entry)) {
      if (entry->user_data == of_poller) {
        watches_poller_ = false;
      } else if (entry->user_data != unheeded) {
        on_receive(*entry, ready);
      }
    }
    return !watches_poller_;
  }

 private:
  static constexpr unsigned queue_length = 256;
  static constexpr std::size_t buffer_size = 2048;
  /// Beyond this, what nobody waits for stays in the socket, as it would without a ring.
  static constexpr std::size_t longest_backlog = 65'536;
  /// Any other `user_data` is a receive's. A send that fails shows when the stream ends.
  static constexpr std::uint64_t unheeded = UINT64_MAX;
  static constexpr std::uint64_t of_poller = UINT64_MAX - 1;

  struct Slot {
    bool has_news() const { return !backlog.empty() || ending; }

    void* owner = nullptr;
    std::uint32_t generation = 0;  ///< tells its socket from earlier ones
    int socket = -1;
    char* buffer = nullptr;  ///< while an exchange waits
    std::size_t room = 0;
    std::ptrdiff_t received = 0;
    bool is_armed = false;
    bool is_cancelled = false;
    std::optional<std::ptrdiff_t> ending;  ///< of the stream, after the backlog
    std::string backlog;
  };

  std::uint64_t name_of_receive(std::size_t number) const {
    return std::uint64_t{slots_[number].generation} << 32U | number;
  }

  io_uring_sqe* next_entry() {
    for (;; io_uring_submit(&ring_)) {
      if (io_uring_sqe* const entry = io_uring_get_sqe(&ring_)) return entry;
    }
  }

  void offer(unsigned number) {
    io_uring_buf_ring_add(table_, &buffers_[number * buffer_size], buffer_size,
                          static_cast<std::uint16_t>(number), static_cast<int>(buffer_count_ - 1),
                          0);
    io_uring_buf_ring_advance(table_, 1);
  }

  void arm(std::size_t number) {
    io_uring_sqe* const entry = next_entry();
    io_uring_prep_recv_multishot(entry, slots_[number].socket, nullptr, 0, 0);
    entry->ioprio |= IORING_RECVSEND_POLL_FIRST;
    entry->flags |= IOSQE_BUFFER_SELECT;
    entry->buf_group = 0;
    entry->user_data = name_of_receive(number);
    slots_[number].is_armed = true;
    ++receives_;
  }

  void cancel(std::size_t number) {
    if (std::exchange(slots_[number].is_cancelled, true)) return;
    io_uring_sqe* const entry = next_entry();
    io_uring_prep_cancel64(entry, name_of_receive(number), 0);
    entry->user_data = unheeded;
    entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
  }

  void on_receive(const io_uring_cqe& entry, std::vector<void*>& ready) {
    const std::size_t number = entry.user_data & UINT32_MAX;
    const bool is_current = entry.user_data == name_of_receive(number);
    if ((entry.flags & IORING_CQE_F_BUFFER) != 0) {
      const unsigned buffer = entry.flags >> IORING_CQE_BUFFER_SHIFT;
      if (is_current && entry.res > 0)
        deliver(number, {&buffers_[buffer * buffer_size], static_cast<std::size_t>(entry.res)},
                ready);
      offer(buffer);
    }
    if ((entry.flags & IORING_CQE_F_MORE) != 0) return;
    --receives_;
    if (!is_current) return;
    Slot& slot = slots_[number];
    slot.is_armed = slot.is_cancelled = false;
    if (entry.res <= 0 && entry.res != -ENOBUFS && entry.res != -ECANCELED) slot.ending = entry.res;
    if (slot.buffer == nullptr) return;
    slot.ending ? answer_from_backlog(number, ready) : arm(number);
  }

  void deliver(std::size_t number, std::string_view bytes, std::vector<void*>& ready) {
    Slot& slot = slots_[number];
    if (slot.buffer != nullptr) {
      const std::size_t count = bytes.copy(slot.buffer, slot.room);
      bytes.remove_prefix(count);
      answer(slot, static_cast<std::ptrdiff_t>(count), ready);
    }
    if (bytes.empty()) return;
    slot.backlog += bytes;
    if (slot.backlog.size() > longest_backlog) cancel(number);
  }

  void answer_from_backlog(std::size_t number, std::vector<void*>& ready) {
    Slot& slot = slots_[number];
    answer(slot, take(number, slot.buffer, slot.room).value_or(0), ready);
  }

  void answer(Slot& slot, std::ptrdiff_t received, std::vector<void*>& ready) {
    slot.received = received;
    slot.buffer = nullptr;
    ready.push_back(slot.owner);
    --exchanges_;
  }

  io_uring ring_{};
  bool is_set_up_ = false;
  std::vector<Slot> slots_;
  std::vector<std::size_t> answered_already_;  ///< exchanges that found a backlog
  std::size_t exchanges_ = 0;
  std::size_t receives_ = 0;  ///< that the kernel has, those of earlier sockets too
  int poller_;
  bool watches_poller_ = false;

  unsigned buffer_count_ = 32;
  std::vector<char> buffers_;
  std::vector<char> table_memory_;
  io_uring_buf_ring* table_ = nullptr;
};

}  // namespace

std::unique_ptr<Ring> Ring::open(const std::vector<void*>& owners, int poller) {
  auto ring = std::make_unique<IoUring>(owners, poller);
  return ring->set_up() ? std::move(ring) : nullptr;
}

}  // namespace pgconc::engine

#else

std::unique_ptr<pgconc::engine::Ring> pgconc::engine::Ring::open(
    const std::vector<void*>& /*owners*/, int /*poller*/) {
  return nullptr;
}

#endif
