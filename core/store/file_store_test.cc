#include "core/store/file_store.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/base/file.h"
#include "core/store/suite.h"
#include "core/tensor/testing.h"

namespace weft::store {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Strings = std::vector<std::string>;

struct FileStoreTest : testing::Test {
  std::shared_ptr<Store> Open() const { return ValueOrThrow(OpenFileStore(path)); }
  std::string Contents() const { return ReadAtMost(path, std::filesystem::file_size(path)); }
  void Overwrite(const std::string& bytes) const { std::ofstream(path) << bytes; }

  // Runs `body` in another process.
  static pid_t Fork(const std::function<void()>& body) {
    const pid_t child = fork();
    if (child != 0) return child;
    try {
      body();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  static int Reap(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  const std::string path = NewPath();
};

TEST_F(FileStoreTest, ReadsVersionOne) {
  // Sets "k" and "x", appends to "k", and deletes "x".
  const std::string file(
      "WEFTSTOR\1\0\0\0"
      "\x09\x00\x00\x00\x8C\xAE\xCB\x7C\x92\xE5\x96\x2F\x00\x01\x6B\x01\x61\x00\x01\x78\x00"
      "\x05\x00\x00\x00\xC0\xB9\xB8\xBA\x17\x1A\x97\x43\x01\x01\x6B\x01\x62"
      "\x04\x00\x00\x00\xD1\xF8\xE4\x0A\x94\x7A\x09\x1E\x02\x01\x78\x00",
      66);
  Overwrite(file);
  EXPECT_THAT(Open()->Keys().value(), ElementsAre("k"));
  EXPECT_EQ(Open()->Get("k").value(), "ab");
}

TEST_F(FileStoreTest, ProcessesShareItWhileItIsCompactedAndItStaysSmall) {
  const std::string filler(4000, 'x');
  std::vector<pid_t> children(3);
  for (pid_t& child : children) {
    child = Fork([&] {
      const std::shared_ptr<Store> store = Open();
      for (int i = 0; i < 100; ++i) {
        ThrowIfError(store->Add("sum", 1).status());
        ThrowIfError(store->Set("filler", filler));
      }
    });
  }
  for (const pid_t child : children) EXPECT_EQ(Reap(child), 0);
  EXPECT_EQ(Open()->Get("sum").value(), "300");
  EXPECT_LT(fs::file_size(path), 80'000);
  ThrowIfError(Open()->Set("large", std::string(1 << 20, 'x')));
  ThrowIfError(Open()->Delete("large").status());
  EXPECT_LT(fs::file_size(path), 5000);
}

TEST_F(FileStoreTest, SurvivesWritersThatAreKilled) {
  const std::shared_ptr<Store> store = Open();
  for (int round = 0; round < 8; ++round) {
    const std::string begun = "begun" + std::to_string(round);
    const pid_t child = Fork([&] {
      const std::shared_ptr<Store> own = Open();
      for (int i = 0;; ++i) {
        const std::string value(200'000, static_cast<char>(i));
        ThrowIfError(own->MultiSet({"a", "b", begun}, {value, value, ""}));
        std::this_thread::yield();
      }
    });
    // Not through the store, which would time the kill to a moment when the lock is free.
    while (Contents().find(begun) == std::string::npos) std::this_thread::yield();
    kill(child, SIGKILL);
    Reap(child);
    ThrowIfError(store->Add("rounds", 1).status());
    const absl::StatusOr<Strings> pair = Open()->MultiGet({"a", "b"}, 0s);
    EXPECT_TRUE(pair.ok() ? pair->front() == pair->back()
                          : absl::IsDeadlineExceeded(pair.status()));
  }
  EXPECT_EQ(Open()->Get("rounds").value(), "8");
}

TEST_F(FileStoreTest, AWriteThatWasCutShortAnywhereIsAbsent) {
  ThrowIfError(Open()->Set("kept", "1"));
  const size_t kept = fs::file_size(path);
  ThrowIfError(Open()->MultiSet({"a", "b"}, {"2", "3"}));
  const std::string whole = Contents();
  for (size_t size = kept; size < whole.size(); ++size) {
    Overwrite(whole.substr(0, size));
    ThrowIfError(Open()->Set("z", ""));
    EXPECT_THAT(Open()->Keys().value(), ElementsAre("kept", "z")) << size;
  }
}

TEST_F(FileStoreTest, DamageAnywhereIsReportedAndTheFileLeftAlone) {
  ThrowIfError(Open()->Set("a", "1"));
  ThrowIfError(Open()->Append("b", "2"));
  const std::string whole = Contents();
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 0x10;
    Overwrite(damaged);
    const absl::Status status = OpenFileStore(path).status();
    EXPECT_THAT(status, FailsWith(at < 12 ? Code::kFailedPrecondition : Code::kDataLoss,
                                  at < 8    ? "it holds something else"
                                  : at < 12 ? "reads only version 1"
                                            : "is damaged"));
    EXPECT_EQ(Contents(), damaged);
  }
}

TEST_F(FileStoreTest, NamesWhatIsWrongWithAPath) {
  EXPECT_THAT(OpenFileStore(path + "/below").status(), FailsWith(Code::kNotFound, path + "/below"));
  EXPECT_THAT(OpenFileStore("").status(), FailsWith(Code::kInvalidArgument, "path"));
  EXPECT_FALSE(OpenFileStore(fs::path(path).parent_path()).ok());
  ASSERT_EQ(mkfifo((path + ".pipe").c_str(), S_IRWXU), 0);
  EXPECT_THAT(OpenFileStore(path + ".pipe").status(),
              FailsWith(Code::kInvalidArgument, "regular file"));
  Overwrite("notes");
  EXPECT_THAT(OpenFileStore(path).status(), FailsWith(Code::kFailedPrecondition, "something else"));
  Overwrite("");
  const std::shared_ptr<Store> store = Open();
  fs::remove(path);
  EXPECT_THAT(store->Wait({"k"}, kNoLimit), FailsWith(Code::kUnavailable, "has been removed"));
}

TEST_F(FileStoreTest, CompactionKeepsLinksAndPermissions) {
  const std::shared_ptr<Store> direct = Open();
  const fs::perms mode = fs::perms::owner_all | fs::perms::group_write;
  fs::permissions(path, mode);
  fs::create_symlink(path, path + ".link");
  const std::shared_ptr<Store> linked = ValueOrThrow(OpenFileStore(path + ".link"));
  ThrowIfError(linked->Set("k", std::string(100'000, 'x')));
  ThrowIfError(linked->Set("k", "small"));
  EXPECT_LT(fs::file_size(path), 100);
  EXPECT_EQ(direct->Get("k").value(), "small");
  EXPECT_TRUE(fs::is_symlink(path + ".link"));
  EXPECT_EQ(fs::status(path).permissions(), mode);
}

}  // namespace
}  // namespace weft::store
