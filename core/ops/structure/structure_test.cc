#include "core/ops/testing.h"

namespace weft {
namespace {

// Sizes of 19 and 37 span whole vectors and leave a part of one.
TEST(StructureTest, HasTheProperties) {
  ExpectOperatorProperties({
      EXAMPLE(Transpose(x[0], 0, 2), {2, 3, 4}),
      EXAMPLE(Slice(x[0], 1, 1, 6, 2), {2, 7, 2}),
      EXAMPLE(Reshape(x[0], {4, -1}), {2, 3, 4}),
      EXAMPLE(Reshape(Slice(x[0], 1, 0, 4), {3, 2, 1, 4}), {3, 5, 2}),
      EXAMPLE(Expand(x[0], {2, -1, 4}), {3, 1}),
      EXAMPLE(Clone(x[0], MemoryFormat::kChannelsLast), {2, 3, 2, 2}),
      EXAMPLE(To(x[0], DType::kFloat64), {5}),
  });
}

}  // namespace
}  // namespace weft
