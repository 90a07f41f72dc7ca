// Parses any bytes as a script, and evaluates every command of one that is accepted. Besides a
// sanitizer's report, a finding is an undocumented exception or a broken promise of `parse`.

#include <cstdio>
#include <cstdlib>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"
#include "pgconc/script/evaluator.hpp"

namespace pgconc::script {
namespace {

using Kind = Command::Kind;

void require(bool holds, const char* promise) {
  if (holds) return;
  std::printf("broken promise: %s\n", promise);
  std::fflush(stdout);
  std::abort();
}

void run(const Command& command, const Scope& scope) {
  if (command.kind == Kind::sql) {
    require(command.sql.pieces.size() == command.sql.references.size() + 1,
            "pieces and variables alternate");
    require(command.sql.with_placeholders().empty() == command.sql.is_empty(),
            "only a lone semicolon is empty");
    std::string text;
    substitute(command.sql, scope, text);
  } else if (command.kind == Kind::set || command.kind == Kind::sample ||
             command.kind == Kind::fresh) {
    assign(command, scope);
  } else if (command.kind == Kind::sleep) {
    require(sleep_length(command, scope) >= Duration::zero(), "no sleep is negative");
  } else if (command.kind == Kind::jump_unless) {
    is_true(evaluate(command.expression, scope));
  }
}

void run_every_branch(const Script& script, const Symbols& symbols) {
  // Text reaches variables through -D and \gset; a comment in the script stands in for those.
  std::vector<Variable> variables(symbols.names().size());
  const std::optional<Slot> text = symbols.find("text");
  for (const char* name : {"default_seed", "random_seed", "client_id"}) {
    if (const auto slot = symbols.find(name)) variables[*slot].set(std::int64_t{1});
  }
  Random random;
  for (std::size_t i = 0; i < script.commands.size(); ++i) {
    const Command& command = script.commands[i];
    if (command.kind == Kind::jump || command.kind == Kind::jump_unless) {
      require(i < command.target && command.target <= script.commands.size(), "jumps go forward");
    }
    if (text && command.kind == Kind::sql) variables[*text].set_text(command.sql.comment);
    try {
      run(command, {symbols, variables.data(), random});
    } catch (const EvaluationError& error) {
      require(*error.what() != '\0', "a failure says why");
    }
  }
}

void fuzz(std::string_view text) {
  try {
    Symbols symbols;
    // What follows a NUL stands in for the file of every \sample.
    const std::size_t end = text.find('\0');
    const std::string csv = replace_all(text.substr(end + 1), std::string(1, '\0'), "");
    const Script script =
        parse("input", text.substr(0, end), symbols,
              [&](const std::string& path) { return std::make_shared<Samples>(path, csv); });
    run_every_branch(script, symbols);
    check_variables({&script}, symbols, {});
  } catch (const UsageError& error) {
    require(starts_with(error.what(), "input:"), "a refusal says where");
    require(valid_utf8_prefix(text) < text.size() ||
                valid_utf8_prefix(error.what()) == std::string_view(error.what()).size(),
            "a refusal cuts no character in two");
  }
}

}  // namespace
}  // namespace pgconc::script

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pgconc::script::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
