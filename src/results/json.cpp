#include "pgconc/results/json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <type_traits>

#include "pgconc/base/error.hpp"
#include "schema.hpp"

namespace pgconc::results {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
constexpr bool is_plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

/// Turns one object's members into JSON.
class Writer {
 public:
  template <typename T>
  void operator()(const char* key, const T& member) {
    object_[key] = write(member);
  }
  template <typename T>
  void derived(const char* key, const T& value) {
    if (!object_.contains(key)) (*this)(key, value);
  }

  /// Appends the keys of `value` to those written so far, and gives up the object.
  template <typename T>
  Json finish(const T& value) {
    // The schema takes references that a reader can fill. A writer only reads them.
    keys(*this, const_cast<T&>(value));
    return std::move(object_);
  }

 private:
  template <typename T>
  static Json write(const T& value) {
    if constexpr (is_plain<T>) {
      return value;
    } else {
      return Writer().finish(value);
    }
  }
  template <typename T>
  static Json write(const std::optional<T>& value) {
    return value ? write(*value) : Json();
  }
  template <typename T>
  static Json write(const std::shared_ptr<T>& value) {
    return value ? write(*value) : Json();
  }
  template <typename T>
  static Json write(const std::vector<T>& items) {
    Json array = Json::array();
    for (const T& item : items) array.push_back(write(item));
    return array;
  }
  template <typename T, typename Order>
  static Json write(const std::map<std::string, T, Order>& items) {
    Json object = Json::object();
    for (const auto& [key, item] : items) object[key] = write(item);
    return object;
  }
  static Json write(const Histogram::Bucket& bucket) { return {bucket.first, bucket.second}; }
  static Json write(const Interval& interval) { return {interval.low, interval.high}; }
  static Json write(const Histogram& histogram) { return write(histogram.sparse()); }
  static Json write(const plan::Conditions& conditions) { return write(conditions.values()); }
  static Json write(Status status) { return to_text(status); }
  static Json write(Verdict verdict) { return to_text(verdict); }
  static Json write(std::monostate /*null*/) { return {}; }
  static Json write(const plan::AxisValue& value) {
    return std::visit([](const auto& held) { return write(held); }, value);
  }

  Json object_ = Json::object();
};

/// A value of the wrong shape. The path to it is filled in as the reader unwinds.
struct WrongShape : std::runtime_error {
  using std::runtime_error::runtime_error;
  std::string path;
};

/// Fills one object's members from JSON.
class Reader {
 public:
  template <typename T>
  void operator()(const char* key, T& member) {
    const auto found = object_.find(key);
    if (found != object_.end()) read_at(*found, member, [&] { return fmt::format(".{}", key); });
  }
  template <typename T>
  void derived(const char* /*key*/, const T& /*value*/) {}

  template <typename T>
  static void read(const Json& json, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      expect(json.is_boolean(), "true or false");
    } else if constexpr (std::is_integral_v<T>) {
      const bool too_large = json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX;
      expect(json.is_number_integer() && !too_large, "a whole number");
    } else if constexpr (std::is_arithmetic_v<T>) {
      expect(json.is_number(), "a number");
    } else if constexpr (is_plain<T>) {
      expect(json.is_string(), "text");
    } else {
      expect(json.is_object(), "an object");
      static const Strings required = required_keys<T>();
      for (const std::string& key : required) {
        if (!json.contains(key)) throw WrongShape(fmt::format("lacks \"{}\"", key));
      }
      Reader reader(json);
      keys(reader, value);
    }
    if constexpr (is_plain<T>) json.get_to(value);
  }

 private:
  explicit Reader(const Json& object) : object_(object) {}

  static void expect(bool holds, std::string_view shape) {
    if (!holds) throw WrongShape(fmt::format("should be {}", shape));
  }
  template <typename T, typename Step>
  static void read_at(const Json& json, T& value, const Step& step) {
    try {
      read(json, value);
    } catch (WrongShape& damage) {
      damage.path.insert(0, step());
      throw;
    }
  }
  template <typename T>
  static void read_pair(const Json& json, T& first, T& second) {
    expect(json.is_array() && json.size() == 2, "a pair of numbers");
    read(json[0], first);
    read(json[1], second);
  }

