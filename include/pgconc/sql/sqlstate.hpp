#pragma once

#include <string_view>

/// The SQLSTATEs that pgconc acts on, named as in the appendix of PostgreSQL's manual.
namespace pgconc::sqlstate {

inline constexpr std::string_view connection_exception = "08000";
inline constexpr std::string_view unable_to_establish_connection = "08001";
inline constexpr std::string_view connection_failure = "08006";
inline constexpr std::string_view transaction_resolution_unknown = "08007";
inline constexpr std::string_view protocol_violation = "08P01";
inline constexpr std::string_view feature_not_supported = "0A000";
inline constexpr std::string_view invalid_parameter_value = "22023";
inline constexpr std::string_view active_sql_transaction = "25001";
inline constexpr std::string_view read_only_sql_transaction = "25006";
inline constexpr std::string_view in_failed_sql_transaction = "25P02";
inline constexpr std::string_view invalid_password = "28P01";
inline constexpr std::string_view invalid_transaction_termination = "2D000";
inline constexpr std::string_view serialization_failure = "40001";
inline constexpr std::string_view statement_completion_unknown = "40003";
inline constexpr std::string_view deadlock_detected = "40P01";
inline constexpr std::string_view insufficient_privilege = "42501";
inline constexpr std::string_view syntax_error = "42601";
inline constexpr std::string_view undefined_column = "42703";
inline constexpr std::string_view undefined_object = "42704";
inline constexpr std::string_view duplicate_object = "42710";
inline constexpr std::string_view duplicate_function = "42723";
inline constexpr std::string_view ambiguous_function = "42725";
inline constexpr std::string_view datatype_mismatch = "42804";
inline constexpr std::string_view wrong_object_type = "42809";
inline constexpr std::string_view undefined_function = "42883";
inline constexpr std::string_view unique_violation = "23505";
inline constexpr std::string_view undefined_table = "42P01";
inline constexpr std::string_view undefined_parameter = "42P02";
inline constexpr std::string_view duplicate_prepared_statement = "42P05";
inline constexpr std::string_view duplicate_table = "42P07";
inline constexpr std::string_view invalid_table_definition = "42P16";
inline constexpr std::string_view invalid_object_definition = "42P17";
inline constexpr std::string_view indeterminate_datatype = "42P18";
inline constexpr std::string_view object_in_use = "55006";
inline constexpr std::string_view query_canceled = "57014";
inline constexpr std::string_view raise_exception = "P0001";
inline constexpr std::string_view assert_failure = "P0004";

/// The first two characters of a code.
namespace classes {
inline constexpr std::string_view connection_exception = "08";
inline constexpr std::string_view feature_not_supported = "0A";
inline constexpr std::string_view cardinality_violation = "21";
inline constexpr std::string_view integrity_constraint_violation = "23";
inline constexpr std::string_view invalid_transaction_state = "25";
inline constexpr std::string_view invalid_sql_statement_name = "26";
inline constexpr std::string_view invalid_authorization = "28";
inline constexpr std::string_view dependent_objects_still_exist = "2B";
inline constexpr std::string_view invalid_transaction_termination = "2D";
inline constexpr std::string_view invalid_cursor_name = "34";
inline constexpr std::string_view savepoint_exception = "3B";
inline constexpr std::string_view invalid_catalog_name = "3D";
inline constexpr std::string_view invalid_schema_name = "3F";
inline constexpr std::string_view transaction_rollback = "40";
inline constexpr std::string_view syntax_error_or_access_rule_violation = "42";
inline constexpr std::string_view with_check_option_violation = "44";
inline constexpr std::string_view insufficient_resources = "53";
inline constexpr std::string_view object_not_in_prerequisite_state = "55";
inline constexpr std::string_view operator_intervention = "57";
inline constexpr std::string_view system_error = "58";
}  // namespace classes

/// Whether `code` is of this class, or is this code.
constexpr bool is_in(std::string_view code, std::string_view code_or_class) {
  return code.substr(0, code_or_class.size()) == code_or_class;
}

/// The transaction lost to another, and a new attempt may succeed.
constexpr bool is_conflict(std::string_view code) {
  return code == serialization_failure || code == deadlock_detected;
}

/// A syntax error, an unknown name or the like, which no other values would cure. A missing
/// privilege is not one, since a policy may refuse one row and accept another.
constexpr bool is_invalid_statement(std::string_view code) {
  return is_in(code, classes::syntax_error_or_access_rule_violation) &&
         code != insufficient_privilege;
}

}  // namespace pgconc::sqlstate
