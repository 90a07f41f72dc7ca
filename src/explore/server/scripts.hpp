#pragma once

#include <deque>

#include "../play/player.hpp"
#include "../tables/sequences.hpp"
#include "program.hpp"
#include "question.hpp"

namespace pgconc::explore {

/// The programs that all of a search's players share.
class Scripts : public Mix {
 public:
  /// `session` is to the database as every play finds it. `asked` must outlive this.
  Scripts(const Question& asked, const Place& place, db::Session&& session);

  /// Each returns the number of a new program. This is one of the question's task.
  std::size_t add_script(std::size_t index);
  /// These throw `UsageError` if the text is no script.
  std::size_t add_version(std::size_t original, const std::string& text, const UniqueKey& index);
  std::size_t add_migration(const workloads::Task& task);

  const Program& program(std::size_t number) const { return programs_[number]; }

  /// What readies a connection for its transaction: a SET, and a query that may be empty.
  std::array<std::string, 2> readying(const Trial& trial, std::size_t connection) const;
  std::string preamble(const Trial& trial, std::size_t connection) const override;
  /// What the queries of `readying` rely on.
  Strings setup() const;

  const Question& question;
  const Sequences sequences;
  const workloads::Task* checker = nullptr;
  Strings false_checks;  ///< the names of those that were false from the start, and are ignored

 private:
  const workloads::Task& add_task(const workloads::TaskSource& source);
  const workloads::Task& add_task_like(const Program& original, const std::string& text);
  std::size_t add_program(Program program);

  std::deque<workloads::Task> tasks_;
  std::deque<Program> programs_;
};

}  // namespace pgconc::explore
