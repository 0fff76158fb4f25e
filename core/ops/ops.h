#pragma once

// The tensor operators. Each means what its ATen namesake does, broadcasting, type promotion and
// gradient included, and one that ends in InPlace is ATen's with an underscore. A negative
// dimension counts from the end. Bad input throws Error. The rarer operators, and most
// in-place forms, are not declared here: call them by name with Invoke().

// IWYU pragma: begin_exports
#include "core/ops/indexing/indexing.h"
#include "core/ops/nn/nn.h"
#include "core/ops/pointwise/pointwise.h"
#include "core/ops/random/random.h"
#include "core/ops/reduction/reduction.h"
#include "core/ops/sparse/sparse.h"
#include "core/ops/structure/structure.h"
// IWYU pragma: end_exports
