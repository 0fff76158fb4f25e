#pragma once

#include <optional>
#include <string>

#include "core/model/archive/json.h"
#include "core/model/graph/program.h"

namespace weft::model {

// The graphs of torch.export's schema, whose enumerations differ from ATen's. All throw Error.

Graph ReadGraph(const Json& graph);
Argument ReadArgument(const Json& argument);

// Empty for one that tensors here cannot have.
std::optional<DType> ReadDType(const Json& number);
std::string ReadDTypeName(const Json& number);

// The format's number for torch.strided.
inline constexpr int kStridedLayout = 7;

}  // namespace weft::model
