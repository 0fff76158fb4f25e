#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/store/tcp_store.h"
#include "tests/support/subprocess.h"

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using weft::support::Lines;
using weft::support::Outcome;

// Runs the real command, with stderr joined to stdout. `prefix` comes before it in the shell.
Outcome Weft(const std::string& arguments, const std::string& prefix = "") {
  return weft::support::Subprocess({"sh", "-c", prefix + " tools/weft/weft 2>&1 " + arguments})
      .Finish();
}

void Expect(const std::string& arguments, int exit_code, const std::string& text,
            const std::string& prefix = "") {
  SCOPED_TRACE(arguments);
  const Outcome outcome = Weft(arguments, prefix);
  EXPECT_EQ(outcome.exit_code, exit_code);
  EXPECT_THAT(absl::StrJoin(outcome.out, "\n") + "\n", HasSubstr(text));
}

TEST(Hello, ReportsEachPeer) {
  Expect("hello", 0, "rank 0 of 1 ok\n  worker0: no launcher found\n");
  const Outcome outcome = Weft("run -n 3 tools/weft/weft hello", "WEFT_TRANSPORTS=tcp");
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_THAT(outcome.out, ::testing::Contains(MatchesRegex(".*rank [012] of 3 ok")).Times(3));
  EXPECT_THAT(outcome.out,
              ::testing::Contains(MatchesRegex(".*worker. to worker.: tcp, round trip [0-9.]+ us"))
                  .Times(6));
}

TEST(Hello, SaysWhatIsMissing) {
  Expect("hello", 1, "mpirun -x WEFT_STORE",
         "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=1");
  Expect("hello --timeout 0", 2, "--timeout");
}

// B1
TEST(Trace, WritesTheUnionOrSaysWhatIsWrong) {
  const std::string model = "tests/oracle/models/mlp.pt2", saved = testing::TempDir() + "ops.yaml";
  Expect("trace " + model, 0, "version: 1\nroot_operators:\n  - aten::linear\n  - aten::relu\n");
  EXPECT_EQ(Weft("trace " + model + " --output " + saved).exit_code, 0);
  Expect("trace tests/oracle/models/gpt.pt2 " + saved, 0, "  - aten::tanh\n");
  Expect("trace absent.pt2 --output " + saved, 1, "absent.pt2");
  EXPECT_EQ(Weft("trace " + saved).out, Weft("trace " + model).out);
  Expect("trace", 2, "name a model or a script");
}

Lines Bench(const std::string& arguments) {
  const Outcome outcome = Weft("bench " + arguments);
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  return outcome.out;
}

Lines Names(Lines figures) {
  for (std::string& line : figures) line = line.substr(0, line.find(' '));
  return figures;
}

TEST(WeftTest, ExplainsItself) {
  for (const char* arguments : {"--help", "-h", "help", "help --help"})
    Expect(arguments, 0, "Commands:\n");
  for (const char* arguments : {"run --help", "help run"}) Expect(arguments, 0, "-n, --count N");
}

TEST(WeftTest, NamesWhatIsWrongWithACommandLine) {
  Expect("", 2, "name a command");
  Expect("rnu", 2, "unknown command \"rnu\"");
  Expect("run true", 2, "weft run: give the number of processes");
  Expect("run -n 2", 2, "name the program");
  Expect("run -n 0 true", 2, "-n needs a whole number from 1");
  Expect("run --fast -n 2 true", 2, "unknown flag --fast");
}

TEST(WeftTest, RunLeavesTheProgramItsArgumentsAndExitCode) {
  Expect("run -n 2 printf '%s|' --help -n 'a b' --", 0, "[1] --help|-n|a b|--|\n");
  Expect("run -n 1 -- sh -c 'exit 5'", 5, "rank 0 exited with code 5");
}

TEST(WeftTest, RunsWhereBazelRunWasTyped) {
  Expect("run -n 1 printenv PWD", 0, "[0] /usr\n", "BUILD_WORKING_DIRECTORY=/usr");
  Expect("run -n 1 pwd -P", 0, "[0] /usr\n", "BUILD_WORKING_DIRECTORY=/usr");
  Expect("run -n 1 true", 1, "/absent", "BUILD_WORKING_DIRECTORY=/absent");
}

