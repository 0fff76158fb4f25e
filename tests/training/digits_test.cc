// Runs the digits example that DIGITS_PROGRAM names, as a user would.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/net/socket.h"
#include "tests/support/subprocess.h"
#include "tests/training/curves.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using support::Outcome;
using support::Subprocess;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::MatchesRegex;
using Words = std::vector<std::string>;

constexpr char kEndless[] = "--epochs 1000000000";

std::string Contents(const fs::path& path) { return ReadAtMost(path, fs::file_size(path)); }

// A port for a group's store, which nothing else gets meanwhile.
struct Port {
  net::Fd reserved = ValueOrThrow(net::ReserveLoopbackPort());
  net::Address address = ValueOrThrow(net::Address::OfSocket(reserved));
  std::string number = std::to_string(address.port());
};

// Each test types its commands in a directory of its own, as if after `bazel run`.
class DigitsTest : public ::testing::Test {
 protected:
  DigitsTest() {
    fs::remove_all(directory_);
    fs::create_directories(directory_);
  }

  Subprocess Start(const std::string& flags, Words launcher = {},
                   launch::Variables variables = {}) const {
    Words command = std::move(launcher);
    command.push_back(fs::absolute(launch::OwnVariables().at("DIGITS_PROGRAM")));
    for (const auto flag : absl::StrSplit(flags, ' ', absl::SkipEmpty()))
      command.emplace_back(flag);
    variables["BUILD_WORKING_DIRECTORY"] = directory_;
    return Subprocess(command, variables);
  }

  // One of a pair that is started by hand.
  Subprocess StartRank(int rank, const Port& port, const std::string& flags = "") const {
    return Start(flags, {},
                 {{"RANK", std::to_string(rank)},
                  {"WORLD_SIZE", "2"},
                  {"MASTER_ADDR", "127.0.0.1"},
                  {"MASTER_PORT", port.number}});
  }

  fs::path Path(const std::string& name) const { return directory_ / name; }
  void Write(const std::string& name, const std::string& bytes) const {
    std::ofstream(Path(name), std::ios::binary) << bytes;
  }
  std::vector<double> Losses() const {
    std::ifstream file(Path("losses.txt"));
    return {std::istream_iterator<double>(file), {}};
  }

  // What the program does when no flag says otherwise.
  const curves::Run default_run_ = curves::BasicRuns().front();

 private:
  const fs::path directory_ = fs::path(::testing::TempDir()) / "where the user is";
};

void ExpectSuccess(const Outcome& outcome) {
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_THAT(outcome.err, IsEmpty());
}

void ExpectFailure(const Outcome& outcome, int exit_code, const std::string& message) {
  EXPECT_EQ(outcome.exit_code, exit_code) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr(message));
}

std::string FlagsFor(const OptimizerSpec& optimizer) {
  std::string flags = "--optimizer " + optimizer.algorithm;
  for (const std::string name : {"lr", "momentum", "weight_decay"}) {
    const auto option = optimizer.options.find(name);
    if (option == optimizer.options.end()) continue;
    absl::StrAppend(&flags, " --", absl::StrReplaceAll(name, {{"_", "-"}}), " ", option->second);
  }
  return flags;
}

class DigitsTransportTest : public DigitsTest, public ::testing::WithParamInterface<std::string> {
 protected:
  const std::string transport_flag_ = " --transport " + GetParam();
};

// O3
TEST_P(DigitsTransportTest, EveryRunFollowsPyTorchAndIsReported) {
  for (const curves::Run& run : curves::BasicRuns()) {
    SCOPED_TRACE(run.name);
    const Outcome outcome =
        Start(FlagsFor(run.optimizer) + " --losses losses.txt" + transport_flag_).Finish();
    ExpectSuccess(outcome);
    EXPECT_TRUE(curves::LossesMatch(run, Losses()));

    ASSERT_EQ(outcome.out.size(), 1 + curves::kEpochs + 3) << outcome;
    auto line = outcome.out.begin();
    EXPECT_THAT(*line++, HasSubstr("1472 images with " + run.optimizer.algorithm + ":"));
    for (int epoch = 1; epoch <= curves::kEpochs; ++epoch) {
      EXPECT_THAT(*line++, MatchesRegex(absl::StrCat("epoch ", epoch, "/10: loss [0-9.]+")));
    }
    ASSERT_THAT(*line, MatchesRegex(R"(test accuracy: [0-9.]+% \([0-9]+ of 325\))"));
    const int correct = std::stoi(line->substr(line->find('(') + 1));
    EXPECT_TRUE(curves::TestScoreMatches(run, correct));
    EXPECT_NEAR(std::stod(line->substr(line->find(':') + 1)), 100.0 * correct / 325, 0.051);
    EXPECT_EQ(*++line, "transport: " + GetParam());
    EXPECT_THAT(*++line, MatchesRegex(R"(step time: [1-9][0-9]* us \(median of 230\))"));
  }
}

