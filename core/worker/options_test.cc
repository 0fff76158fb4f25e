#include "core/worker/options.h"

#include <gtest/gtest.h>

#include "core/net/testing.h"
#include "core/tensor/testing.h"
#include "core/worker/option_table.h"
#include "core/worker/resolution.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

class OptionsTest : public ::testing::Test, protected net::Variables {};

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

// X8
TEST_F(OptionsTest, TheHeartbeatTimeoutIsReadAsPeopleTypeIt) {
  EXPECT_EQ(Resolve({}).heartbeat_timeout, 10s);
  for (const char* text : {"90", " 90S ", "1.5m"}) {
    Set("WEFT_HEARTBEAT_TIMEOUT", text);
    EXPECT_EQ(Resolve({}).heartbeat_timeout, 90s);
  }
  EXPECT_EQ(Resolve({.heartbeat_timeout = 0s}).heartbeat_timeout, 0s);
  WEFT_EXPECT_ERROR(Resolve({.heartbeat_timeout = 1ms}), kInvalidArgument, "at least 100ms");
  Set("WEFT_HEARTBEAT_TIMEOUT", "soon");
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "WEFT_HEARTBEAT_TIMEOUT", "30s");
}

TEST_F(OptionsTest, UnderTorchrunNobodyHostsAStore) {
  Set("TORCHELASTIC_USE_AGENT_STORE", "True");
  EXPECT_EQ(Resolve({.rank = 0, .world_size = 2, .store_port = 1}).hosts_store, false);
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
  WEFT_EXPECT_ERROR(Resolve({.name = "caf\xC3\xA9"}), kInvalidArgument, "\"caf");
  EXPECT_EQ(Resolve({.name = "Az-09_:"}).name, "Az-09_:");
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

std::string StoreOf(const WorkerOptions& given) {
  const WorkerOptions options = Resolve(given);
  return options.store_host + " " + std::to_string(options.store_port.value_or(0));
}

TEST_F(OptionsTest, OptionsWinOverWeftStoreAndThatOverMasterAddr) {
  Set("MASTER_ADDR", " tcp://master:1 ");
  EXPECT_EQ(StoreOf({}), "master 1");
  Set("MASTER_PORT", "2");
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "MASTER_ADDR", "MASTER_PORT is 2", "once");
  Set("MASTER_ADDR", "[::1]");
  EXPECT_EQ(StoreOf({}), "::1 2");
  Set("WEFT_STORE", "ours");
  EXPECT_EQ(StoreOf({}), "ours 2");
  Set("MASTER_PORT", "");
  EXPECT_EQ(StoreOf({}), "ours 29500");
  Set("MASTER_PORT", "nonsense");
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "MASTER_PORT", "nonsense");
  Set("WEFT_STORE", "TCP://[fd00::1]:3");
  EXPECT_EQ(StoreOf({}), "fd00::1 3");
  EXPECT_EQ(StoreOf({.store_port = 4}), "fd00::1 4");
  EXPECT_EQ(StoreOf({.store_host = "given:5"}), "given 5");
  Set("WEFT_STORE", "ours:0");
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "WEFT_STORE", "port 0");
}

TEST_F(OptionsTest, OnlyTorchrunsOwnStoreIsTakenToBePlain) {
  Set("MASTER_PORT", "1");
  EXPECT_EQ(Resolve({.rank = 0}).plain_store, false);
  Set("TORCHELASTIC_USE_AGENT_STORE", "True");
  EXPECT_EQ(Resolve({.rank = 0}).plain_store, true);
  Set("WEFT_STORE", ":2");
  EXPECT_EQ(Resolve({.rank = 0}).plain_store, false);
  EXPECT_EQ(Resolve({.rank = 0}).hosts_store, true);
  Set("WEFT_PLAIN_STORE", "yes");
  Set("WEFT_HOSTS_STORE", "no");
  EXPECT_EQ(Resolve({.rank = 0}).plain_store, true);
  EXPECT_EQ(Resolve({.rank = 0}).hosts_store, false);
}

