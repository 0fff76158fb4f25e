#include "tests/parallel/support.h"

namespace weft {
namespace {

TEST(LargeTable, AStepTakesTheBytesAndTheMemoryOfItsRowsAlone) {
  Group group({.transport = "shm"});
  Worker& trainer = group[0];
  HostTables(group[1]);
  HostTables(group[2]);
  const auto bytes_so_far = [&] {
    int64_t bytes = 0;
    for (const auto& [peer, counts] : trainer.metrics().peers)
      bytes += static_cast<int64_t>(counts.bytes_sent + counts.bytes_received);
    return bytes;
  };
  const auto bytes_of_a_step = [&](int64_t rows) {
    const ShardedTable table = ShardedTable::Create(trainer, {"b", "c"}, rows, 4);
    const DistOptimizer optimizer(trainer, Adagrad{}, table.shards());
    const Tensor indices = Arange(0, 1000) * (rows / 1000 - 1);
    const auto step = [&] {
      // Nor may a pass that has looked rows up, and is still open, make the step copy a shard.
      const Pass reader = trainer.BeginPass();
      table.Lookup(reader, indices);
      const Pass pass = trainer.BeginPass();
      pass.Backward(Sum(table.Lookup(pass, indices)));
      optimizer.Step(pass);
    };
    // The first makes the optimizer's state.
    step();
    const size_t limit = SetMemoryLimit(MemoryUsed() + (1 << 20));
    const int64_t before = bytes_so_far();
    step();
    SetMemoryLimit(limit);
    return static_cast<double>(bytes_so_far() - before);
  };
  const double small = bytes_of_a_step(10'000);
  EXPECT_GT(small, 3 * 1000 * 4 * 4);
  EXPECT_NEAR(bytes_of_a_step(10'000'000), small, 100);
}

}  // namespace
}  // namespace weft
