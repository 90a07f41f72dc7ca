#include "pgconc/workloads/event_script.hpp"

#include <gmock/gmock.h>

namespace pgconc::workloads {
namespace {

struct Listener final : EventScript::Server {
  db::Rows execute(std::size_t /*command*/, const std::string& sql) override {
    heard.push_back(sql);
    return {};
  }
  void sleep(Duration /*length*/) override {}
  void set_pipeline(bool /*is_open*/) override {}

  Strings heard;
};

TEST(EventScript, SetsAVariableFromItsOwnValueAsPsqlDoes) {
  Listener listener;
  EventScript({"e.sql", "\\set list 'a'\n\\set list :list ',b'\nSELECT :list;\n"}, {})
      .play({}, 0, listener);
  EXPECT_THAT(listener.heard, testing::ElementsAre("SELECT a,b"));
}

}  // namespace
}  // namespace pgconc::workloads
