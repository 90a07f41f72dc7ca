#pragma once

#include "pgconc/results/assessment.hpp"
#include "pgconc/results/fields.hpp"

/// The figures of the order-entry task, which is derived from TPC-C.
namespace pgconc::results {

/// The new orders of one run, as the clients counted them and as the tables show them.
struct NewOrders {
  double nopm = 0;             ///< completed in the window, a minute
  std::int64_t committed = 0;  ///< warm-up and drain included
  std::int64_t next_o_id_growth = 0;

  template <typename Field>
  static void fields(const Field& field) {
    field("nopm", &NewOrders::nopm, OfWhole());
    field("committed", &NewOrders::committed, Sum());
    field("next_o_id_growth", &NewOrders::next_o_id_growth, OfWhole());
  }
};

struct OrderEntry {
  std::int64_t warehouses = 0;
  bool paced = false;
  std::optional<Estimate> nopm;
  /// The rest are for paced cells.
  std::optional<double> efficiency;       ///< as a fraction of 12.86 NOPM for each warehouse
  std::vector<RequirementResult> limits;  ///< on each kind of transaction's 90th percentile
  std::optional<bool> sustained;
};

/// The outcome of a paced sweep over sizes.
struct LargestSustained {
  plan::Conditions conditions;       ///< that the sweep's cells share
  std::optional<std::int64_t> cell;  ///< an index into `Results::cells`; none if no size held
};

}  // namespace pgconc::results
