// What version 1 wrote must keep its meaning. Neither the samples nor these expectations may
// change.

#include <filesystem>

#include "core/base/file.h"
#include "core/tensor/testing.h"
#include "tests/compatibility/conversation.h"
#include "tests/compatibility/job.h"

namespace weft::compatibility {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pair;
using ::testing::Pointwise;

// A copy, since Bazel gives a test links to files that it may not write.
std::string Sample(const std::string& name) {
  namespace fs = std::filesystem;
  const fs::path copy = fs::path(::testing::TempDir()) / name;
  fs::remove_all(copy);
  fs::copy("tests/compatibility/v1/" + name, copy, fs::copy_options::recursive);
  fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
  return copy;
}

TEST(Version1, ACheckpointGivesBackItsWeightsAndOptimizerState) {
  const std::map<std::string, Tensor> expected = LoadSafetensors(Sample("weights.safetensors"));
  for (const int shards : {2, 3}) {
    const Job job(shards, /*initial_value=*/0);
    EXPECT_THAT(job.Restore(Sample("checkpoint")), ElementsAre(Pair("step", "2")));
    EXPECT_EQ(job.Weights().ToVector<float>(), expected.at("saved").ToVector<float>());
    job.Train(0);
    EXPECT_THAT(job.Weights().ToVector<float>(),
                Pointwise(FloatNear(1e-6), expected.at("next").ToVector<float>()));
  }
}

TEST(Version1, ATraceHasEverySection) {
  const Trace trace = LoadTrace(Sample("trace.yaml"));
  EXPECT_THAT(trace.root_operators, ElementsAre("aten::add.Tensor"));
  EXPECT_THAT(trace.traced_operators, ElementsAre("aten::add.Tensor", "aten::relu"));
  EXPECT_THAT(trace.kernel_dtypes, ElementsAre(Pair("Add", ElementsAre("float32", "int64"))));
  EXPECT_THAT(trace.custom_classes, ElementsAre("RRef"));
  EXPECT_THAT(trace.build_features, ElementsAre("autograd"));
  EXPECT_THAT(trace.backends, ElementsAre("cpu"));
}

TEST(Version1, AFileStoreHasItsKeysAndTakesMore) {
  const std::shared_ptr<Store> store = ValueOrThrow(OpenFileStore(Sample("file.store")));
  EXPECT_THAT(ValueOrThrow(store->Keys()), ElementsAre("count", "text"));
  EXPECT_EQ(ValueOrThrow(store->Get("text")), "one two");
  EXPECT_EQ(ValueOrThrow(store->Add("count", 1)), 43);
}

// Both ends say what those of version 1 did, so either understands one of that version.
TEST(Version1, WorkersSayTheSameBytes) {
  const std::string sample = ReadAtMost(Sample("wire.txt"), 1 << 20);
  for (uint64_t seed = 1; seed <= 20; ++seed) ASSERT_EQ(RecordConversation(seed), sample) << seed;
}

}  // namespace
}  // namespace weft::compatibility
