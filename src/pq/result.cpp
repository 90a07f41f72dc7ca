#include "pgconc/pq/result.hpp"

#include <libpq-fe.h>

#include "pgconc/pq/connect.hpp"

namespace pgconc::pq {

std::string_view error_field(const pg_result* result, int code) {
  return or_empty(PQresultErrorField(result, code));
}

Strings first_row(const pg_result* result) {
  Strings values;
  for (int column = 0; PQntuples(result) > 0 && column < PQnfields(result); ++column) {
    values.emplace_back(PQgetvalue(result, 0, column));
  }
  return values;
}

}  // namespace pgconc::pq
