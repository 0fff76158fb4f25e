#include "core/function/make_function.h"

#include <iterator>

#include "core/base/error.h"

namespace weft::function_internal {
namespace {

std::string Declare(std::string_view name, std::initializer_list<std::string> parameters,
                    std::string_view result) {
  std::string list;
  int index = 0;
  for (const std::string& type : parameters) {
    if (index > 0) list += ", ";
    list += type == kVariadic ? type : absl::StrFormat("%s arg%d", type, index);
    ++index;
  }
  return absl::StrFormat("%s(%s) -> %s", name, list, result);
}

}  // namespace

Schema SchemaFor(std::string_view name_or_schema, std::initializer_list<std::string> parameters,
                 std::string_view result) {
  if (name_or_schema.find('(') == std::string_view::npos) {
    return ValueOrThrow(Schema::Parse(Declare(name_or_schema, parameters, result)));
  }
  Schema schema = ValueOrThrow(Schema::Parse(name_or_schema));
  const bool variadic = parameters.size() > 0 && *std::prev(parameters.end()) == kVariadic;
  if (variadic != schema.is_variadic() ||
      parameters.size() != schema.parameters().size() + (variadic ? 1 : 0)) {
    Throw(InvalidArgument("the schema %s does not have the parameters of its callable, %s",
                          schema.declaration(), Declare("", parameters, result)));
  }
  for (size_t i = 0; i < schema.parameters().size(); ++i) {
    if (parameters.begin()[i] == kTensorOrNumber) schema.AcceptNumberAt(i);
  }
  return schema;
}

}  // namespace weft::function_internal
