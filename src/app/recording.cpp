#include "pgconc/app/recording.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "pgconc/base/error.hpp"
#include "pgconc/base/ranges.hpp"

namespace nlohmann {

template <>
struct adl_serializer<std::optional<std::string>> {
  static void to_json(json& out, const std::optional<std::string>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<std::string>& value) {
    if (!in.is_null()) value = in.get<std::string>();
  }
};

}  // namespace nlohmann

namespace pgconc::wire {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResultColumn, name, type)

}  // namespace pgconc::wire

namespace pgconc::app {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProxiedReply, columns, rows, row_count, tags, sqlstate, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProxiedStatement, sql, values, reply)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HttpAnswer, status, location)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowChanges, table, removed, added)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordedRequest, route, answer, time, took_ms, works_late,
                                   obstacle, statements, before_answer, earlier_changes, changes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Surroundings, is_cut_short, slug_routes, slug_places,
                                   idle_statements, idle_tables, sequences)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int recording_format = 1;
constexpr const char* requests_name = "requests";
constexpr const char* draft_name = "requests.partial";
constexpr const char* index_name = "index.jsonl";
constexpr const char* surroundings_name = "recording.json";

std::string line_of(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

std::string file_name(std::size_t number) {
  return fmt::format("{}.http", number + 1);
}

Descriptor create(const std::string& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw_system_error("cannot write " + path);
  return file;
}

bool is_recording(const fs::path& folder) {
  std::error_code error;
  return fs::exists(folder / requests_name / surroundings_name, error);
}

void read_lines(const std::string& folder, const char* name,
                const std::function<void(const json&)>& visit) {
  const std::string path = fs::path(folder) / requests_name / name;
  std::ifstream file(path);
  if (!file) throw UsageError(fmt::format("cannot read {}; pgconc record makes it", path));
  std::size_t count = 0;
  try {
    for (std::string line; count <= most_requests && std::getline(file, line); ++count)
      visit(json::parse(line));
  } catch (const json::exception&) {
    count = 0;
  }
  if (count == 0 || count > most_requests) throw UsageError(path + " is damaged; record again");
}

}  // namespace

std::string folded_path(std::string_view target,
                        const std::function<bool(const std::string&)>& is_value) {
  Strings parts = split(target.substr(0, target.find_first_of("?#;")), '/');
  for (std::string& part : parts) {
    const bool is_version = part.size() <= 3 && starts_with(part, "v") && to_integer(&part[1]);
    const auto is_plain = [](unsigned char c) {
      return (c < 128 && std::isalpha(c) != 0) || c == '-' || c == '_' || c == '.';
    };
    if (!part.empty() && !is_version && (!all_of(part, is_plain) || (is_value && is_value(part))))
      part = ":id";
  }
  return join(parts, "/");
}

bool route_fits(const Strings& pattern, const Strings& route) {
  return std::equal(pattern.begin(), pattern.end(), route.begin(), route.end(),
                    [](const std::string& wanted, const std::string& part) {
                      return wanted == part || (wanted == ":id" && !part.empty());
                    });
}

std::string Surroundings::route_of(const std::string& route) const {
  Strings parts;
  for (const std::string& part : split(route, '/')) {
    parts.push_back(part);
    if (slug_places.count(join({parts.begin() + 1, parts.end()}, "/")) > 0) parts.back() = ":id";
  }
  const std::string* const wider = first_where(
      slug_routes, [&](const auto& each) { return route_fits(split(each, '/'), parts); });
  return wider != nullptr ? *wider : join(parts, "/");
}

void check_recording_folder(const std::string& folder) {
  std::error_code error;
  if (!fs::exists(folder, error) || is_recording(folder)) return;
  if (!fs::is_directory(folder, error)) throw UsageError(folder + " is not a folder");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().filename() != draft_name)
      throw UsageError(folder + " has other files; name a new folder, or an earlier recording's");
  }
}

RecordingWriter::RecordingWriter(const std::string& folder)
    : folder_(folder), draft_(fs::path(folder) / draft_name) {
  create_private_folder(folder_);
  fs::remove_all(draft_);
  create_private_folder(draft_);
  index_ = create(draft_ + "/" + index_name);
}

RecordingWriter::~RecordingWriter() {
  std::error_code error;
  fs::remove_all(draft_, error);
  // It goes only if it is empty.
  rmdir(folder_.c_str());
}

void RecordingWriter::add(const HttpRequest& request, const RecordedRequest& recorded) {
  if (!request.write_to(create(draft_ + "/" + file_name(count_++)).get()) ||
      !write_all(index_.get(), line_of(recorded)))
    throw_system_error("cannot write to " + draft_);
}

bool RecordingWriter::finish(const Surroundings& surroundings) {
  if (surroundings.is_cut_short && is_recording(folder_)) return false;
  json whole = surroundings;
  whole["format"] = recording_format;
  write_private(draft_ + "/" + surroundings_name, line_of(whole));
  const fs::path requests = fs::path(folder_) / requests_name;
  fs::remove_all(requests);
  fs::rename(draft_, requests);
  return true;
}

Surroundings read_surroundings(const std::string& folder) {
  Surroundings surroundings;
  read_lines(folder, surroundings_name, [&](const json& whole) {
    if (whole.at("format") != recording_format)
      throw UsageError(fmt::format("the recording in {} is from a later pgconc", folder));
    surroundings = whole.get<Surroundings>();
  });
  return surroundings;
}

void read_requests(const std::string& folder, const std::function<void(RecordedRequest&&)>& visit) {
  const Surroundings surroundings = read_surroundings(folder);
  read_lines(folder, index_name, [&](const json& line) {
    auto request = line.get<RecordedRequest>();
    request.route = surroundings.route_of(request.route);
    visit(std::move(request));
  });
}

std::string request_file(const std::string& folder, std::size_t number) {
  return fs::path(folder) / requests_name / file_name(number);
}

}  // namespace pgconc::app
