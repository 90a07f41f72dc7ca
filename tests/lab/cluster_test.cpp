#include "pgconc/lab/cluster.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "pgconc/db/session.hpp"

namespace pgconc::lab {
namespace {

using testing::HasSubstr;

// A standby that is starting would otherwise find the file empty, and run without the settings.
TEST(Cluster, LeavesItsConfigurationWholeForAServerThatIsReadingIt) {
  const Stop never;
  Cluster cluster({}, never);
  cluster.reload({{"checkpoint_timeout", "71s"}}, never);
  const std::ifstream opened(db::Session(cluster.target()).query("SHOW config_file").text());

  cluster.reload({{"checkpoint_timeout", "72s"}}, never);
  std::ostringstream read;
  read << opened.rdbuf();
  EXPECT_THAT(read.str(), HasSubstr("checkpoint_timeout = '71s'"));
  EXPECT_EQ(db::Session(cluster.target()).query("SHOW checkpoint_timeout").text(), "72s");
}

}  // namespace
}  // namespace pgconc::lab
