#pragma once

#include <string>
#include <string_view>

/// A GraphQL application has one path for everything, and answers a failure with HTTP 200.
namespace pgconc::app {

/// Of a request or an answer. A longer one is not taken for GraphQL.
inline constexpr std::size_t longest_graphql_body = std::size_t{1} << 18U;

/// "mutation AddItem", or its first field if it has no name. Empty unless the body is GraphQL.
std::string graphql_operation(std::string_view request_body);

/// What an answer with HTTP 200 amounts to: that, or `results::graphql_refusal` or `graphql_error`.
int graphql_status(std::string_view answer_body);

}  // namespace pgconc::app
