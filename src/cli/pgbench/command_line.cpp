#include <fmt/core.h>
#include <getopt.h>

#include "flags.hpp"
#include "pgconc/db/target.hpp"

namespace pgconc::cli::pgbench {
namespace {

/// getopt_long is what pgbench reads with, so the same abbreviations and orders work.
class FlagReader {
 public:
  FlagReader() {
    for (Option& flag : options_of(in::pgbench)) {
      const bool has_letter = !flag.aliases.empty();
      const int code = has_letter ? flag.aliases[1] : 256 + static_cast<int>(flags_.size());
      if (has_letter) (letters_ += flag.aliases[1]) += flag.is_flag() ? "" : ":";
      const Option& kept = flags_[code] = std::move(flag);
      long_.push_back(
          {kept.name.c_str(), kept.is_flag() ? no_argument : required_argument, nullptr, code});
    }
    // These abbreviations are clear to pgbench, and pgconc's additions must not spoil them.
    for (const char* start : {"tr", "tra", "tran", "trans", "rep", "sa", "sam", "samp", "sampl"}) {
      ::option same = *first_where(
          long_, [&](const ::option& known) { return starts_with(known.name, start); });
      same.name = start;
      long_.push_back(same);
    }
    long_.push_back({});
  }

  OptionValues read(Strings words) const {
    words.insert(words.begin(), "pgbench");
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    const auto argc = static_cast<int>(argv.size());
    argv.push_back(nullptr);
    OptionValues settings;
    optind = 0;
    for (int code = 0;
         (code = getopt_long(argc, argv.data(), letters_.c_str(), long_.data(), nullptr)) != -1;) {
      if (code == ':' || code == '?') refuse(code, argv[optind - 1]);
      const Option& option = flags_.at(code);
      settings.add(option, option.is_flag() ? "true" : optarg);
      if (option.is(option::names_task)) settings.add(flag::scripts, settings.last(option));
    }
    for (; optind < argc; ++optind) {
      if (settings.has(option::dbname)) {
        throw UsageError(fmt::format("too many command-line arguments (first is \"{}\")",
                                     db::without_password(argv[optind])));
      }
      settings.add(option::dbname, Given{argv[optind], "the database's name", ""});
    }
    return settings;
  }

 private:
  [[noreturn]] void refuse(int code, const std::string& word) const {
    if (const auto known = flags_.find(optopt); known != flags_.end()) {
      throw UsageError(fmt::format("--{} {}", known->second.name,
                                   code == ':' ? "needs a value" : "takes no value"));
    }
    if (optopt != 0) throw UsageError(fmt::format("unknown option '-{:c}'; see --help", optopt));
    Strings names;
    for (const auto& entry : flags_) names.push_back(entry.second.dashed());
    throw UsageError(unknown_name("option", split(word, '=')[0], names));
  }

  std::map<int, Option> flags_;
  std::vector<::option> long_;
  std::string letters_ = ":";  ///< the colon keeps getopt_long from printing
};

}  // namespace

double leading_number(const std::string& text) {
  const double number = std::strtod(text.c_str(), nullptr);
  if (!(number > 0 && number <= 1e10))
    throw UsageError(fmt::format("'{}' is not a number above 0", text));
  return number;
}

OptionValues read_command_line(const Strings& arguments) {
  OptionValues settings = FlagReader().read(arguments);
  const bool initializes = settings.has(flag::initialize);
  const CommandSet mode = initializes ? in::pgbench_init : in::pgbench_run;
  for (const Option& option : options_of(in::pgbench)) {
    if (!settings.has(option) || (option.commands & mode) != 0) continue;
    throw UsageError(fmt::format("--{} cannot be used in {} mode", option.name,
                                 initializes ? "initialization (-i)" : "benchmarking"));
  }
  settings.checked_for(mode);
  return settings;
}

}  // namespace pgconc::cli::pgbench
