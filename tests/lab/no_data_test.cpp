#include <gmock/gmock.h>

#include "pgconc/lab/private_copy.hpp"

namespace pgconc::lab {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// The cluster stands for a user's own server.
TEST(NoData, IsAnEmptyDatabaseLikeTheNamedOneAndOutlastsACrash) {
  const Stop never;
  Cluster cluster({}, never);
  cluster.restart({{"fsync", "off"}}, never);
  db::Target mine = cluster.target();
  mine.set("dbname", "mine");
  db::Session(cluster.target()).query("CREATE DATABASE mine TEMPLATE template0 ENCODING 'LATIN1'");
  db::Session(mine).query(R"(CREATE TABLE t (); CREATE ROLE clerk LOGIN;
      ALTER DATABASE mine SET search_path = "$user", "A, ""b", public;
      ALTER DATABASE mine SET app.motto = 'it''s a=b')");
  CopyOptions options;
  options.source = no_data();
  options.warn = [](const std::string& text) { ADD_FAILURE() << text; };

  db::Target clerk = mine;
  clerk.set("user", "clerk");
  EXPECT_THAT([&] { PrivateCopy(clerk, options, never); },
              ThrowsMessage<RunError>(HasSubstr("throwaway cluster")));

  PrivateCopy copy(mine, options, never);
  EXPECT_EQ(copy.description(), "");
  db::Session(copy.target()).query("CREATE TABLE t ()");
  cluster.crash(never);
  copy.renew();
  EXPECT_THAT([&] { db::Session(copy.target()).query("CREATE EXTENSION dblink"); },
              ThrowsMessage<RunError>(HasSubstr("may not reach other servers")));
  EXPECT_THAT(
      db::Session(copy.target())
          .query("SELECT to_regclass('t'), getdatabaseencoding(), "
                 "current_setting('search_path'), current_setting('app.motto')")
          .rows.at(0),
      testing::ElementsAre(std::nullopt, "LATIN1", R"("$user", "A, ""b", public)", "it's a=b"));
}

}  // namespace
}  // namespace pgconc::lab
