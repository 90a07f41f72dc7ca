#pragma once

#include "marks.hpp"

namespace pgconc::db {

/// Drops objects that are pgconc's, in whatever order works. It never cascades.
Schema::Removal drop_objects(Session& session, std::vector<Marks::Object> objects);

}  // namespace pgconc::db