TEST_F(OptionsTest, VariablesConfigureAnUnchangedProgram) {
  Set("WEFT_BIND", " eth0 ");
  Set("WEFT_ADVERTISE", "tcp://[fd00::1]:9");
  Set("WEFT_PORT", "7 - 8");
  Set("WEFT_TRANSPORTS", "TCP, shm");
  Set("WEFT_CHANNELS", "Mpt");
  Set("WEFT_INSECURE", "On");
  Set("WEFT_TOKEN", "sesame");
  const WorkerOptions options = Resolve(Resolve({}));
  EXPECT_EQ(options.bind, "eth0");
  EXPECT_EQ(options.advertise, "[fd00::1]:9");
  EXPECT_EQ(options.port, 7);
  EXPECT_EQ(options.last_port, 8);
  EXPECT_THAT(options.transports, testing::ElementsAre("tcp", "shm"));
  EXPECT_THAT(options.channels, testing::ElementsAre("mpt"));
  EXPECT_EQ(options.insecure, true);
  EXPECT_EQ(options.token, net::Secret("sesame"));

  const WorkerOptions overridden = Resolve({.token_file = net::FileHolding("filed\n"),
                                            .insecure = false,
                                            .bind = "lo:5",
                                            .transports = {" Shm"}});
  EXPECT_EQ(overridden.token, net::Secret("filed"));
  EXPECT_EQ(overridden.insecure, false);
  EXPECT_EQ(overridden.port, 5);
  EXPECT_EQ(overridden.last_port, std::nullopt);
  EXPECT_THAT(overridden.transports, testing::ElementsAre("shm"));
}

TEST_F(OptionsTest, AWrongVariableIsNamedWithItsFix) {
  for (const auto& [name, value, fix] : std::vector<std::array<const char*, 3>>{
           {"WEFT_STORE", "http://node1", "tcp://"},
           {"WEFT_BIND", "eth0:port", "number"},
           {"WEFT_ADVERTISE", "[::1", "bracket"},
           {"WEFT_PORT", "9-8", "29600-29615"},
           {"WEFT_PORT", "65536", "65535"},
           {"WEFT_PORT", "-1", "65535"},
           {"WEFT_TRANSPORTS", "udp", "shm, tcp"},
           {"WEFT_CHANNELS", "fast", "basic"},
           {"WEFT_INSECURE", "sure", "1 or 0"},
       }) {
    net::Variables variables;
    variables.Set(name, value);
    WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, name, value, fix);
  }
  WEFT_EXPECT_ERROR(Resolve({.bind = "lo:1", .port = 2}), kInvalidArgument, "once");
  WEFT_EXPECT_ERROR(Resolve({.last_port = 2}), kInvalidArgument, "last_port");
}

TEST_F(OptionsTest, TheVariableOfAKubernetesServiceIsNoPort) {
  Set("WEFT_SERVICE_HOST", "10.96.0.7");
  Set("WEFT_PORT", "tcp://10.96.0.7:29500");
  EXPECT_EQ(Resolve({}).port, std::nullopt);
}

TEST_F(OptionsTest, TheTableTakesTheTokenButNeverShowsIt) {
  const WorkerOptions options = Resolve(OptionsFromTable(Value::Dict({{"token", "sesame"}})));
  EXPECT_EQ(options.token, net::Secret("sesame"));
  const Value table = TableOfOptions(options);
  for (const auto& [key, value] : table.entries()) EXPECT_NE(key.ToString(), "token");
}

TEST_F(OptionsTest, AStoreHasItsWorkersSecretUnlessItIsPlain) {
  EXPECT_FALSE(StoreSecurity({}).may_leave_loopback());
  Set("WEFT_TOKEN", "sesame");
  EXPECT_EQ(StoreSecurity({}).secret, net::Secret("sesame"));
  EXPECT_EQ(StoreSecurity({.token_file = net::FileHolding("filed")}).secret, net::Secret("filed"));
  EXPECT_FALSE(StoreSecurity({.plain_store = true}).secret);
  EXPECT_TRUE(StoreSecurity({.insecure = true, .plain_store = true}).insecure);
  Set("WEFT_PLAIN_STORE", "1");
  EXPECT_EQ(StoreSecurity({}).secret, net::Secret("sesame"));
  WEFT_EXPECT_ERROR(StoreSecurity({.tls_key = "key.pem"}), kInvalidArgument, "three files");
}

}  // namespace
}  // namespace weft
