#include "varying_parts.hpp"

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

namespace pgconc::explore {
namespace {

using Texts = std::multiset<std::string>;

/// The members of an object or an array, by their pointers. Null for any other text.
nlohmann::json leaves_of(const std::string& text) {
  if (!starts_with(text, "{") && !starts_with(text, "[")) return {};
  const nlohmann::json parsed = nlohmann::json::parse(text, nullptr, false);
  return parsed.is_structured() ? parsed.flatten() : nlohmann::json();
}

std::string without_indexes(const std::string& pointer) {
  Strings steps = split(pointer, '/');
  for (std::string& step : steps) {
    if (to_integer(step)) step = "*";
  }
  return join(steps, "/");
}

/// Empty unless all the values are JSON.
std::map<std::string, Texts> by_path(const Values& values) {
  std::map<std::string, Texts> paths;
  for (const std::optional<std::string>& value : values) {
    if (!value) continue;
    const nlohmann::json leaves = leaves_of(*value);
    if (leaves.is_null()) return {};
    for (const auto& [pointer, leaf] : leaves.items())
      paths[without_indexes(pointer)].insert(leaf.is_string() ? leaf.get<std::string>()
                                                              : leaf.dump());
  }
  return paths;
}

bool is_clock_or_token(const std::string& text) {
  const auto has_only = [&](std::string_view others, bool takes_letters) {
    return all_of(text, [&](unsigned char c) {
      return (takes_letters ? std::isalnum(c) : std::isdigit(c)) != 0 || contains(others, c);
    });
  };
  if (const std::optional<double> number = to_number(text)) {
    // Seconds since 1970, or a thousandth of them, and so on.
    const double thousands = std::log10(*number / static_cast<double>(std::time(nullptr))) / 3;
    return std::abs(thousands - std::round(thousands)) < 0.01;
  }
  constexpr std::size_t longest_clock = 40;
  // A signed token has colons too.
  return contains(text, ':') && text.size() <= longest_clock ? has_only("-:.+ TZ", false)
                                                             : has_only("+/=_.$:\\-", true);
}

bool differ_by_clock_or_token(const Texts& some, const Texts& others) {
  Strings differing;
  std::set_symmetric_difference(some.begin(), some.end(), others.begin(), others.end(),
                                std::back_inserter(differing));
  return all_of(differing, is_clock_or_token);
}

Texts texts_in(const Values& values) {
  Texts texts;
  for (const std::optional<std::string>& value : values) texts.insert(value.value_or(""));
  return texts;
}

}  // namespace

void VaryingParts::mask(std::optional<std::string>& value) const {
  if (is_whole_) value.reset();
  const nlohmann::json leaves = value && !paths_.empty() ? leaves_of(*value) : nlohmann::json();
  if (leaves.is_null()) return;
  value->clear();
  for (const auto& [pointer, leaf] : leaves.items())
    *value += pointer + (paths_.count(without_indexes(pointer)) > 0 ? " " : leaf.dump());
}

bool VaryingParts::learn(const Values& first, const Values& second) {
  const std::map<std::string, Texts> some = by_path(first);
  const std::map<std::string, Texts> others = by_path(second);
  const auto has_same_shape = [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.size() == b.second.size();
  };
  if (some == others ||
      !std::equal(some.begin(), some.end(), others.begin(), others.end(), has_same_shape)) {
    is_whole_ = true;
    return differ_by_clock_or_token(texts_in(first), texts_in(second));
  }
  bool is_explained = true;
  for (const auto& [path, texts] : some) {
    if (texts == others.at(path)) continue;
    paths_.insert(path);
    is_explained = is_explained && differ_by_clock_or_token(texts, others.at(path));
  }
  return is_explained;
}

}  // namespace pgconc::explore
