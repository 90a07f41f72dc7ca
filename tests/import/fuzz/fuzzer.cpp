// Reads any bytes as a log, and makes a benchmark of it. Besides a sanitizer's report, a finding is
// an undocumented exception, or a file that is not safe to write.

#include <cstdio>
#include <cstdlib>

#include "history/log_texts.hpp"
#include "import/mix/mix.hpp"
#include "pgconc/sql/form_reader.hpp"

namespace pgconc::import {
namespace {

void require(bool holds, const char* promise) {
  if (holds) return;
  std::printf("broken promise: %s\n", promise);
  std::fflush(stdout);
  std::abort();
}

void check(const Benchmark& benchmark) {
  std::set<std::string> names;
  for (const File& file : benchmark.files) {
    require(names.insert(file.name).second, "no two files have one name");
    require(!contains(file.name, '/') && file.name[0] != '.' && file.name.size() < 256,
            "a file's name stays in its folder");
    require(sql::is_utf8_text(file.name) && sql::is_utf8_text(file.text), "files are UTF-8 text");
  }
  for (const Benchmark::Share& script : benchmark.scripts)
    require(script.transactions > 0 && names.count(script.name) > 0, "a script has a weight");
}

void fuzz(std::string_view text) {
  try {
    Strings lines = split(text, '\n');
    LogOptions options;
    // A first line that begins with an escape stands in for --log-line-prefix.
    if (starts_with(lines.front(), "%")) options.line_prefix = lines.front();
    const LoggedMix mix = make_mix(options, [&](const auto& sink) {
      return history::read_texts({std::string(text)}, options, sink);
    });
    check(make_benchmark(mix, "fuzz", nullptr));
  } catch (const UsageError& error) {
    require(*error.what() != '\0', "a refusal says why");
  }
}

}  // namespace
}  // namespace pgconc::import

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pgconc::import::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
