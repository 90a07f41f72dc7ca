#include "bench/ranks/rank_group.hpp"

#include <gmock/gmock.h>

namespace pgconc::bench::ranks {
namespace {

using testing::StrEq;
using testing::ThrowsMessage;

/// Rank 0's view of a second rank that greets it, and then only listens.
class SilentPeer final : public RankTransport {
 public:
  explicit SilentPeer(std::string& outcome) : outcome_(outcome) {}

  std::string library() const override { return "none"; }
  int rank() const override { return 0; }
  int size() const override { return 2; }
  std::optional<std::size_t> incoming(int /*from*/) override {
    return greeting_.empty() ? std::nullopt : std::optional(greeting_.size());
  }
  void begin_send(int /*to*/, const std::string& /*bytes*/) override { outcome_ += "send "; }
  void begin_receive(int /*from*/, std::string& bytes) override {
    bytes = std::exchange(greeting_, "");
  }
  void begin_barrier() override { outcome_ += "barrier "; }
  bool is_done() override { return true; }
  void finish() override { outcome_ += "finish"; }
  void abort(int status) override { outcome_ += "abort " + std::to_string(status); }

 private:
  std::string& outcome_;
  std::string greeting_ = encode(RankInfo{"", "far"});
};

class SilentRank : public testing::Test {
 protected:
  std::string outcome;
  RankGroup group{std::make_unique<SilentPeer>(outcome)};
  Stop stop;
};

TEST_F(SilentRank, IsDismissedIfItOwesNothing) {
  EXPECT_EQ(group.ending(), "");
  group.leave(0);
  EXPECT_EQ(outcome, "send finish");
}

TEST_F(SilentRank, IsLostAtItsDeadlineAndNeverWaitedForAgain) {
  const std::string loss = "rank 1 on far is lost: it does not answer";
  const auto says_so = ThrowsMessage<RunError>(StrEq(loss));
  EXPECT_THAT([&] { group.hear(1, Clock::now(), stop); }, says_so);
  EXPECT_EQ(group.ending(), loss);
  EXPECT_THAT([&] { group.hear(1, TimePoint::max(), stop); }, says_so);
  EXPECT_THAT([&] { group.tell(1, Release(), stop); }, says_so);
  EXPECT_THAT([&] { group.meet(stop); }, says_so);
  group.leave(0);
  EXPECT_EQ(outcome, "abort 1");
}

TEST_F(SilentRank, IsLostAfterAStopEvenWithNoDeadline) {
  stop.request();
  EXPECT_THROW(group.hear(1, TimePoint::max(), stop), Interrupted);
  group.leave(130);
  EXPECT_EQ(outcome, "abort 130");
}

}  // namespace
}  // namespace pgconc::bench::ranks
