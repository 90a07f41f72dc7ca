#pragma once

#include "../server/stepper.hpp"
#include "catalog.hpp"

namespace pgconc::explore {

/// Gives each connection a block of every sequence, from which it takes the same numbers in every
/// schedule. So no id depends on the order of the statements.
class Sequences {
 public:
  Sequences(db::Session& session, const Catalog& catalog, std::size_t connections);

  /// In a fresh copy: makes each sequence cache a whole block, and has each connection take its
  /// own.
  void hand_out(Stepper& stepper) const;

  /// Looks for sequences that scripts have drawn from, since only those are rewound. True if there
  /// are new ones.
  bool find_used(Stepper& stepper);

  /// The calls with which a connection starts its blocks anew.
  Strings rewinding(std::size_t connection) const;
  /// The statements that `rewinding` relies on.
  Strings enlarging() const;

 private:
  struct Sequence {
    std::string name;  ///< as SQL
    std::int64_t first = 0;
    std::int64_t increment = 1;
    std::int64_t block = 1;
    bool is_used = false;

    std::int64_t start(std::size_t connection) const {
      return first + static_cast<std::int64_t>(connection) * block * increment;
    }
    std::string taking_block(std::size_t connection) const;
    std::string caching() const;
  };

  std::size_t connections_;
  std::vector<Sequence> sequences_;
};

}  // namespace pgconc::explore
