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

  /// The calls with which a connection starts its blocks of those sequences anew. With no
  /// connection, it gets the next block when it first draws, so that ids follow that order.
  Strings rewinding(const std::set<std::string>& names,
                    std::optional<std::size_t> connection) const;
  /// The statements that `rewinding` relies on.
  Strings enlarging(const std::set<std::string>& names) const;

 private:
  struct Sequence {
    std::string name;  ///< as SQL
    std::int64_t first = 0;
    std::int64_t increment = 1;
    std::int64_t block = 1;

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
