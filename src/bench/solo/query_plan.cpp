#include "query_plan.hpp"

#include <rapidjson/document.h>

#include <regex>

#include "pgconc/sql/rewrite.hpp"

namespace pgconc::bench {
namespace {

using PlanNode = rapidjson::Value;

std::string text_at(const PlanNode& node, const char* key) {
  const auto member = node.FindMember(key);
  return member != node.MemberEnd() && member->value.IsString() ? member->value.GetString() : "";
}

double number_at(const PlanNode& node, const char* key) {
  const auto member = node.FindMember(key);
  return member != node.MemberEnd() && member->value.IsNumber() ? member->value.GetDouble() : 0;
}

QueryPlan::Filtered filter_of(const PlanNode& node, const char* key, const std::string& table,
                              bool is_joined) {
  QueryPlan::Filtered scan{table};
  const double rows = number_at(node, "Actual Rows");
  // A join may throw most of them away.
  if (rows > 0 && !is_joined) scan.kept = rows / (rows + number_at(node, "Rows Removed by Filter"));
  // The server writes "(a = 1)", "((a)::text = 'x')" and "(lower(a) = 'x')".
  static const std::regex comparison(
      R"(\((?:(\w+|"[^"]+")|\((\w+|"[^"]+")\)::[a-z ]+|(\w+\(\(?\w+(?:\)::text)?\))) (=|[<>]=?) )");
  const std::string filter = sql::without_values(text_at(node, key)).substr(0, 2000);
  for (std::sregex_iterator match(filter.begin(), filter.end(), comparison), end; match != end;
       ++match) {
    add_once(match->str(4) == "=" ? scan.equal : scan.ranges,
             match->str(1) + match->str(2) + match->str(3));
  }
  scan.is_lookup = scan.equal.size() == 1 && scan.ranges.empty() && !has_text(filter, " OR ");
  scan.planned_rows = number_at(node, "Plan Rows");
  return scan;
}

/// Returns the node's outline. `table` is that of a bitmap scan above it.
std::string read_node(const PlanNode& node, std::string table, bool is_joined, QueryPlan& plan) {
  const std::string type = text_at(node, "Node Type");
  const std::string index = text_at(node, "Index Name");
  const std::string own_table = text_at(node, "Relation Name");
  if (!own_table.empty()) table = own_table;
  std::string outline = type == "ModifyTable" ? text_at(node, "Operation") : type;
  if (outline == "Insert") plan.inserts_into.push_back(table);
  if (!index.empty()) outline += " using " + index;
  if (!own_table.empty()) outline += " on " + table;
  if (type == "Seq Scan" || !index.empty()) add_once(plan.scans, {table, index});
  if (type == "Seq Scan") plan.seq_scans.push_back(filter_of(node, "Filter", table, is_joined));
  if (filter_of(node, "Index Cond", table, is_joined).is_lookup) plan.lookups.push_back(index);
  const auto children = node.FindMember("Plans");
  if (children == node.MemberEnd() || !children->value.IsArray()) return outline;
  Strings below;
  for (const PlanNode& child : children->value.GetArray()) {
    if (!child.IsObject()) continue;
    if (type == "ModifyTable" && text_at(child, "Parent Relationship") != "InitPlan" &&
        (text_at(node, "Operation") != "Insert" ||
         text_at(node, "Conflict Resolution") == "UPDATE"))
      plan.changes[table] += number_at(child, "Plan Rows");
    below.push_back(read_node(child, table, is_joined || node.HasMember("Join Type"), plan));
  }
  return outline + " (" + join(below, ", ") + ")";
}

}  // namespace

QueryPlan read_query_plan(const std::string& json) {
  rapidjson::Document document;
  QueryPlan plan;
  if (document.Parse(json.c_str()).HasParseError() || !document.IsArray() || document.Empty() ||
      !document[0].IsObject() || !document[0].HasMember("Plan") || !document[0]["Plan"].IsObject())
    return plan;
  const PlanNode& top = document[0]["Plan"];
  plan.outline = read_node(top, "", false, plan);
  if (!top.HasMember("Shared Hit Blocks")) return plan;
  plan.rows = number_at(top, "Actual Rows");
  double buffers = 0;
  for (const char* key :
       {"Shared Hit Blocks", "Shared Read Blocks", "Local Hit Blocks", "Local Read Blocks"})
    buffers += number_at(top, key);
  plan.buffers = static_cast<std::int64_t>(buffers);
  return plan;
}

}  // namespace pgconc::bench
