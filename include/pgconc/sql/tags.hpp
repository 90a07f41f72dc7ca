#pragma once

#include <string>
#include <string_view>

namespace pgconc::sql {

/// What sqlcommenter, Rails's query logs and marginalia say in a statement's comments. Each is
/// empty if they do not say it.
struct Tags {
  explicit Tags(std::string_view comments = {});

  std::string request;  ///< the same for all statements of one request or job
  std::string route;    ///< as "jars take": the controller and the action, or the job
  std::string source;   ///< as "app/jars.rb:14"
};

}  // namespace pgconc::sql
