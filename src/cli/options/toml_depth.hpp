#pragma once

#include <string>
#include <string_view>

namespace pgconc::cli {

/// toml++ limits the nesting of arrays and inline tables, but follows a dotted key to any depth, by
/// recursion. Throws `UsageError` for a key with more parts than any config file needs.
void refuse_deep_keys(std::string_view toml, const std::string& file_name);

}  // namespace pgconc::cli
