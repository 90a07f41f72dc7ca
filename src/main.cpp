#include <filesystem>

#include "pgconc/cli/cli.hpp"

int main(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  // A link of that name stands in for pgbench.
  if (std::filesystem::path(argv[0]).filename() == "pgbench")
    arguments.insert(arguments.begin(), "pgbench");
  return pgconc::cli::run(arguments);
}
