#pragma once

#include "pgconc/engine/sender.hpp"

struct pg_result;

namespace pgconc::engine {

class LibpqRows final : public RowView {
 public:
  explicit LibpqRows(const pg_result* result, std::int64_t dropped = 0)
      : result_(result), dropped_(dropped) {}

  int count() const override;
  std::int64_t total() const override { return dropped_ + count(); }
  int columns() const override;
  const char* name(int column) const override;
  const char* value(int row, int column) const override;

 private:
  const pg_result* result_;
  std::int64_t dropped_;
};

}  // namespace pgconc::engine
