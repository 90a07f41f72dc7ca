#pragma once

#include "../play/player.hpp"

/// Which splits of a pair must give the same, so that one of them is enough.
namespace pgconc::explore {

/// The steps of the first to run in `serial` that do the same whether the other runs before them or
/// after them, and that cannot make it wait. `reversed` is the other serial order.
std::set<std::size_t> inert_steps(const Play& serial, const Play& reversed, const Footprint& rival,
                                  std::size_t level);

/// Of a split at read committed: whether a snapshot could give its pair an outcome that no split at
/// this level gives. It can if one waited, failed or gave way, or may have passed over a lock. A
/// wait to update what the other updates does not count, since higher levels then abort one.
bool has_friction(const Play& split, const Catalog& catalog);

/// Of a split of a pair: the latest pause that must give the same. Once the other waits, and has
/// committed nothing, it does not matter how much more the paused one has done before it lets go.
std::size_t last_like_pause(const Play& split);

}  // namespace pgconc::explore
