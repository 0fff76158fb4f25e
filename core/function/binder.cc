#include "core/function/binder.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/error.h"

namespace weft {
namespace {

template <class Keywords>
auto* FindKeyword(Keywords& keywords, const std::string& name) {
  const auto found = std::find_if(keywords.begin(), keywords.end(),
                                  [&](const auto& keyword) { return keyword.first == name; });
  return found == keywords.end() ? nullptr : &found->second;
}

// The type of a value that `type` refuses. The kind alone would not explain a list that is refused
// for what it holds.
std::string DescribeMisfit(const Type& type, const Value& value) {
  if (type.kind == Type::Kind::kOptional) return DescribeMisfit(type.elements[0], value);
  if (type.kind == Type::Kind::kList && value.is_sequence()) {
    for (const Value& item : value.items()) {
      if (type.elements[0].Accepts(item)) continue;
      return TypeNameOf(value) + " holding " + DescribeMisfit(type.elements[0], item);
    }
  }
  const bool same_kind = (type.kind == Type::Kind::kTuple && value.is_sequence()) ||
                         (type.kind == Type::Kind::kDict && value.kind() == Value::Kind::kDict);
  if (same_kind) return TypeNameOf(value) + " of other contents";
  if (type.kind == Type::Kind::kDType && value.kind() == Value::Kind::kInt) {
    return "the number " + std::to_string(value.ToInt());
  }
  return TypeNameOf(value);
}

// What most calls are: one value of the right type for each parameter, all by position.
bool IsAlreadyBound(const Schema& schema, const Arguments& arguments) {
  const std::vector<Parameter>& parameters = schema.parameters();
  if (!arguments.keywords.empty() || arguments.positional.size() != parameters.size() ||
      schema.positional_count() != parameters.size()) {
    return false;
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].type.Accepts(arguments.positional[i])) return false;
  }
  return true;
}

// Whether the arguments fit. If not, says why in `problem`, unless that is null.
bool Check(const Schema& schema, const Arguments& arguments, std::string* problem) {
  const auto refuse = [&](const auto& explain) {
    if (problem != nullptr) *problem = explain();
    return false;
  };
  const std::vector<Parameter>& parameters = schema.parameters();
  const size_t given = arguments.positional.size();
  if (given > schema.positional_count() && !schema.is_variadic()) {
    return refuse([&] {
      return absl::StrFormat("too many positional arguments: got %d, takes at most %d", given,
                             schema.positional_count());
    });
  }
  for (const auto& keyword : arguments.keywords) {
    const std::string& name = keyword.first;
    const auto named = std::find_if(parameters.begin(), parameters.end(),
                                    [&](const Parameter& each) { return each.name == name; });
    if (named == parameters.end()) {
      return refuse([&] { return absl::StrFormat("unknown keyword \"%s\"", name); });
    }
    if (std::cmp_less(named - parameters.begin(), given) ||
        FindKeyword(arguments.keywords, name) != &keyword.second) {
      return refuse([&] { return absl::StrFormat("argument \"%s\" is given twice", name); });
    }
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    const Value* value =
        i < given ? &arguments.positional[i] : FindKeyword(arguments.keywords, parameter.name);
    if (value == nullptr) {
      if (parameter.default_value) continue;
      return refuse([&] { return absl::StrFormat("missing argument \"%s\"", parameter.name); });
    }
    if (!parameter.type.Accepts(*value) && !parameter.type.Repeats(*value)) {
      return refuse([&] {
        return absl::StrFormat("argument \"%s\" must be %s, not %s", parameter.name,
                               parameter.type.text, DescribeMisfit(parameter.type, *value));
      });
    }
  }
  return true;
}

// For arguments that passed Check().
void Fill(const Schema& schema, Arguments& arguments) {
  auto& values = arguments.positional;
  for (size_t i = 0; i < schema.parameters().size(); ++i) {
    const Parameter& parameter = schema.parameters()[i];
    if (i == values.size()) {
      Value* keyword = FindKeyword(arguments.keywords, parameter.name);
      values.push_back(keyword != nullptr ? std::move(*keyword)
                                          : parameter.default_value.value_or(Value()));
    }
    if (parameter.type.Repeats(values[i])) values[i] = parameter.type.Repeat(values[i]);
  }
  arguments.keywords.clear();
}

}  // namespace

bool TryBind(const Schema& schema, Arguments& arguments) {
  if (IsAlreadyBound(schema, arguments)) return true;
  if (!Check(schema, arguments, nullptr)) return false;
  Fill(schema, arguments);
  return true;
}

absl::Status Bind(const Schema& schema, Arguments& arguments) {
  if (TryBind(schema, arguments)) return absl::OkStatus();
  std::string problem;
  Check(schema, arguments, &problem);
  return InvalidArgument("%s: %s; it is declared as %s", schema.full_name(), problem,
                         schema.declaration());
}

}  // namespace weft
