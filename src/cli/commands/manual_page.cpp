#include <fmt/core.h>

#include "help.hpp"
#include "pgconc/bench/environment.hpp"

namespace pgconc::cli {
namespace {

constexpr std::string_view description = R"(.SH DESCRIPTION
.B pgconc
runs inserts, updates, row locks or your own pgbench scripts at each isolation level, retries
conflicts as an application would, checks the tables against what it counted, and names the
bottleneck.
With no target it starts a throwaway PostgreSQL cluster, and removes it at the end.
Results go to standard output, and all else to standard error.
.SH OPTIONS
Defaults are in brackets.
A duration carries a unit, as in 500us, 10ms, 30s or 2h.
Each long name is also a key of config files.
.TP
\fB\-\-help\fR, \fB\-\-help\-all\fR, \fB\-\-version\fR
Describe a command, list every option, or name the versions of pgconc and its libraries
)";

constexpr std::string_view ending = R"(.SH ENVIRONMENT
.TP
.BR PGHOST ", " PGHOSTADDR ", " PGPORT ", " PGSERVICE ", " PGDATABASE ", " PGUSER
Any of these names a target, as for psql, whose other variables and files also apply.
With \-\-copy\-from they describe the source instead.
.TP
.B TMPDIR
Where the throwaway cluster goes.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I $XDG_STATE_HOME/pgconc/last.json
The last run, by default below
.IR \(ti/.local/state .
.SH SEE ALSO
.BR pgbench (1),
.BR psql (1),
and the full manual, which is installed in
.IR share/doc/pgconc .
)";

/// Keeps hyphens and quotes as they are typed, so that they can be copied.
std::string escaped(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

/// The first mark keeps a full stop from starting a request.
std::string paragraph(std::string_view text) {
  return fmt::format("\\&{}\n", escaped(one_line(text)));
}

std::string verbatim(const Strings& lines) {
  std::string text = ".nf\n";
  for (const std::string& line : lines) text += paragraph(line);
  return text + ".fi\n";
}

std::string option_entry(const Option& option) {
  Strings names;
  for (const std::string& spelling : option.spellings())
    names.push_back(fmt::format("\\fB{}\\fR", escaped(spelling)));
  const char* const gap = option.needs_value() ? " " : "";
  return fmt::format(".TP\n{}{}\\fI{}\\fR\n{}", join(names, ", "), gap, escaped(option.value),
                     paragraph(option.help));
}

std::string command_entry(const Subcommand& command) {
  std::string text = fmt::format(".TP\n\\fB{}\\fR\n{}", escaped(usage_of(command)),
                                 paragraph(fmt::format("{}.", command.help)));
  Strings names;
  std::string entries;
  for (const Option& option : options_of(command.id)) {
    names.push_back(option.dashed());
    entries += option_entry(option);
  }
  if (command.id != in::pgbench)
    return names.empty() ? text : text + paragraph("Takes " + join(names, ", ") + ".");
  text += paragraph(fmt::format("Its exit status: {} Its options:", pgbench_exit_statuses));
  return text + ".RS\n" + entries + ".RE\n";
}

}  // namespace

std::string manual_page() {
  Strings usages;
  Strings examples;
  std::string others;
  for (const Subcommand& command : commands()) {
    usages.push_back(usage_of(command));
    for (const std::string& example : examples_of(command)) examples.push_back(example);
    if (!command.name.empty()) others += command_entry(command);
  }
  std::string options;
  for (const OptionGroup& group : groups_of(in::pgconc)) {
    options += ".SS\n" + paragraph(group.title);
    for (const Option& option : group.options) options += option_entry(option);
  }
  return fmt::format(
      ".TH PGCONC 1 \"\" \"pgconc {}\"\n.nh\n.ad l\n.SH NAME\npgconc \\- {}\n.SH SYNOPSIS\n{}{}{}"
      ".SH COMMANDS\n{}.SH EXIT STATUS\n{}.SH EXAMPLES\n{}{}",
      bench::describe_environment().version, escaped(commands().front().help), verbatim(usages),
      description, options, others, paragraph(exit_statuses), verbatim(examples), ending);
}

}  // namespace pgconc::cli
