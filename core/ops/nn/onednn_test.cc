#include "core/ops/nn/onednn.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>

namespace weft::ops {
namespace {

// Leaves a use open from between two of the exit handlers that wait for users.
[[noreturn]] void ExitWhileComputingWithoutOneDnn() {
  static auto* const late = new std::optional<OneDnnUse>;
  { const OneDnnUse first({-1}); }
  const int failed = std::atexit([] {
    if (late->emplace(std::initializer_list<int64_t>{-1}).allowed()) std::abort();
  });
  { const OneDnnUse second({-2}); }
  std::exit(failed);  // NOLINT(concurrency-mt-unsafe)
}

// X37
TEST(OneDnnUse, OneThatWasTurnedAwayDoesNotHoldUpTheExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(ExitWhileComputingWithoutOneDnn(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace weft::ops