  template <typename T>
  static void read(const Json& json, std::optional<T>& value) {
    const bool absent = json.is_null() || (json.is_object() && json.empty());
    value.reset();
    if (!absent) read(json, value.emplace());
  }
  template <typename T>
  static void read(const Json& json, std::shared_ptr<T>& value) {
    if (!json.is_null() && json != Json::object()) read(json, *(value = std::make_shared<T>()));
  }
  template <typename T>
  static void read(const Json& json, std::vector<T>& items) {
    expect(json.is_array(), "a list");
    items.resize(json.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      read_at(json[i], items[i], [&] { return fmt::format("[{}]", i); });
    }
  }
  template <typename T, typename Order>
  static void read(const Json& json, std::map<std::string, T, Order>& items) {
    expect(json.is_object(), "an object");
    for (const auto& item : json.items()) {
      read_at(item.value(), items[item.key()], [&] { return "." + item.key(); });
    }
  }
  static void read(const Json& json, Histogram::Bucket& bucket) {
    read_pair(json, bucket.first, bucket.second);
  }
  static void read(const Json& json, Interval& interval) {
    read_pair(json, interval.low, interval.high);
  }
  static void read(const Json& json, Histogram& histogram) {
    Histogram::Sparse sparse;
    read(json, sparse);
    histogram = Histogram(sparse);
  }
  static void read(const Json& json, plan::Conditions& conditions) {
    plan::Conditions::Map values;
    read(json, values);
    for (auto& [axis, value] : values) conditions.set(axis, std::move(value));
  }
  template <typename Enum>
  static void read_name(const Json& json, Enum& value, Enum last, std::string_view shape) {
    value = Enum();
    while (value < last && json != to_text(value)) value = Enum(static_cast<int>(value) + 1);
    expect(json == to_text(value), shape);
  }
  static void read(const Json& json, Status& status) {
    read_name(json, status, Status::skipped, "ok, failed, interrupted, pending or skipped");
  }
  static void read(const Json& json, Verdict& verdict) {
    read_name(json, verdict, Verdict::not_compared, "a verdict such as faster or slower");
  }
  static void read(const Json& json, plan::AxisValue& value) {
    if (json.is_number_integer()) {
      value = json.get<std::int64_t>();
    } else if (json.is_number()) {
      value = json.get<double>();
    } else if (!json.is_null()) {
      value = json.is_string() ? json.get<std::string>() : json.dump();
    }
  }

  const Json& object_;
};

/// The library copies and prints nested values by recursion.
void refuse_deep_nesting(std::string_view text, const std::string& origin) {
  constexpr int most_levels = 100;
  int levels = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (next == '\\') ++at;
    if (next == '"') in_string = !in_string;
    if (in_string) continue;
    if (next == ']' || next == '}') --levels;
    if ((next == '[' || next == '{') && ++levels > most_levels) {
      throw UsageError(
          fmt::format("{} is not a pgconc results file: its JSON is nested more than "
                      "{} levels deep",
                      origin, most_levels));
    }
  }
}

Json parse(std::string_view text, const std::string& origin) {
  if (trim(text).empty()) throw UsageError(origin + " is empty");
  if (trim(text).front() != '{') {
    throw UsageError(origin + " is not a pgconc results file, which is JSON as -o FILE.json saves");
  }
  refuse_deep_nesting(text, origin);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    // Bytes count from 1, so only an error beyond the last one means that more was expected.
    if (error.byte > text.find_last_not_of(" \t\r\n") + 1) {
      throw UsageError(origin + " is truncated: it ends in the middle of its JSON");
    }
    throw UsageError(fmt::format("{} is not valid JSON: {}", origin, error.what()));
  } catch (const Json::out_of_range& error) {
    throw UsageError(fmt::format("{} is not valid JSON: {}", origin, error.what()));
  }
}

}  // namespace

std::string to_json(const Results& results) {
  Writer writer;
  writer("format", format_version);
  // A server's messages, or a file's name, need not be valid UTF-8.
  return writer.finish(results).dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Results from_json(std::string_view text, const std::string& origin) {
  const Json json = parse(text, origin);
  const auto format = json.find("format");
  if (format == json.end() || !format->is_number_integer() || *format < 1) {
    throw UsageError(origin + " is not a pgconc results file: it has no \"format\" number");
  }
  if (*format > format_version) {
    throw UsageError(fmt::format("{} has format {}, from a newer pgconc; this one reads up to {}",
                                 origin, format->dump(), format_version));
  }
  Results results;
  try {
    Reader::read(json, results);
  } catch (const WrongShape& damage) {
    throw UsageError(fmt::format("{} is damaged, or not a pgconc results file: {} {}", origin,
                                 damage.path.empty() ? "it" : damage.path.substr(1),
                                 damage.what()));
  }
  results.is_assessed = results.complete;
  return results;
}

}  // namespace pgconc::results
