#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>

namespace {

using ::testing::HasSubstr;

// Runs the real command, and checks its exit code and what it wrote to stdout and stderr.
void Expect(const std::string& arguments, int exit_code, const std::string& text,
            const std::string& variables = "") {
  SCOPED_TRACE(arguments);
  FILE* pipe = popen((variables + " tools/weft/weft " + arguments + " 2>&1").c_str(), "r");
  ASSERT_NE(pipe, nullptr);
  std::string output;
  for (int c = fgetc(pipe); c != EOF; c = fgetc(pipe)) output += static_cast<char>(c);
  const int status = pclose(pipe);
  EXPECT_EQ(WEXITSTATUS(status), exit_code);
  EXPECT_THAT(output, HasSubstr(text));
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

}  // namespace
