#include "input_text.hpp"

#include "pgconc/script/value.hpp"

// pgconc sends a variable as a parameter with no type. A literal had a type, and a driver may have
// given its parameter one, so a cast is added where no column tells the server the type.
namespace pgconc::import {
namespace {

class InputWriter {
 public:
  InputWriter(const Draft& draft, std::size_t index)
      : draft_(draft), index_(index), input_(draft.inputs[index]) {}

  /// `elements` are those of a list that is written out, and empty for one that is an array.
  std::string text(const Strings& elements) const {
    const std::string& cast = input_.cast;
    if (input_.source == Input::Source::computed && input_.kind == FormPart::Kind::value)
      return "(" + with_inputs(draft_, input_.formula) + ")";
    if (input_.kind == FormPart::Kind::value)
      return cast.empty() ? operand(needed_type()) : operand("") + "::" + cast;
    const bool is_in = input_.kind == FormPart::Kind::in_list;
    if (!elements.empty()) {
      const std::string list = join(elements, ", ");
      return is_in ? (input_.is_negated ? "NOT IN (" : "IN (") + list + ")" : "ARRAY[" + list + "]";
    }
    const std::string type = is_in ? "" : element_type();
    const std::string array = operand("") + (!cast.empty()   ? cast + "[]"
                                             : !type.empty() ? "::" + type + "[]"
                                                             : "");
    return is_in ? (input_.is_negated ? "<> ALL (" : "= ANY (") + array + ")" : array;
  }

  std::string element() const {
    if (!input_.cast.empty()) return operand("") + input_.cast;
    return operand(input_.kind == FormPart::Kind::in_list ? "" : literal_type());
  }

 private:
  template <typename Predicate>
  bool all(Predicate passes) const {
    return input_.filled > 0 && draft_.all_values(index_, passes);
  }
  bool all_are(InputValue::Kind kind) const {
    return all([kind](const InputValue& value) { return value.kind == kind; });
  }

  std::string operand(const std::string& type) const {
    const std::string cast = type.empty() ? "" : "::" + type;
    if (input_.source == Input::Source::computed) return with_inputs(draft_, input_.formula);
    if (input_.source == Input::Source::constant)
      return constant(type) + (input_.guessed_type.empty() ? "" : cast);
    const DraftVariable& variable = draft_.variables[input_.variable];
    // Text from \gset is otherwise pasted as SQL in the simple protocol.
    const bool is_quoted = variable.is_returned && !all(is_integer);
    return (is_quoted ? ":'" + variable.name + "'" : ":" + variable.name) + cast;
  }

  std::string constant(const std::string& type) const {
    const InputValue& value = draft_.value(0, index_);
    if (value.is_null()) return "NULL";
    const bool is_bare =
        value.kind == InputValue::Kind::number || value.kind == InputValue::Kind::boolean ||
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
    return all_are(InputValue::Kind::number)    ? number_type()
           : all_are(InputValue::Kind::boolean) ? "boolean"
                                                : "";
  }

  /// Of ARRAY[...]. Empty for one of parameters, which takes its type from its place.
  std::string element_type() const {
    if (input_.is_cast) return "";
    const auto has_numbers = [](const InputValue& value) {
      return value.kind == InputValue::Kind::number || value.kind == InputValue::Kind::number_list;
    };
    if (input_.has_column()) return "";
    if (!all(has_numbers)) return "text";
    std::size_t digits = 0;
    for (const std::vector<InputValue>& row : draft_.rows) {
      for (const std::string& element :
           split(replace_all(replace_all(row[index_].text, "{", ""), "}", ""), ',')) {
        if (!element.empty() && !to_integer(element)) return "numeric";
        digits = std::max(digits, element.size());
      }
    }
    return digits > 9 ? "bigint" : "int";
  }

  std::string needed_type() const {
    if (input_.is_cast) return "";
    if (!input_.guessed_type.empty()) return input_.guessed_type;
    if (const std::string type = literal_type(); !type.empty())
      return input_.is_typed && type != "numeric" ? "" : type;
    if (input_.is_typed) return "";
    if (input_.may_be_number && all(is_number)) return number_type();
    return input_.needs_type ? "text" : "";
  }

  const Draft& draft_;
  std::size_t index_;
  const Input& input_;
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

std::string with_inputs(const Draft& draft, const std::string& sql) {
  std::string text;
  bool is_mention = true;
  for (const std::string& piece : split(sql, '\0')) {
    if (!(is_mention = !is_mention)) {
      text += piece;
      continue;
    }
    const bool is_place = piece[0] == '@';
    std::size_t input = to_integer(piece.substr(is_place ? 1 : 0)).value();
    text += is_place || draft.inputs[input].kind == FormPart::Kind::value
                ? input_text(draft, input)
                : InputWriter(draft, input).element();
  }
  return text;
}

bool is_known_at_start(const Draft& draft, const std::string& sql) {
  const Strings pieces = split(sql, '\0');
  for (std::size_t i = 1; i < pieces.size(); i += 2) {
    const Input& input = draft.inputs[to_integer(replace_all(pieces[i], "@", "")).value()];
    if (input.source == Input::Source::computed ||
        (input.source == Input::Source::returned && !draft.variables[input.variable].is_sampled))
      return false;
  }
  return true;
}

bool is_list(const Draft& draft, std::size_t input) {
  return !draft.all_values(input, [](const InputValue& value) { return !value.is_list(); });
}

}  // namespace pgconc::import
