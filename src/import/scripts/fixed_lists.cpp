#include "draft.hpp"

namespace pgconc::import {
namespace {

constexpr std::size_t longest_fixed_list = 10;

/// Undoes `append_element`. Text that had escapes goes to `storage`.
std::vector<LoggedValue> elements_of(const LoggedValue& list, std::deque<std::string>& storage) {
  const LoggedValue::Kind kind = list.kind == LoggedValue::Kind::number_list
                                     ? LoggedValue::Kind::number
                                     : LoggedValue::Kind::parameter;
  std::vector<LoggedValue> elements;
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
  const Input& input = draft.inputs[index];
  if (draft.shape.steps[input.step].form->parts[input.part].kind != FormPart::Kind::in_list)
    return 0;
  std::size_t length = 0;
  for (const std::vector<LoggedValue>& row : draft.rows) {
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
    for (std::vector<LoggedValue>& row : draft.rows) {
      const std::vector<LoggedValue> elements = elements_of(row[i], draft.elements);
      row.insert(row.erase(row.begin() + at), elements.begin(), elements.end());
    }
  }
}

}  // namespace pgconc::import
