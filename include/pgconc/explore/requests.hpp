#pragma once

#include "pgconc/app/application.hpp"
#include "pgconc/explore/explore.hpp"

/// Records the requests of a running application, and plays them against one another. Each server
/// must be a throwaway cluster with a private copy.
namespace pgconc::explore {

struct RecordingTotals {
  std::int64_t requests = 0;
  std::int64_t with_sql = 0;
  std::int64_t writers = 0;
  std::int64_t routes = 0;     ///< of those with SQL
  std::string probe;           ///< the target of a GET that only read, if there was one
  bool connects_late = false;  ///< and not as it starts
  bool is_kept = false;
  std::optional<std::string> early_ending;  ///< as when the traffic fails
};

struct RecordingOrder {
  app::Commands commands;
  std::string folder;
  /// Told the front's address, once requests may come.
  std::function<void(const std::string& url)> ready;
  /// Told of each request, on any thread.
  std::function<void(const std::string& route, int status, const RecordingTotals&)> progress;
};

/// Goes on until the traffic ends, or until a stop. An earlier recording is replaced only by a
/// whole one with SQL. Throws `RunError`, or `Interrupted` before it has begun.
RecordingTotals record(const RecordingOrder& order, site::ServerUnderTest& server,
                       const Stop& stop);

struct RequestInquiry {
  std::string name;
  app::Commands commands;
  std::string folder;  ///< of the recording
  Strings levels;      ///< weakest first
  TimePoint start;     ///< of the budget
  SearchLimits limits;
  bool shows_values = false;
  std::function<void(const SearchProgress&)> progress;      ///< told now and then
  std::function<void(const std::string& summary)> finding;  ///< told of each, as it comes
};

/// With a worker on each server. A stop keeps what has been found. Throws `UsageError`, `RunError`
/// or `Interrupted` only before the search.
results::Exploration explore_requests(const RequestInquiry& inquiry,
                                      site::ServersUnderTest& servers, const Stop& stop);

}  // namespace pgconc::explore
