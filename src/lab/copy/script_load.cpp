#include "script_load.hpp"

#include <fmt/core.h>

#include <fstream>

#include "../programs.hpp"
#include "creation.hpp"
#include "error_policy.hpp"

namespace pgconc::lab {
namespace {

constexpr const char* first_database = "pgconc_loaded";

/// Every connection that psql makes asks for this role, and then gives it up again. Only this
/// cluster has it, so any other server ends the connection before its first statement, however
/// the \connect is spelled.
constexpr const char* gate_role = "pgconc_loads_only_its_own_cluster";

/// The script lacked something that the next try will have.
struct StartAgain : std::exception {};

/// By its look. A file that it includes may read any.
bool may_read_variable(const std::string& path, const std::string& name) {
  const Strings signs = {":" + name, ":'" + name, ":\"" + name, ":{?" + name,
                         "\\i ",     "\\ir ",     "\\include"};
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (any_of(signs, [&](const std::string& sign) { return has_text(line, sign); })) return true;
  }
  return false;
}

class ScriptLoad {
 public:
  ScriptLoad(const LoadFile& script, Cluster& cluster, const Loading& loading)
      : script_(script),
        cluster_(cluster),
        loading_(loading),
        source_(*loading.options.source),
        summary_(summarize_dump(script.path, loading.stop)),
        session_(cluster.target(), &loading.stop),
        major_(session_.server_version() / 10000) {}

  LoadedScript run() {
    // This class drops databases and roles by the dozen, so it must be sure where it is.
    if (!starts_with(session_.query("SHOW data_directory").text(), cluster_.folder()))
      throw RunError("the connection for the load did not reach the throwaway cluster");
    if (summary_.is_cut_short) {
      throw RunError(source_.name() + " is cut short: pg_dump's closing comment is missing");
    }
    for (const auto& [name, value] : source_.variables()) {
      if (value || summary_.is_dump || !may_read_variable(script_.path, name)) continue;
      loading_.options.warn(fmt::format(
          "{} is loaded once for all cells, so it does not get :{}, which has several values. "
          "--setup gets each of them.",
          source_.name(), name));
    }
    summary_.roles.insert(gate_role);
    omitted_ = summary_.demotions;
    for (bool done = false; !done;) {
      prepare();
      try {
        omitted_.empty() ? run_psql(script_) : run_psql(without_omitted());
        done = true;
      } catch (const StartAgain&) {
        clear();
      }
    }
    undo_server_settings();
    LoadedScript loaded{filled_database(), std::nullopt, {}};
    if (loaded.database == first_database) loaded.database_options = encoding_option();
    if (const auto found = stand_ins_.find(loaded.database); found != stand_ins_.end())
      loaded.database_options = found->second;
    loaded.settings = settings_of(loaded.database);
    db::Session filled(target_of(loaded.database), &loading_.stop);
    use_encoding(filled, summary_.encoding);
    grant_again(filled, failed_grants_);
    return loaded;
  }

 private:
  db::Target target_of(const std::string& database) const {
    db::Target target = cluster_.target();
    target.set("dbname", database);
    return target;
  }

  /// pg_dump writes in its database's encoding, unless it was told to use one that only clients
  /// have.
  std::string encoding_option() const {
    constexpr std::string_view of_clients[] = {"",    "SJIS", "SHIFT_JIS_2004", "BIG5",
                                               "GBK", "UHC",  "GB18030",        "JOHAB"};
    const bool is_servers = !contains(of_clients, summary_.encoding);
    return "ENCODING = " + db::quote_name(is_servers ? summary_.encoding : "UTF8");
  }

  void prepare() {
    create_empty_database(encoding_option(), major_, loading_.options, [&](const std::string& all) {
      session_.query(fmt::format("CREATE DATABASE {} {}", first_database, all));
    });
    db::Session first(target_of(first_database), &loading_.stop);
    first.query("SET synchronous_commit = off");
    use_encoding(first, summary_.encoding);
    provide_roles(first, summary_.roles);
    provide_schemas(first, summary_.schemas);
    for (const auto& [database, options] : stand_ins_) {
      // The DROP DATABASE of a dump with --clean cannot drop a template.
      const std::string create =
          "CREATE DATABASE " + db::quote_name(database) + " IS_TEMPLATE true ";
      create_empty_database(options, major_, loading_.options,
                            [&](const std::string& rest) { session_.query(create + rest); });
    }
  }