TEST_P(DigitsTransportTest, TheSurvivorOfAKillFailsAndNamesTheOther) {
  for (const std::string victim : {"trainer", "server"}) {
    SCOPED_TRACE(victim);
    const Port port;
    Subprocess trainer = StartRank(0, port, kEndless + transport_flag_);
    Subprocess server = StartRank(1, port, kEndless + transport_flag_);
    trainer.AwaitLine("epoch 1/");
    (victim == "trainer" ? trainer : server).Signal(SIGKILL);
    // The wait for it is shorter than a call's timeout, so only noticing the loss can pass.
    const Outcome survivor = (victim == "trainer" ? server : trainer).Finish();
    ExpectFailure(survivor, 1, "worker \"" + victim + "\"");
  }
}

INSTANTIATE_TEST_SUITE_P(, DigitsTransportTest, ::testing::Values("shm", "tcp"),
                         [](const auto& info) { return info.param; });

TEST_F(DigitsTest, JoinsALaunchersGroupOfAnySize) {
  for (const std::string size : {"1", "2", "3"}) {
    SCOPED_TRACE(size);
    fs::remove(Path("losses.txt"));
    const Outcome outcome =
        Start("--losses losses.txt", {"tools/weft/weft", "run", "-n", size}).Finish();
    ExpectSuccess(outcome);
    EXPECT_TRUE(curves::LossesMatch(default_run_, Losses()));
    // Copies that started groups of their own would each report.
    EXPECT_THAT(outcome.out, AllOf(::testing::SizeIs(1 + curves::kEpochs + 3),
                                   ::testing::Each(::testing::StartsWith("[0] "))));
    EXPECT_THAT(outcome.out, Contains(HasSubstr(size == "1" ? "fc3 on trainer" : "fc3 on server")));
  }
}

TEST_F(DigitsTest, CtrlCEndsBothProcesses) {
  Subprocess digits = Start(kEndless);
  digits.AwaitLine("epoch 1/");
  digits.Signal(SIGINT);
  EXPECT_EQ(digits.Finish().exit_code, 128 + SIGINT);
}