// X23, X24
TEST(StoreTest, ServesUntilItIsToldToStop) {
  for (const auto& [signal, token] : {std::pair{SIGTERM, ""}, {SIGINT, "shared"}}) {
    weft::support::Subprocess server({"tools/weft/weft", "store", "--port", "0"},
                                     {{"WEFT_TOKEN", token}});
    const std::string line = server.AwaitLine("listening on 127.0.0.1:");
    const int port = std::stoi(line.substr(line.rfind(':') + 1));
    const auto connect = [&](const char* secret) {
      return weft::ConnectToStore("127.0.0.1", port, std::chrono::minutes(1), {{secret}});
    };
    EXPECT_TRUE(absl::IsUnauthenticated(connect("another").status()));
    const std::unique_ptr<weft::Store> store = weft::ValueOrThrow(connect(token));
    EXPECT_EQ(store->Add("k", 2).value(), 2);
    Expect("store --host ' tcp://127.0.0.1:" + std::to_string(port) + "'", 1, "port is in use");
    server.Signal(signal);
    const Outcome outcome = server.Finish();
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
  }
}

// X23
TEST(StoreTest, NamesWhatIsWrong) {
  Expect("store --port 65536", 2, "--port needs a whole number");
  Expect("store --host localhost:1 --port 2", 2, "different ports");
  Expect("store --host localhost:http", 2, "--host");
  Expect("store --host 0.0.0.0 --port 0", 1, "WEFT_TOKEN");
}

TEST(BenchTest, ExplainsItself) {
  Expect("bench --help", 0, "--only PATTERN");
  Expect("help bench", 0, "--json");
  Expect("bench --only", 2, "--only needs");
}

TEST(BenchTest, PrintsNameValueAndUnit) {
  EXPECT_THAT(Bench("--only 'tcp.(rss$|start)'"),
              ElementsAre(MatchesRegex(R"(weft\.tcp\.start_to_first_reply +[0-9]+\.[0-9]+ s)"),
                          MatchesRegex(R"(weft\.tcp\.rss +[0-9]+\.[0-9]+ MiB)")));
}

TEST(BenchTest, TheStoreIsMeasuredOverTcpAlone) {
  EXPECT_THAT(Bench("--only store_add"),
              ElementsAre(MatchesRegex(R"(weft\.tcp\.store_add +[0-9]+\.[0-9]+ us)")));
}

TEST(BenchTest, TheSweepHasFiguresOfItsOwn) {
  EXPECT_THAT(Names(Bench("--sweep --only 'shm.*_4KiB'")),
              ElementsAre("weft.shm.echo_4KiB", "weft.shm.memcpy_4KiB"));
  Expect("bench --only echo_4KiB", 2, "matches none of");
}

TEST(BenchTest, EveryThreadOfACrowdIsAnswered) {
  const auto figures = nlohmann::json::parse(
      absl::StrJoin(Bench("--only 'shm.(64_threads|8_workers)' --json"), "\n"));
  ASSERT_EQ(figures.size(), 4);
  for (const auto& figure : figures) EXPECT_GT(figure.at("value").get<double>(), 0) << figure;
}

TEST(BenchTest, OnlyTakesARegularExpressionOrAGlob) {
  EXPECT_THAT(Names(Bench("--only 'shm.rs+$'")), ElementsAre("weft.shm.rss"));
  EXPECT_THAT(Names(Bench("--only '*.rs?'")), ElementsAre("weft.shm.rss", "weft.tcp.rss"));
}

TEST(BenchTest, APatternThatMatchesNothingListsTheNames) {
  Expect("bench --only fastest", 2, "\"fastest\" matches none of:\n  weft.shm.");
  Expect("bench --only '('", 2, "weft.tcp.small\n");
}

TEST(BenchTest, JsonHasTheSameFigures) {
  const std::string only = "--only 'rss$|start'";
  Lines names;
  Lines units;
  for (const auto& figure : nlohmann::json::parse(absl::StrJoin(Bench(only + " --json"), "\n"))) {
    names.push_back(figure.at("name"));
    units.push_back(figure.at("unit"));
    EXPECT_GT(figure.at("value").get<double>(), 0);
  }
  EXPECT_EQ(names, Names(Bench(only)));
  EXPECT_THAT(units, ElementsAre("s", "MiB", "s", "MiB"));
}

TEST(BenchTest, AFailureIsExplainedAndGivesANonZeroExitCode) {
  // With no room for files there is no shared memory, and nowhere for the pair's results.
  const std::string no_files = "trap '' XFSZ; ulimit -f 0;";
  Expect("bench --only shm.rss", 1, "rank 0 exited with code 1", no_files);
  Expect("bench --only tcp.rss", 1, "weft.tcp.rss was not measured", no_files);
  Expect("bench --only tcp.rss >/dev/full", 1, "cannot write the output");
}

}  // namespace
