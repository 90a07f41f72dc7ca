#pragma once

#include "race.hpp"

namespace pgconc::explore {

/// `alone` gives the play of the race's trial in which only that connection runs.
std::vector<Cause> causes_of(const Race& race, const Mix& mix, const Noise& noise,
                             const std::function<std::shared_ptr<const Play>(std::size_t)>& alone);

/// For `Race::misread`.
std::optional<std::size_t> first_misread(const Race& race, const Mix& mix, const Noise& noise);

/// As in "lost update". Empty unless the anomaly's steps and writes show which kind it is.
std::string plain_name_of(const Race& anomaly, const Mix& mix);

/// The tables whose rows, read or left, are the first to differ from those of the serial orders.
Tables tables_at_fault(const Race& anomaly, const Mix& mix);

/// Those with a row that two transactions of the play wrote.
Tables tables_with_shared_rows(const Play& play, const Catalog& catalog);

}  // namespace pgconc::explore
