#pragma once

#include <set>

#include "pgconc/app/conversation.hpp"
#include "pgconc/app/http.hpp"

/// What `pgconc record` keeps, in the folder `requests` beside its config file: each request as it
/// is sent again, and an index with a line for each.
namespace pgconc::app {

/// More are refused.
inline constexpr std::size_t most_requests = 20'000;

/// The path of a request's target, with ":id" for each part that has a digit or an escape, or that
/// `is_value` knows. "v2" stays.
std::string folded_path(std::string_view target,
                        const std::function<bool(const std::string&)>& is_value = {});

/// Whether a route is that of the pattern, whose ":id" fits any part. Both are split at "/".
bool route_fits(const Strings& pattern, const Strings& route);

/// What was committed to one table. Rows are as the server writes them: (1,"a b",).
struct RowChanges {
  std::string table;  ///< as SQL
  Strings removed;
  Strings added;
};

struct RecordedRequest {
  std::string route;  ///< "POST /orders/:id/pay"
  HttpAnswer answer;
  std::int64_t time = 0;  ///< seconds since 1970
  double took_ms = 0;
  bool works_late = false;  ///< some statement came after the answer
  std::string obstacle;     ///< why it cannot be played again; empty if it can
  std::vector<ProxiedStatement> statements;
  std::size_t before_answer = 0;            ///< how many of them came then
  std::vector<RowChanges> earlier_changes;  ///< since the request before
  std::vector<RowChanges> changes;
};

/// What is known of a recording as a whole.
struct Surroundings {
  /// With the words folded that other requests have shown to be values.
  std::string route_of(const std::string& route) const;

  /// Those with an ":id" that stood for several words. Other routes that fit one are taken for it,
  /// since a request that is refused may never have sent its word to the database.
  std::set<std::string> slug_routes;
  /// The starts of paths, up to a word that some request looked up. Not each that has it does.
  std::set<std::string> slug_places;
  std::set<std::string> idle_statements;          ///< that the application sends with no request
  bool is_cut_short = false;                      ///< by a failure
  std::set<std::string> idle_tables;              ///< that those write
  std::map<std::string, std::int64_t> sequences;  ///< the last value of each, by its name as SQL
};

/// Throws `UsageError` unless the folder is missing, empty, or an earlier recording's.
void check_recording_folder(const std::string& folder);

/// An earlier recording stays whole until `finish`. Every call may throw `RunError`.
class RecordingWriter {
 public:
  explicit RecordingWriter(const std::string& folder);
  ~RecordingWriter();

  void add(const HttpRequest& request, const RecordedRequest& recorded);
  /// False if it is cut short, and an earlier one stays for that reason.
  bool finish(const Surroundings& surroundings);

 private:
  std::string folder_;
  std::string draft_;
  Descriptor index_;
  std::size_t count_ = 0;
};

/// These two throw `UsageError`. The second visits the requests in their order.
Surroundings read_surroundings(const std::string& folder);
void read_requests(const std::string& folder, const std::function<void(RecordedRequest&&)>& visit);
/// The file with the bytes of a request, counted from 0.
std::string request_file(const std::string& folder, std::size_t number);

}  // namespace pgconc::app
