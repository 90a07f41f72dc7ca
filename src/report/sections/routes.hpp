#pragma once

#include "../model/matrix.hpp"
#include "pgconc/report/document.hpp"

namespace pgconc::report {

/// Where `cells` are an application's, makes a document speak of requests and routes.
void speak_of_requests(const Cells& cells, Document& document);

}  // namespace pgconc::report
