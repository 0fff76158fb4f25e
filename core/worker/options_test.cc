#include "core/worker/options.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "core/tensor/testing.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

// NOLINTBEGIN(concurrency-mt-unsafe): these tests start no thread.
class OptionsTest : public ::testing::Test {
 protected:
  ~OptionsTest() override {
    for (const char* name : names_) unsetenv(name);
  }
  void Set(const char* name, const char* value) { setenv(names_.emplace_back(name), value, 1); }

 private:
  std::vector<const char*> names_;
};
// NOLINTEND(concurrency-mt-unsafe)

// M2, T1
TEST_F(OptionsTest, NothingGivenIsAGroupOfOne) {
  const WorkerOptions options = Resolve({});
  EXPECT_EQ(options.name, "worker0");
  EXPECT_EQ(options.rank, 0);
  EXPECT_EQ(options.world_size, 1);
  EXPECT_EQ(options.call_timeout, 60s);
  EXPECT_EQ(LauncherRank(), std::nullopt);
}

TEST_F(OptionsTest, TheLauncherFillsWhatIsUnset) {
  Set("RANK", "2");
  Set("WORLD_SIZE", "3");
  Set("MASTER_ADDR", "localhost");
  Set("MASTER_PORT", "1234");
  const WorkerOptions options = Resolve({.store_port = 99});
  EXPECT_EQ(options.name, "worker2");
  EXPECT_EQ(options.world_size, 3);
  EXPECT_EQ(options.store_host, "localhost");
  EXPECT_EQ(options.store_port, 99);
  EXPECT_EQ(options.hosts_store, false);
  EXPECT_EQ(Resolve({.rank = 0}).hosts_store, true);
}

TEST_F(OptionsTest, UnderTorchrunNobodyHostsAStoreAndEachRestartIsANewGroup) {
  const WorkerOptions given{.rank = 0, .world_size = 2, .store_port = 1};
  Set("TORCHELASTIC_USE_AGENT_STORE", "True");
  Set("TORCHELASTIC_RESTART_COUNT", "0");
  const WorkerOptions first = Resolve(given);
  Set("TORCHELASTIC_RESTART_COUNT", "1");
  EXPECT_EQ(first.hosts_store, false);
  EXPECT_NE(Resolve(given).group, first.group);
}

// M1, M6
TEST_F(OptionsTest, AStoreWithoutAWorldSizeIsADynamicGroup) {
  Set("MASTER_PORT", "1234");
  const WorkerOptions assigned = Resolve({});
  EXPECT_EQ(assigned.world_size, std::nullopt);
  EXPECT_EQ(assigned.rank, std::nullopt);
  EXPECT_EQ(assigned.hosts_store, false);
  EXPECT_EQ(Resolve({.rank = 0}).hosts_store, true);
  WEFT_EXPECT_ERROR(Resolve({.rank = 32768}), kInvalidArgument, "32767");
}

TEST_F(OptionsTest, AClientIgnoresTheLaunchersRank) {
  Set("RANK", "0");
  Set("WORLD_SIZE", "3");
  EXPECT_EQ(Resolve({.client = true, .store_port = 1}).rank, std::nullopt);
  WEFT_EXPECT_ERROR(Resolve({.rank = 1, .client = true}), kInvalidArgument, "no rank");
  WEFT_EXPECT_ERROR(Resolve({.client = true}), kInvalidArgument, "MASTER_PORT");
  WEFT_EXPECT_ERROR(Resolve({.store_port = 1, .on_leak = "shrug"}), kInvalidArgument, "\"shrug\"");
}

// M3, M10
TEST_F(OptionsTest, MistakesAreNamed) {
  WEFT_EXPECT_ERROR(Resolve({.name = "a b"}), kInvalidArgument, "\"a b\"");
  WEFT_EXPECT_ERROR(Resolve({.name = std::string(128, 'a')}), kInvalidArgument, "127");
  EXPECT_EQ(Resolve({.name = std::string(127, 'a')}).name.size(), 127);
  EXPECT_EQ(Resolve({.rank = 32767, .world_size = 32768, .store_port = 1}).rank, 32767);
  WEFT_EXPECT_ERROR(Resolve({.rank = 2, .world_size = 2}), kInvalidArgument, "from 0 to 1");
  WEFT_EXPECT_ERROR(Resolve({.world_size = 2}), kInvalidArgument, "RANK");
  WEFT_EXPECT_ERROR(Resolve({.rank = 1}), kInvalidArgument, "WORLD_SIZE");
  WEFT_EXPECT_ERROR(Resolve({.rank = 1, .world_size = 2}), kInvalidArgument, "MASTER_PORT");
  WEFT_EXPECT_ERROR(Resolve({.transports = {"ib"}}), kInvalidArgument, "\"ib\"", "shm", "tcp");
  WEFT_EXPECT_ERROR(Resolve({.channels = {"xth"}}), kInvalidArgument, "\"xth\"", "basic");
  WEFT_EXPECT_ERROR(Resolve({.threads = 0}), kInvalidArgument, "threads");
  WEFT_EXPECT_ERROR(Resolve({.call_timeout = -1s}), kInvalidArgument, "negative");
  Set("RANK", "first");
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "RANK", "\"first\"");
}

}  // namespace
}  // namespace weft
