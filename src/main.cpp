#include "pgconc/cli/cli.hpp"

int main(int argc, char** argv) {
  return pgconc::cli::run({argv + 1, argv + argc});
}
