#include "tests/processes/fixture.h"

namespace weft {
namespace {

using HugeTensorTest = ProcessTest;

// C5
TEST_P(HugeTensorTest, FiveGibibytesGoThereAndBack) {
  Worker a = Worker::Join(With({.name = "a"}));
  Spawn("b").AwaitLine("started");
  constexpr int64_t kCount = (int64_t{5} << 30) / sizeof(int64_t);
  const RRef there = a.Remote("b", "echo", Arange(0, kCount, 1, DType::kInt64));
  there.Created().Get();
  const auto back = a.ToHere<Tensor>(there);
  ASSERT_EQ(back.numel(), kCount);
  int64_t wrong = 0;
  const int64_t* elements = back.data<int64_t>();
  for (int64_t i = 0; i < kCount; ++i) wrong += elements[i] != i;
  EXPECT_EQ(wrong, 0);
}

WEFT_RUN_ON_EACH_TRANSPORT(HugeTensorTest);

}  // namespace
}  // namespace weft