  /// Removes all that the script made.
  void clear() {
    session_.reconnect(target_of("template1"));
    session_.query(
        "SET client_min_messages = error; DELETE FROM pg_subscription; "
        "UPDATE pg_database SET datistemplate = false WHERE datname !~ '^template[01]$'; "
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()");
    for (const std::string& name : names("SELECT datname FROM pg_database WHERE NOT datistemplate"))
      session_.query("DROP DATABASE " + db::quote_name(name));
    // In the server, since a name may be in any encoding.
    session_.query(
        "DO $$ DECLARE r name; BEGIN FOR r IN SELECT rolname FROM pg_roles WHERE oid >= 16384 LOOP "
        "EXECUTE format('DROP OWNED BY %1$I; DROP ROLE %1$I', r); END LOOP; END $$");
    session_.query("CREATE DATABASE postgres TEMPLATE = template0");
    session_.reconnect(cluster_.target());
  }

  Strings names(const std::string& sql) {
    Strings found;
    for (const db::Rows::Row& row : session_.query(sql).rows) found.push_back(row[0].value_or(""));
    return found;
  }

  LoadFile without_omitted() const {
    Descriptor file = unnamed_file();
    std::string lines;
    const auto write = [&](const std::string& line) {
      lines.append(line).push_back('\n');
      if (lines.size() > 1U << 20U) append(file, std::exchange(lines, {}));
    };
    rewrite_dump(script_.path, omitted_, write, loading_.stop);
    append(file, lines);
    return written_file(std::move(file));
  }

  ClientProgram psql(const LoadFile& script) const {
    Strings arguments = {find_client_programs("psql", major_, cluster_.programs()).front().path,
                         "--no-psqlrc", "--no-password"};
    for (const auto& [name, value] : source_.variables()) {
      if (value) arguments.push_back(fmt::format("--set={}={}", name, *value));
    }
    // By its own path where it has one, from which \ir starts.
    arguments.insert(arguments.end(),
                     {"--set=ECHO=errors", "--file=" + (script.unnamed ? "-" : script.path)});
    ClientProgram program(arguments);
    if (script.unnamed) program.read_from(script.path);
    // As variables, they also hold for the programs that the script starts with \!.
    for (const auto& [keyword, value] : target_of(first_database).keywords()) {
      const std::map<std::string, std::string> variables = {
          {"host", "PGHOST"}, {"port", "PGPORT"}, {"user", "PGUSER"}, {"dbname", "PGDATABASE"}};
      if (variables.count(keyword) > 0) program.set_variable(variables.at(keyword), value);
    }
    program.without_network()
        .set_variable("PGOPTIONS",
                      fmt::format("-c role={} -c role=none -c synchronous_commit=off", gate_role))
        .set_variable("PGPASSFILE", "/dev/null/none")
        .set_variable("PGSERVICEFILE", "/dev/null")
        .set_variable("PGCONNECT_TIMEOUT", "10");
    return program;
  }

  void run_psql(const LoadFile& script) {
    ErrorReader reader;
    ErrorPolicy policy(source_.name(), summary_, major_, true);
    std::optional<LoadError> latest;
    const auto judge = [&](const std::vector<LoadError>& errors) {
      for (const LoadError& error : errors) {
        latest = error;
        if (has_stand_in(error)) continue;
        if (policy.forgives(error)) {
          if (!error.is({"copy "})) continue;
          // psql would go on to read the rows as statements.
          if (omitted_.insert(error.statement).second) throw StartAgain();
        }
        if (can_provide_for(error)) throw StartAgain();
        policy.fail(error);
      }
    };
    const Descriptor output = unnamed_file();
    ClientProgram program = psql(script);
    program.write_to(output);
    const bool reached_end = program.run(loading_.stop, [&](const ClientProgram::News& news) {
      judge(reader.read(news.lines));
      loading_.report(news.bytes_read, script.size);
    });
    judge(reader.finish());
    // The script's own ON_ERROR_STOP forgives nothing.
    if (!reached_end && latest) policy.fail(*latest);
    if (!reached_end)
      throw RunError(fmt::format("{}: psql failed: {}", source_.name(), program.first_errors()));
    // A COMMIT that follows an error says only this.
    std::ifstream tags(path_of(output));
    for (std::string tag; std::getline(tags, tag);) {
      if (tag == "ROLLBACK") policy.fail_if_any_forgiven();
    }
    failed_grants_ = policy.failed_grants();
    for (const std::string& warning : policy.warnings()) loading_.options.warn(warning);
  }

  bool has_stand_in(const LoadError& error) const {
    return starts_with(error.statement, "CREATE DATABASE ") &&
           stand_ins_.count(sql::created_database(error.statement)) > 0;
  }

  /// Notes a role or a database that the next try must find. False if that would be nothing new.
  bool can_provide_for(const LoadError& error) {
    if (const std::optional<std::string> role = error.missing("role"))
      return summary_.roles.insert(*role).second;
    // Most likely for a locale or a tablespace that is not here.
    if (!summary_.is_dump || !starts_with(error.statement, "CREATE DATABASE ")) return false;
    return stand_ins_
        .emplace(sql::created_database(error.statement),
                 sql::read_properties(error.statement).options)
        .second;
  }

  /// The results must be those of the settings that they record.
  void undo_server_settings() {
    session_.recover();
    const Strings changed =
        names("SELECT name FROM pg_file_settings WHERE sourcefile LIKE '%/postgresql.auto.conf'");
    if (changed.empty()) return;
    session_.query("ALTER SYSTEM RESET ALL");
    cluster_.restart({}, loading_.stop);
    session_.reconnect(cluster_.target());
    loading_.options.warn(
        fmt::format("{} changes {} with ALTER SYSTEM, which was undone. Use --set.", source_.name(),
                    join(changed, ", ")));
  }

  std::string filled_database() {
    Strings with_tables;
    std::string with_functions = first_database;
    for (const std::string& name : names("SELECT datname FROM pg_database WHERE datallowconn")) {
      const db::Rows has = db::Session(target_of(name), &loading_.stop)
                               .query(
                                   "SELECT EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid >= "
                                   "16384 AND relkind IN ('r', 'p')), EXISTS (SELECT FROM "
                                   "pg_catalog.pg_proc WHERE oid >= 16384)");
      if (has.is_true(0, 0)) with_tables.push_back(name);
      if (has.is_true(0, 1)) with_functions = name;
    }
    if (with_tables.size() <= 1) return with_tables.empty() ? with_functions : with_tables.front();
    std::sort(with_tables.begin(), with_tables.end());
    throw RunError(fmt::format(
        "{} creates tables in {} databases ({}), and a run uses one. Dump that one with pg_dump, "
        "or remove the \\connect lines",
        source_.name(), with_tables.size(),
        replace_all(join(with_tables, ", "), first_database, "the one that it starts in")));
  }

  Strings settings_of(const std::string& database) {
    if (names("SELECT 1 FROM pg_db_role_setting WHERE setrole = 0").empty()) return {};
    const Descriptor sql = unnamed_file();
    ClientProgram dump({find_client_programs("pg_dump", major_, cluster_.programs()).front().path,
                        "--create", "--schema-only", "--exclude-schema=*"});
    if (!dump.connect_to(target_of(database)).write_to(sql).run(loading_.stop))
      throw RunError("cannot read the loaded database's settings: " + dump.first_errors());
    return sql::read_properties(content_of(sql)).settings;
  }

  const LoadFile& script_;
  Cluster& cluster_;
  const Loading& loading_;
  const DataSource& source_;
  DumpSummary summary_;
  db::Session session_;
  int major_;
  /// Databases that the script cannot create here, each with its encoding and locale.
  std::map<std::string, std::string> stand_ins_;
  std::set<std::string> omitted_;  ///< statements of a dump that psql must not see
  Strings failed_grants_;
};

}  // namespace

LoadedScript load_script(const LoadFile& script, Cluster& cluster, const Loading& loading) {
  return ScriptLoad(script, cluster, loading).run();
}

}  // namespace pgconc::lab
