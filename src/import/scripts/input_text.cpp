#include "input_text.hpp"

#include "pgconc/script/value.hpp"

// pgconc sends a variable as a parameter with no type. A literal had a type, and a driver may have
// given its parameter one, so a cast is added where no column tells the server the type.
namespace pgconc::import {
namespace {

class InputWriter {
 public:
  InputWriter(const Draft& draft, std::size_t index)
      : draft_(draft),
        index_(index),
        input_(draft.inputs[index]),
        parts_(draft.shape.steps[input_.step].form->parts),
        part_(parts_[input_.part]),
        before_(part_at(parts_, input_.part - 1)),
        after_(part_at(parts_, input_.part + 1)) {}

  /// `elements` are those of a list that is written out, and empty for one that is an array.
  std::string text(const Strings& elements) const {
    const std::string& cast = part_.text;
    if (part_.kind == FormPart::Kind::value)
      return cast.empty() ? operand(needed_type()) : operand("") + "::" + cast;
    const bool is_in = part_.kind == FormPart::Kind::in_list;
    const bool is_negated = is_in && before_.is("not");
    if (!elements.empty()) {
      const std::string list = join(elements, ", ");
      return is_in ? (is_negated ? "NOT IN (" : "IN (") + list + ")" : "ARRAY[" + list + "]";
    }
    const std::string type = is_in ? "" : element_type();
    const std::string array = operand("") + (!cast.empty()   ? cast + "[]"
                                             : !type.empty() ? "::" + type + "[]"
                                                             : "");
    return is_in ? (is_negated ? "<> ALL (" : "= ANY (") + array + ")" : array;
  }

  std::string element() const {
    if (!part_.text.empty()) return operand("") + part_.text;
    return operand(part_.kind == FormPart::Kind::in_list ? "" : literal_type());
  }

 private:
  template <typename Predicate>
  bool all(Predicate passes) const {
    return input_.filled > 0 && draft_.all_values(index_, passes);
  }
  bool all_are(LoggedValue::Kind kind) const {
    return all([kind](const LoggedValue& value) { return value.kind == kind; });
  }

  std::string operand(const std::string& type) const {
    const std::string cast = type.empty() ? "" : "::" + type;
    if (input_.source == Input::Source::constant) return constant(type);
    const DraftVariable& variable = draft_.variables[input_.variable];
    // Text from \gset is otherwise pasted as SQL in the simple protocol.
    const bool is_quoted = variable.is_returned && !all(is_integer);
    return (is_quoted ? ":'" + variable.name + "'" : ":" + variable.name) + cast;
  }

  std::string constant(const std::string& type) const {
    const LoggedValue& value = draft_.value(0, index_);
    if (value.is_null()) return "NULL";
    const bool is_bare =
        value.kind == LoggedValue::Kind::number || value.kind == LoggedValue::Kind::boolean ||
        (is_number(value) && (input_.role == ValuePosition::Role::limit || type == number_type()));
    std::string text;
    if (is_bare) return std::string(value.text);
    script::append_quoted(text, value.text);
    return text;
  }

  std::string number_type() const {
    if (all(fits_int)) return "int";
    return all(is_integer) ? "bigint" : "numeric";
  }

  std::string literal_type() const {
    return all_are(LoggedValue::Kind::number)    ? number_type()
           : all_are(LoggedValue::Kind::boolean) ? "boolean"
                                                 : "";
  }

  /// Of ARRAY[...]. Empty for one of parameters, which takes its type from its place.
  std::string element_type() const {
    if (after_.is("::")) return "";
    const auto has_numbers = [](const LoggedValue& value) {
      return value.kind == LoggedValue::Kind::number ||
             value.kind == LoggedValue::Kind::number_list;
    };
    if (input_.has_column()) return "";
    if (!all(has_numbers)) return "text";
    std::size_t digits = 0;
    for (const std::vector<LoggedValue>& row : draft_.rows) {
      for (const std::string& element :
           split(replace_all(replace_all(row[index_].text, "{", ""), "}", ""), ',')) {
        if (!element.empty() && !to_integer(element)) return "numeric";
        digits = std::max(digits, element.size());
      }
    }
    return digits > 9 ? "bigint" : "int";
  }

  std::string needed_type() const {
    if (after_.is("::") || (after_.is("as") && input_.function == "cast")) return "";
    const auto is_sign = [](const FormPart& part) {
      return part.is_any({"+", "-", "*", "/", "%"});
    };
    const bool is_operand = is_sign(before_) || is_sign(after_);
    const bool is_typed =
        !is_operand && !input_.in_subquery_values && input_.role != ValuePosition::Role::other;
    if (const std::string type = literal_type(); !type.empty())
      return is_typed && type != "numeric" ? "" : type;
    if (is_typed) return "";
    const std::string& function = input_.function;
    const bool is_argument = before_.is_any({"(", ","}) && after_.is_any({")", ","});
    constexpr std::string_view of_numbers[] = {"greatest", "least", "generate_series", "abs",
                                               "round"};
    const bool takes_any =
        is_argument &&
        (starts_with(function, "concat") || function == "format" || function == "count" ||
         starts_with(function, "num_n") ||
         (starts_with(function, "json") && ends_with(function, "_agg")) ||
         function.find("_build_") != std::string::npos || starts_with(function, "to_json"));
    const bool may_be_number = is_operand || input_.in_subquery_values ||
                               before_.is_any({"then", "else", "select"}) ||
                               (is_argument && contains(of_numbers, function));
    if (may_be_number && all(is_number)) return number_type();
    return takes_any || after_.is("is") ? "text" : "";
  }

  const Draft& draft_;
  std::size_t index_;
  const Input& input_;
  const Parts& parts_;
  const FormPart& part_;
  const FormPart& before_;
  const FormPart& after_;
};

}  // namespace

std::string input_text(const Draft& draft, std::size_t& input) {
  const std::size_t first = input;
  const auto is_in_same_part = [&](const Input& other) {
    return other.step == draft.inputs[first].step && other.part == draft.inputs[first].part;
  };
  Strings elements;
  for (; input < draft.inputs.size() && is_in_same_part(draft.inputs[input]); ++input) {
    if (!is_list(draft, input)) elements.push_back(InputWriter(draft, input).element());
  }
  return InputWriter(draft, first).text(elements);
}

bool is_list(const Draft& draft, std::size_t input) {
  return !draft.all_values(input, [](const LoggedValue& value) { return !value.is_list(); });
}

}  // namespace pgconc::import
