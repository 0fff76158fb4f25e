#include "core/worker/launcher.h"

#include "core/net/testing.h"
#include "core/tensor/testing.h"
#include "core/worker/options.h"
#include "core/worker/resolution.h"

namespace weft {
namespace {

using ::testing::StartsWith;

class LauncherTest : public ::testing::Test, protected net::Variables {
 protected:
  void SetAll(const std::vector<std::pair<const char*, std::string>>& variables) {
    for (const auto& [name, value] : variables) Set(name, value);
  }
  void UnderMpirun(const std::string& local_size) {
    SetAll({{"OMPI_COMM_WORLD_RANK", "2"},
            {"OMPI_COMM_WORLD_SIZE", "4"},
            {"OMPI_COMM_WORLD_LOCAL_SIZE", local_size},
            {"PMIX_NAMESPACE", "17"}});
  }
  void UnderSrun(const std::string& nodes) {
    SetAll({{"SLURM_PROCID", "5"},
            {"SLURM_NTASKS", "64"},
            {"SLURM_STEP_NUM_TASKS", "6"},
            {"SLURM_JOB_NODELIST", "gpu[01-09]"},
            {"SLURM_STEP_NODELIST", nodes},
            {"SLURM_JOB_ID", "88"},
            {"SLURM_STEP_ID", "0"}});
  }

  static std::string Place(const WorkerOptions& given = {}) {
    const WorkerOptions options = Resolve(given);
    return absl::StrFormat("%d of %d", options.rank.value_or(-1), options.world_size.value_or(-1));
  }
  static std::string Store() {
    const WorkerOptions options = Resolve({});
    return net::HostPort{options.store_host, options.store_port}.ToString();
  }
};

TEST_F(LauncherTest, OnOneHostEachMpiJobHasAStoreOfItsOwn) {
  UnderMpirun("4");
  EXPECT_EQ(Place(), "2 of 4");
  EXPECT_EQ(LauncherRank(), 2);
  const std::string store = Store();
  EXPECT_THAT(store, StartsWith("127."));
  Set("OMPI_COMM_WORLD_RANK", "0");
  EXPECT_EQ(Store(), store);
  EXPECT_EQ(Resolve({}).hosts_store, true);
  Set("PMIX_NAMESPACE", "18");
  EXPECT_NE(Store(), store);
  Set("MASTER_PORT", "1234");
  EXPECT_EQ(Store(), "127.0.0.1:1234");
}

// The kernel names whoever made a pair of sockets as the peer of both.
TEST_F(LauncherTest, AnMpichJobIsKnownByTheProcessBehindItsSocket) {
  const auto store_over_new_socket = [this] {
    int ends[2] = {-1, -1};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const net::Fd own(ends[0]);
    const net::Fd proxy(ends[1]);
    Set("PMI_FD", std::to_string(own.get()));
    return Store();
  };
  SetAll({{"PMI_RANK", "1"}, {"PMI_SIZE", "2"}, {"MPI_LOCALNRANKS", "2"}});
  const std::string by_parent = Store();
  const std::string by_socket = store_over_new_socket();
  EXPECT_THAT(by_socket, StartsWith("127."));
  EXPECT_NE(by_socket, by_parent);
  Set("PMI_RANK", "0");
  EXPECT_EQ(store_over_new_socket(), by_socket);
  // That descriptor is closed by now, as a wrapper script may leave it.
  EXPECT_EQ(Store(), by_parent);
  Set("PMI_FD", "six");
  WEFT_EXPECT_ERROR(Store(), kInvalidArgument, "PMI_FD");
}

TEST_F(LauncherTest, AcrossHostsMpirunNeedsOneSetting) {
  UnderMpirun("2");
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "mpirun -x WEFT_STORE");
  Set("MASTER_ADDR", "node2");
  EXPECT_THAT(Store(), StartsWith("node2:2"));
  Set("WEFT_STORE", "node1");
  EXPECT_EQ(Store(), "node1:29500");
}

TEST_F(LauncherTest, SlurmGivesItsStepsFirstNode) {
  UnderSrun("gpu[03-04]");
  EXPECT_EQ(Place(), "5 of 6");
  const std::string store = Store();
  EXPECT_THAT(store, StartsWith("gpu03:"));
  Set("SLURM_STEP_ID", "1");
  EXPECT_NE(Store(), store);
  Set("WEFT_STORE", ":4000");
  EXPECT_EQ(Store(), "gpu03:4000");
  Set("SLURM_STEP_NODELIST", "gpu03");
  EXPECT_EQ(Store(), "127.0.0.1:4000");
}

TEST_F(LauncherTest, ABatchScriptIsOneProcess) {
  SetAll({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}, {"ENVIRONMENT", "BATCH"}});
  EXPECT_EQ(Place(), "0 of 1");
  EXPECT_EQ(LauncherRank(), std::nullopt);
}

