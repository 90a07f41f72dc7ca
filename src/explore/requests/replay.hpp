#pragma once

#include "row_history.hpp"
#include "statement_book.hpp"

namespace pgconc::explore {

/// What a search needs to know of one recorded request.
struct Replay {
  /// One of its statements.
  struct Access {
    std::optional<std::string> value_of(const RequestStatement::Lookup& lookup) const {
      return lookup.value < values.size() ? values[lookup.value] : std::nullopt;
    }

    const RequestStatement* form = nullptr;
    Values values;
    /// The names of its result's columns, each with the values that are no text.
    std::set<std::pair<std::string, std::string>> returned;
  };

  std::size_t number = 0;
  std::string answer;  ///< see `answer_text`
  Duration time{};     ///< that it took
  bool works_late = false;
  std::size_t course = 0;  ///< the same for all with its route and its answer
  Footprint footprint;
  Footprint prompt_work;  ///< before its answer. Later work may have been a job's.
  std::vector<Access> accesses;
  std::vector<RowHistory::Change> changes;
  /// The next request of its route that read its rows got another answer, as when it took the last.
  bool precedes_refusal = false;
  /// If it wrote nothing, those with which its route did write. The rows of a pair may let it in.
  std::set<std::string> other_answers;
  bool may_only_read =
      false;  ///< it is a GET, and its route gave the same answer with no write too
};

/// "302 /orders/:id"
inline std::string answer_text(const app::HttpAnswer& answer) {
  const std::size_t host = answer.location.find("://");
  const std::size_t path = host == std::string::npos ? 0 : answer.location.find('/', host + 3);
  return std::to_string(answer.status) + " " +
         (path == std::string::npos ? "" : app::folded_path(answer.location.substr(path)));
}

}  // namespace pgconc::explore
