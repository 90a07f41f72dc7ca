#include "draft.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t longest_fixed_list = 10;

/// Undoes `append_element`. Text that had escapes goes to `storage`.
std::vector<InputValue> elements_of(const InputValue& list, std::deque<std::string>& storage) {
  const InputValue::Kind kind = list.kind == InputValue::Kind::number_list
                                    ? InputValue::Kind::number
                                    : InputValue::Kind::parameter;
  std::vector<InputValue> elements;
  std::string_view rest = list.text;
  while (take(rest, "{") || take(rest, ",")) {
    if (take(rest, "NULL")) {
      elements.emplace_back();
    } else if (!take(rest, "\"")) {
      elements.push_back({kind, take_while(rest, [](char c) { return c != ',' && c != '}'; })});
    } else {
      std::string& text = storage.emplace_back();
      for (; !take(rest, "\""); rest.remove_prefix(1)) {
        take(rest, "\\");
        text += rest[0];
      }
      elements.push_back({kind, text});
    }
  }
  return elements;
}

/// Zero unless every row has a short list of one length there.
std::size_t fixed_length(const Draft& draft, std::size_t index) {
  if (draft.inputs[index].kind != FormPart::Kind::in_list) return 0;
  std::size_t length = 0;
  for (const std::vector<InputValue>& row : draft.rows) {
    if (!row[index].is_list()) return 0;
    std::deque<std::string> scratch;
    const std::size_t own = elements_of(row[index], scratch).size();
    if (own > longest_fixed_list || (length != 0 && own != length)) return 0;
    length = own;
  }
  return length;
}

}  // namespace

void split_fixed_lists(Draft& draft) {
  for (std::size_t i = draft.inputs.size(); i-- > 0;) {
    const std::size_t length = fixed_length(draft, i);
    if (length == 0) continue;
    const auto at = static_cast<std::ptrdiff_t>(i);
    draft.inputs.insert(draft.inputs.begin() + at, length - 1, Input(draft.inputs[i]));
    for (std::vector<InputValue>& row : draft.rows) {
      const std::vector<InputValue> elements = elements_of(row[i], draft.elements);
      row.insert(row.erase(row.begin() + at), elements.begin(), elements.end());
    }
  }
}

}  // namespace pgconc::import
