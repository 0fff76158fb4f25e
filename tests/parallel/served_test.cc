#include <csignal>

#include "tests/parallel/support.h"
#include "tests/support/subprocess.h"

namespace weft {
namespace {

TEST(WeftServe, HoldsAndSavesTheShardsOfATable) {
  const std::string folder = ::testing::TempDir() + "/served";
  const std::unique_ptr<StoreServer> store = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  support::Subprocess server({"tools/weft/weft", "serve", "--name", "shard", "--store",
                              "127.0.0.1:" + std::to_string(store->port()), "--host-tables",
                              "--host-checkpoints", folder});
  server.AwaitLine("shard");
  Worker client = Worker::Join({.client = true, .store_port = store->port()});
  {
    const Tensor weights = Normal({7, 3}, /*seed=*/1);
    const TrainingState saved{{{"table", ToValue(ShardedTable::From(client, {"shard"}, weights))}}};
    SaveCheckpoint(client, folder + "/job", saved);
    EXPECT_THROW(SaveCheckpoint(client, ::testing::TempDir() + "/elsewhere", saved), Error);

    const ShardedTable restored = ShardedTable::Create(client, {"shard", "shard"}, 7, 3);
    RestoreCheckpoint(client, folder + "/job", {{{"table", ToValue(restored)}}});
    EXPECT_TRUE(AreClose(Detach(restored.Gather(client)), weights, 0));
  }
  client.Shutdown();
  server.Signal(SIGTERM);
  const support::Outcome outcome = server.Finish();
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
}

}  // namespace
}  // namespace weft
