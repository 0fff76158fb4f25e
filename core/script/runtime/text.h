#pragma once

#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "core/function/value.h"

// Values as text. All of these throw Error.
namespace weft::script {

// TorchScript's `str()`: a whole float ends in a point, any other has 17 digits, and a string in a
// container has no quotes.
std::string Str(const Value& value);
// As Python would show it, for people. It also takes a host's value.
std::string Repr(const Value& value);

// `pattern.format(values...)`, and `pattern % values`.
std::string Format(std::string_view pattern, absl::Span<const Value> values);
std::string PercentFormat(std::string_view pattern, absl::Span<const Value> values);

}  // namespace weft::script