net::Fd ConnectAndSend(const net::Address& address, const std::string& bytes) {
  net::Fd stray(socket(address.family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
  EXPECT_EQ(connect(stray.get(), address.raw(), address.size()), 0);
  EXPECT_EQ(send(stray.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
  return stray;
}

TEST_F(DigitsTest, StrayConnectionsToTheStoreLeaveTrainingAlone) {
  // The losses overfill a pipe, so training cannot end before they are read.
  ASSERT_EQ(mkfifo(Path("losses.txt").c_str(), 0600), 0);
  const net::Fd pipe(open(Path("losses.txt").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const int capacity = fcntl(pipe.get(), F_SETPIPE_SZ, 4096);
  ASSERT_GT(capacity, 0);
  const std::string flags = absl::StrCat("--losses losses.txt --epochs ", capacity / 100);
  const Port port;
  Subprocess trainer = StartRank(0, port, flags);
  Subprocess server = StartRank(1, port, flags);
  trainer.AwaitLine("epoch 1/");

  const net::Fd silent = ConnectAndSend(port.address, "");
  const net::Fd half_a_greeting = ConnectAndSend(port.address, std::string(2, '\0'));
  for (const std::string& junk :
       {std::string("GET / HTTP/1.1\r\n\r\n"), std::string(999, '\xFF'), std::string(999, '\0')}) {
    // This returns when the store hangs up.
    EXPECT_THAT(support::ReadLines(ConnectAndSend(port.address, junk)), IsEmpty());
  }

  std::vector<double> losses;
  for (const std::string& line : support::ReadLines(pipe)) losses.push_back(std::stod(line));
  ExpectSuccess(trainer.Finish());
  ExpectSuccess(server.Finish());
  losses.resize(default_run_.losses.size());
  EXPECT_TRUE(curves::LossesMatch(default_run_, losses));
}

TEST_F(DigitsTest, APortInUseIsNamed) {
  const Port port;
  const net::Fd listener = ValueOrThrow(net::Listen(port.address));
  ExpectFailure(StartRank(0, port).Finish(), 1, port.number + ", because that port is in use");

  Subprocess server = StartRank(1, port);
  support::AwaitReadable(listener);
  const net::Fd accepted = ValueOrThrow(net::Accept(listener));
  const std::string banner = "220 mail ready\r\n";
  ASSERT_GT(send(accepted.get(), banner.data(), banner.size(), MSG_NOSIGNAL), 0);
  ExpectFailure(server.Finish(), 1, port.number + " accepts connections but does not answer");
}

TEST_F(DigitsTest, ASecondPairOnTheSamePortIsRefusedAndTheFirstGoesOn) {
  const Port port;
  Subprocess trainer = StartRank(0, port, kEndless);
  Subprocess server = StartRank(1, port, kEndless);
  trainer.AwaitLine("epoch 1/");
  ExpectFailure(StartRank(0, port).Finish(), 1, "port is in use");
  ExpectFailure(StartRank(1, port).Finish(), 1, "rank 1 is already held");
  trainer.Signal(SIGKILL);
  EXPECT_EQ(trainer.Finish().exit_code, 128 + SIGKILL);
}

TEST_F(DigitsTest, RelativePathsStartWhereTheCommandWasTyped) {
  const std::string all = Contents(curves::kDigitsFile);
  size_t end = 0;
  for (int row = 0; row < 200; ++row) end = all.find('\n', end) + 1;
  fs::create_directory(Path("in"));
  Write("in/few.csv", all.substr(0, end));
  Write("start.safetensors", Contents(curves::kInitialWeightsFile));
  ExpectSuccess(
      Start("--data in/few.csv --init ./start.safetensors --losses in/../losses.txt --epochs 1")
          .Finish());
  const std::vector<double> first_two(default_run_.losses.begin(), default_run_.losses.begin() + 2);
  EXPECT_THAT(Losses(), ::testing::Pointwise(::testing::DoubleNear(1e-4), first_two));
}

TEST_F(DigitsTest, ABadFileIsNamedWithTheCause) {
  const std::string data = Contents(curves::kDigitsFile);
  const std::string weights = Contents(curves::kInitialWeightsFile);
  const std::string row = data.substr(0, data.find('\n') + 1);
  Write("digits.csv", data);
  Write("short.csv", row + "1,2,3\n");
  Write("word.csv", row + "x" + row);
  Write("one.csv", row);
  Write("empty", "");
  Write("init.safetensors", weights);
  Write("cut.safetensors", weights.substr(0, weights.size() - 1));
  Write("nan.safetensors", weights.substr(0, weights.size() - 4) + "\xFF\xFF\xFF\x7F");
  Write("renamed.safetensors", absl::StrReplaceAll(weights, {{"fc2.bias", "fc9.bias"}}));
  Write("swapped.safetensors", absl::StrReplaceAll(weights, {{"fc1.", "fc2."}, {"fc2.", "fc1."}}));
  const std::pair<std::string, std::string> cases[] = {
      {"--data absent.csv", "absent.csv: No such file"},
      {"--data short.csv", "short.csv:2: expected 65 values but found 3"},
      {"--data word.csv", "word.csv:2: column 1 is \"x0\""},
      {"--data one.csv", "one.csv needs an image to train on and one to test on"},
      {"--data empty", "empty: found no rows"},
      {"--data init.safetensors", "init.safetensors:"},
      {"--init absent.safetensors", "absent.safetensors: cannot read"},
      {"--init empty", "empty: truncated"},
      {"--init digits.csv", "digits.csv: not a safetensors file"},
      {"--init cut.safetensors", "cut.safetensors: truncated"},
      {"--init nan.safetensors", "holds nan; weights must be finite"},
      {"--init renamed.safetensors", "renamed.safetensors has no tensor \"fc2.bias\""},
      {"--init swapped.safetensors", "\"fc1.weight\" must be floats of shape [N, 64]"},
      {"--losses absent/losses.txt", "cannot write absent/losses.txt"},
      {"--losses /dev/full", "cannot write /dev/full"},
      {"--data digits.csv --losses ./digits.csv", "would overwrite the input digits.csv"},
  };
  for (const auto& [flags, message] : cases) {
    SCOPED_TRACE(flags);
    const Outcome outcome = Start(flags).Finish();
    ExpectFailure(outcome, 1, message);
    EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("[server]")));
  }
  EXPECT_TRUE(Contents(Path("digits.csv")) == data);
}

TEST_F(DigitsTest, ABadFlagIsNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {"--fast", "unknown flag --fast"},
      {"--optimizer lion", "\"lion\""},
      {"--transport udp", "\"udp\""},
      {"--lr fast", "--lr needs"},
      {"--lr nan", "--lr needs"},
      {"--weight-decay -1", "--weight-decay needs"},
      {"--epochs 0", "--epochs needs"},
      {"--data", "--data needs"},
      {"digits.csv", "\"digits.csv\""},
      {"--optimizer adam --momentum 0.9", "--momentum is for sgd, not adam"},
  };
  for (const auto& [flags, message] : cases) {
    SCOPED_TRACE(flags);
    ExpectFailure(Start(flags).Finish(), 2, message);
  }
}

TEST_F(DigitsTest, ABadVariableIsNamed) {
  ExpectFailure(Start("", {}, {{"RANK", "first"}}).Finish(), 1, "RANK must be a whole number");
  ExpectFailure(Start("", {}, {{"RANK", "0"}, {"WORLD_SIZE", "2"}}).Finish(), 1, "MASTER_PORT");
}

TEST_F(DigitsTest, DivergenceIsAnError) {
  ExpectFailure(Start("--lr 1e30").Finish(), 1, "try a lower --lr");
}

TEST_F(DigitsTest, HelpListsEveryFlag) {
  const Outcome outcome = Start("--help").Finish();
  ExpectSuccess(outcome);
  for (const char* flag : {"--data", "--init", "--optimizer", "--lr", "--momentum",
                           "--weight-decay", "--epochs", "--transport", "--losses"}) {
    EXPECT_THAT(outcome.out, Contains(HasSubstr(flag)));
  }
}

}  // namespace
}  // namespace weft