TEST_F(LauncherTest, TheInnermostLauncherWins) {
  UnderSrun("gpu03");
  SetAll({{"PMI_RANK", "5"}, {"PMI_SIZE", "6"}});
  EXPECT_EQ(FindLauncher({}).name, "Slurm");
  SetAll({{"PMI_RANK", "3"}, {"MPI_LOCALNRANKS", "6"}});
  EXPECT_EQ(Place(), "3 of 6");
  UnderMpirun("4");
  EXPECT_EQ(Place(), "2 of 4");
  SetAll({{"RANK", "1"}, {"WORLD_SIZE", "2"}, {"MASTER_ADDR", "::1"}, {"MASTER_PORT", "99"}});
  EXPECT_EQ(Place(), "1 of 2");
  EXPECT_EQ(Store(), "[::1]:99");
}

TEST_F(LauncherTest, AGroupOfOneIgnoresTheLauncher) {
  UnderMpirun("2");
  EXPECT_EQ(Place({.world_size = 1}), "0 of 1");
  Set("WORLD_SIZE", "1");
  EXPECT_EQ(Place(), "0 of 1");
  EXPECT_EQ(Resolve({}).store_port, std::nullopt);
}

TEST_F(LauncherTest, AMemberOfADynamicGroupMayIgnoreIt) {
  UnderSrun("gpu03");
  SetAll({{"WEFT_IGNORE_LAUNCHER", "yes"}, {"WEFT_STORE", "store:1"}});
  EXPECT_EQ(Place(), "-1 of -1");
}

TEST_F(LauncherTest, EachRestartInTorchrunsStoreIsANewGroup) {
  SetAll({{"TORCHELASTIC_USE_AGENT_STORE", "True"}, {"TORCHELASTIC_RESTART_COUNT", "0"}});
  EXPECT_EQ(AttemptSuffix(), "");
  Set("TORCHELASTIC_RESTART_COUNT", "2");
  EXPECT_EQ(AttemptSuffix(), "/restart2");
  Set("TORCHELASTIC_USE_AGENT_STORE", "False");
  EXPECT_EQ(AttemptSuffix(), "");
  Set("WEFT_GROUP", "mine");
  EXPECT_EQ(Resolve({}).group, "mine");
}

TEST_F(LauncherTest, TheShellOfSallocIsOneProcess) {
  UnderSrun("gpu03");
  Set("SLURM_STEP_ID", "4294967290");
  EXPECT_EQ(Place(), "0 of 1");
}

TEST_F(LauncherTest, AnIndexedJobNeedsItsSize) {
  SetAll({{"JOB_COMPLETION_INDEX", "3"}, {"HOSTNAME", "my-job-3.pods.team.svc"}});
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "set WORLD_SIZE to its completions");
  Set("WORLD_SIZE", "4");
  EXPECT_EQ(Place(), "3 of 4");
  EXPECT_EQ(Store(), "my-job-0.pods.team.svc:29500");
  Set("HOSTNAME", "my-job-3");
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "headless Service");
  Set("WEFT_STORE", "store:1");
  EXPECT_EQ(Store(), "store:1");
}

TEST_F(LauncherTest, APodsNameIsItsRankOnlyInAGroup) {
  Set("HOSTNAME", "web-12.web.default.svc");
  WEFT_EXPECT_ERROR(Resolve({.world_size = 16}), kInvalidArgument, "needs a rank");
  Set("KUBERNETES_SERVICE_HOST", "10.0.0.1");
  EXPECT_EQ(Place(), "0 of 1");
  EXPECT_EQ(Place({.world_size = 16}), "12 of 16");
  Set("WORLD_SIZE", " 13 ");
  EXPECT_EQ(Place(), "12 of 13");
  EXPECT_EQ(Store(), "web-0.web.default.svc:29500");
  Set("HOSTNAME", "web-7d4b9-x2k8p");
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "needs a rank");
}

TEST_F(LauncherTest, AMalformedVariableIsNamed) {
  SetAll({{"SLURM_PROCID", "first"}, {"SLURM_NTASKS", "2"}});
  WEFT_EXPECT_ERROR(Resolve({}), kInvalidArgument, "SLURM_PROCID", "first");
}

TEST(FirstHostOf, ReadsSlurmsLists) {
  for (const auto& [list, first] : std::vector<std::pair<std::string, std::string>>{
           {"a", "a"},
           {"a-1,b", "a-1"},
           {"gpu[003-010,12],login", "gpu003"},
           {"n[7,9]", "n7"},
           {"rack[1-2]-node[05-08].ib", "rack1-node05.ib"},
           {"", ""}}) {
    EXPECT_EQ(FirstHostOf(list), first);
  }
}

TEST(DomainOf, ReadsAPodsHostsFile) {
  const std::string file =
      "# web-1.no\n127.0.0.1\tlocalhost\n10.1.0.9\tweb-11.other web-11\n"
      "10.1.0.7\tweb-1.web.default.svc.cluster.local\tweb-1\n";
  EXPECT_EQ(DomainOf("web-1", file), "web.default.svc.cluster.local");
  EXPECT_EQ(DomainOf("localhost", file), "");
}

}  // namespace
}  // namespace weft
