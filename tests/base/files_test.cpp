#include "pgconc/base/files.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "errors.hpp"

namespace pgconc {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::HasSubstr;

constexpr std::size_t megabyte = 1U << 20U;

class Files : public testing::Test {
 protected:
  Files() {
    std::string pattern = fs::temp_directory_path() / "files-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw_system_error("cannot make " + pattern);
    folder_ = pattern;
  }
  void TearDown() override { fs::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ / name; }
  std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(folder_), {}); }

  std::string read_back(const std::string& bytes) const {
    std::ofstream(path("in.sql"), std::ios::binary) << bytes;
    return read_text_file(path("in.sql"), megabyte);
  }

 private:
  fs::path folder_;
};

TEST_F(Files, AByteOrderMarkAndLineEndingsChangeNothing) {
  for (const char* bytes : {"é\nb\n", "\xEF\xBB\xBFé\nb\n", "é\r\nb\r\n", "é\rb\r"}) {
    EXPECT_EQ(read_back(bytes), "é\nb\n");
  }
}

TEST_F(Files, OtherEncodingsAreNamed) {
  const std::vector<Refusal> cases = {
      {"\xFF\xFES\0"s, "in.sql is encoded as UTF-16"},
      {"\xFE\xFF\0S"s, "in.sql is encoded as UTF-16"},
      {"S\0E\0"s, "binary or UTF-16"},
      {"ok\r\ncaf\xE9\n", "in.sql:2: this line is not valid UTF-8"}};
  for (const Refusal& bad : cases) {
    EXPECT_THAT(error_from([&] { read_back(bad.input); }), HasSubstr(bad.message));
  }
}

TEST_F(Files, TheSizeLimitIsExactAndStopsAnEndlessFile) {
  EXPECT_EQ(read_back(std::string(megabyte, 'x')).size(), megabyte);
  EXPECT_THAT(error_from([&] { read_back(std::string(megabyte + 1, 'x')); }),
              HasSubstr("larger than the limit of 1 MB"));
  EXPECT_EQ(error_from([] { read_text_file("/dev/zero", megabyte); }),
            "/dev/zero is larger than the limit of 1 MB");
}

TEST_F(Files, AFileOverTheLimitIsRefusedUnread) {
  const std::string sparse = path("sparse");
  write_atomically(sparse, "");
  fs::resize_file(sparse, 2048 * megabyte);
  rusage before{};
  rusage after{};
  getrusage(RUSAGE_SELF, &before);
  EXPECT_THAT(error_from([&] { read_text_file(sparse, 1024 * megabyte); }),
              HasSubstr("larger than the limit of 1024 MB"));
  getrusage(RUSAGE_SELF, &after);
  EXPECT_LT(after.ru_maxrss - before.ru_maxrss, 100 * 1024);
}

TEST_F(Files, AnUnreadableFileGivesTheReason) {
  EXPECT_THAT(error_from([&] { read_text_file(path("no"), megabyte); }), HasSubstr("No such file"));
  EXPECT_THAT(error_from([&] { read_text_file(path("."), megabyte); }), HasSubstr("directory"));
  EXPECT_EQ(read_system_file(path("no")), "");
}

TEST_F(Files, WritingReplacesTheContentAndKeepsTheMode) {
  write_atomically(path("out"), "old and long");
  fs::permissions(path("out"), fs::perms::owner_all);
  write_atomically(path("out"), "new");
  EXPECT_EQ(read_system_file(path("out")), "new");
  EXPECT_EQ(fs::status(path("out")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, WritingFollowsALinkWhetherOrNotItsTargetExists) {
  fs::create_symlink("target", path("link"));
  for (const char* content : {"created", "replaced"}) {
    write_atomically(path("link"), content);
    EXPECT_TRUE(fs::is_symlink(path("link")));
    EXPECT_EQ(read_system_file(path("target")), content);
  }
}

TEST_F(Files, CheckingAPathChangesNothing) {
  write_atomically(path("old"), "kept");
  check_writable(path("old"));
  check_writable(path("new"));
  EXPECT_EQ(read_system_file(path("old")), "kept");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, APathThatCannotBeWrittenIsRefusedBeforehand) {
  fs::create_symlink("loop", path("loop"));
  const std::vector<Refusal> cases = {
      {path("no/out"), "No such file"},          {path("no/"), "No such file"},
      {path("."), "not a regular file"},         {path("loop"), "symbolic links"},
      {path(std::string(300, 'n')), "too long"}, {"", "cannot write"}};
  for (const Refusal& bad : cases) {
    EXPECT_THAT(error_from([&] { check_writable(bad.input); }), HasSubstr(bad.message));
  }
}

}  // namespace
}  // namespace pgconc
