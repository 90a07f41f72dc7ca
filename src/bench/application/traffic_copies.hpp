#pragma once

#include "pgconc/app/application.hpp"

namespace pgconc::bench {

/// Keeps some copies of the traffic running, by starting another for each that ends.
class TrafficCopies {
 public:
  struct Endings {
    std::int64_t all = 0;
    std::int64_t bad = 0;  ///< with a status other than 0
  };

  /// `start` starts one.
  TrafficCopies(std::int64_t count, std::function<std::unique_ptr<app::ProcessTree>()> start)
      : copies_(static_cast<std::size_t>(count)), start_(std::move(start)) {}
  ~TrafficCopies() {
    for (const auto& copy : copies_) {
      if (copy) copy->end();
    }
  }

  /// Call it often. Throws `RunError`.
  void tend() {
    for (std::unique_ptr<app::ProcessTree>& copy : copies_) {
      if (const std::optional<int> status = copy ? copy->status() : std::nullopt) {
        ++endings_.all;
        endings_.bad += *status != 0 ? 1 : 0;
        if (*status != 0 || endings_.bad == 0) last_lines_ = copy->last_lines();
        copy.reset();
      }
      if (!copy) copy = start_();
    }
  }

  const Endings& endings() const { return endings_; }
  /// Of the latest that ended badly, or else of the latest that ended.
  const std::string& last_lines() const { return last_lines_; }

 private:
  std::vector<std::unique_ptr<app::ProcessTree>> copies_;
  std::function<std::unique_ptr<app::ProcessTree>()> start_;
  Endings endings_;
  std::string last_lines_;
};

}  // namespace pgconc::bench
