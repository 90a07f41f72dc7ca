#include "../terminal/console.hpp"
#include "help.hpp"

namespace pgconc::cli {

Exit run_generate(const Request& request) {
  const std::string kind = request.operands.empty() ? "" : request.operands.front();
  if (kind != "man" && kind != "bash" && kind != "zsh")
    throw UsageError("say what to generate: man, bash or zsh");
  print_result(kind == "man"    ? manual_page()
               : kind == "bash" ? bash_completion()
                                : zsh_completion());
  return Exit::done;
}

}  // namespace pgconc::cli
