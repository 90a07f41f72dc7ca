#pragma once

#include "form.hpp"

namespace pgconc::import {

/// A DO block without its comments, and without the words of its RAISE messages. Either may quote
/// a user's data, and neither changes what the block does. `statement` is the same, classified.
Parts without_remarks(const Parts& parts, const sql::Statement& statement);

}  // namespace pgconc::import
