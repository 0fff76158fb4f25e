#pragma once

#include "core/tensor/tensor.h"

struct DLManagedTensor;

namespace weft {

// Shares the elements, until the result's deleter is called.
DLManagedTensor* ToDlpack(const Tensor& tensor);

// Shares the elements and takes over `managed`, unless it throws Error.
Tensor FromDlpack(DLManagedTensor* managed);

}  // namespace weft
