#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cerrno>
#include <stdexcept>
#include <thread>

#include "core/base/bytes.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/future.h"
#include "core/base/mailbox.h"
#include "core/base/ref.h"
#include "core/base/status_macros.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using namespace std::chrono_literals;

TEST(RefTest, TheLastHandleDestroysTheObjectOnce) {
  struct Probe final : RefCounted {
    explicit Probe(int& destroyed) : destroyed(destroyed) {}
    ~Probe() override { ++destroyed; }
    int& destroyed;
  };
  int destroyed = 0;
  Ref<Probe> probe = MakeRef<Probe>(destroyed);
  EXPECT_TRUE(probe->unique());
  Ref<RefCounted> base = probe;
  EXPECT_FALSE(probe->unique());
  probe = nullptr;
  base = Ref<RefCounted>::Adopt(base.Leak());
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([base] { const std::vector<Ref<RefCounted>> copies(10000, base); });
  }
  EXPECT_EQ(destroyed, 0);
  base = nullptr;
  threads.clear();
  EXPECT_EQ(destroyed, 1);
}

TEST(BytesTest, ReadingInvertsWriting) {
  const uint64_t numbers[] = {0, 127, 128, 16384, uint64_t{1} << 63, UINT64_MAX};
  const std::string long_text(5000, 'x');
  ByteWriter writer;
  for (const uint64_t number : numbers) writer.Varint(number);
  writer.String("");
  writer.String(long_text);
  writer.Fixed(-2.5);

  ByteReader reader(writer.view());
  for (const uint64_t number : numbers) EXPECT_EQ(reader.Varint(), number);
  EXPECT_EQ(reader.String(), "");
  EXPECT_EQ(reader.String(), long_text);
  EXPECT_EQ(reader.Fixed<double>(), -2.5);
  EXPECT_TRUE(reader.ok());
  EXPECT_EQ(reader.remaining(), 0);
}

TEST(BytesTest, TheEncodingIsLowestByteFirst) {
  ByteWriter writer;
  writer.Raw("dropped");
  writer.Clear();
  writer.Varint(300);
  writer.Fixed<uint16_t>(0x0102);
  EXPECT_EQ(writer.view(), "\xAC\x02\x02\x01");
}

TEST(BytesTest, AReadPastTheEndFailsForGood) {
  ByteReader reader("abc");
  EXPECT_EQ(reader.Fixed<uint32_t>(), 0);
  EXPECT_EQ(reader.Raw(1), "");
  EXPECT_FALSE(reader.ok());
}

TEST(BytesTest, LengthsAreCheckedAgainstTheInput) {
  for (const std::string& bytes :
       {std::string("\x03xy"), std::string("\x81"), std::string(11, '\xFF')}) {
    ByteReader as_string(bytes);
    EXPECT_EQ(as_string.String(), "");
    EXPECT_FALSE(as_string.ok());
    ByteReader as_count(bytes);
    EXPECT_EQ(as_count.Count(), 0);
    EXPECT_FALSE(as_count.ok());
  }
}

TEST(ClockTest, ADeadlineSaturates) {
  const TimePoint now(5s);
  EXPECT_EQ(DeadlineAfter(now, 1s), TimePoint(6s));
  EXPECT_EQ(DeadlineAfter(now, kNoLimit), kNever);
  EXPECT_EQ(DeadlineAfter(now, kNoLimit - 1s), kNever);
}

TEST(ClockTest, DurationsReadAsPeopleWriteThem) {
  EXPECT_EQ(FormatDuration(250ms), "250ms");
  EXPECT_EQ(FormatDuration(1500ms), "1.5s");
}

TEST(ErrorTest, TheFirstOriginStands) {
  const absl::Status remote = WithOrigin(InvalidArgument("bad %d", 7), {"server", "f"});
  const Error error(WithOrigin(remote, {"relay", "g"}));
  EXPECT_EQ(error.code(), Code::kInvalidArgument);
  EXPECT_EQ(error.message(), "bad 7");
  EXPECT_EQ(error.origin().worker, "server");
  EXPECT_STREQ(error.what(), "bad 7 (in f on worker \"server\")");
  EXPECT_EQ(Describe(InvalidArgument("local")), "local");
}

TEST(ErrorTest, EveryExceptionHasACode) {
  const auto code_of = [](const auto& exception) {
    try {
      throw exception;
    } catch (...) {
      return CurrentExceptionStatus().code();
    }
  };
  EXPECT_EQ(code_of(Error(absl::AbortedError(""))), Code::kAborted);
  EXPECT_EQ(code_of(Error(absl::OkStatus())), Code::kInternal);
  EXPECT_EQ(code_of(std::bad_alloc()), Code::kResourceExhausted);
  EXPECT_EQ(code_of(std::invalid_argument("")), Code::kInvalidArgument);
  EXPECT_EQ(code_of(std::out_of_range("")), Code::kOutOfRange);
  EXPECT_EQ(code_of(std::runtime_error("")), Code::kUnknown);
  EXPECT_EQ(code_of(42), Code::kUnknown);
}

TEST(ErrorTest, ASystemFailureNamesTheAction) {
  EXPECT_EQ(SystemFailure(ENOENT, "open x"),
            absl::NotFoundError("open x: No such file or directory"));
}

absl::StatusOr<int> Double(const absl::Status& precondition, const absl::StatusOr<int>& input) {
  WEFT_RETURN_IF_ERROR(precondition);
  WEFT_ASSIGN_OR_RETURN(const int number, input);
  return 2 * number;
}

TEST(ErrorTest, MacrosReturnTheFirstError) {
  EXPECT_EQ(ValueOrThrow(Double({}, 2)), 4);
  EXPECT_EQ(Double(absl::AbortedError(""), absl::InternalError("")).status().code(),
            Code::kAborted);
  EXPECT_THAT([] { ValueOrThrow(Double({}, absl::InternalError("no input"))); },
              ThrowsMessage<Error>(HasSubstr("no input")));
}

// Holds tasks until the test runs them.
class ManualExecutor final : public Executor {
 public:
  void Post(Task task) override { tasks_.push_back(std::move(task)); }
  void RunAll() {
    while (!tasks_.empty()) {
      for (Task& task : std::exchange(tasks_, {})) task();
    }
  }

 private:
  std::vector<Task> tasks_;
};

TEST(FutureTest, TheFirstOutcomeStands) {
  const Promise<int> promise;
  EXPECT_TRUE(promise.Set(1));
  EXPECT_FALSE(promise.Set(2));
  EXPECT_FALSE(promise.Fail(absl::AbortedError("")));
  EXPECT_EQ(promise.future().Get(), 1);
  EXPECT_EQ(Future<int>::Failed(absl::OkStatus()).status().code(), Code::kInternal);
}

TEST(FutureTest, AWaitThatTimesOutCanBeRepeated) {
  const Promise<int> promise;
  EXPECT_EQ(promise.future().Wait(1ms), absl::DeadlineExceededError("no result within 1ms"));
  const std::jthread setter([&] { promise.Set(5); });
  EXPECT_EQ(promise.future().Get(), 5);
}

TEST(FutureTest, DroppingTheLastPromiseFailsIt) {
  std::vector<Promise<int>> copies(2, Promise<int>());
  const Future<int> future = copies[0].future();
  copies.pop_back();
  EXPECT_FALSE(future.ready());
  copies.pop_back();
  EXPECT_EQ(future.Wait().code(), Code::kAborted);
}

TEST(FutureTest, CallbacksRunInOrderOrAtOnce) {
  const Promise<int> promise;
  std::vector<int> seen;
  const auto add = [&](int offset) {
    promise.future().OnReady(
        [&seen, offset](const Future<int>& done) { seen.push_back(done.value() + offset); });
  };
  add(1);
  add(2);
  EXPECT_THAT(seen, ElementsAre());
  promise.Set(10);
  add(3);
  EXPECT_THAT(seen, ElementsAre(11, 12, 13));
}

TEST(FutureTest, RacersCompleteItOnce) {
  for (int round = 0; round < 200; ++round) {
    const Promise<int> promise;
    std::atomic<int> winners = 0;
    std::atomic<int> callbacks = 0;
    {
      const std::jthread setter([&] { winners += promise.Set(1); });
      const std::jthread failer([&] { winners += promise.Fail(absl::AbortedError("")); });
      promise.future().OnReady([&](const Future<int>&) { ++callbacks; });
    }
    ASSERT_EQ(winners, 1);
    ASSERT_EQ(callbacks, 1);
  }
}

TEST(FutureTest, ThenRunsOnTheExecutorAndCarriesErrors) {
  const Ref<ManualExecutor> executor = MakeRef<ManualExecutor>();
  const Promise<int> promise(executor);
  const Future<int> doubled =
      promise.future().Then([](const Future<int>& x) { return 2 * x.Get(); });
  const Future<Done> thrown =
      doubled.Then([](const Future<int>&) { throw std::out_of_range("far"); });
  promise.Set(4);
  EXPECT_FALSE(doubled.ready());
  executor->RunAll();
  EXPECT_EQ(doubled.Get(), 8);
  EXPECT_EQ(thrown.Wait(), absl::OutOfRangeError("far"));
}

TEST(FutureTest, APromiseFollowsAnotherFuture) {
  const Promise<int> succeeds;
  const Promise<int> fails;
  succeeds.Follow(Future<int>::Ready(3));
  fails.Follow(Future<int>::Failed(absl::AbortedError("no")));
  EXPECT_EQ(succeeds.future().Get(), 3);
  EXPECT_EQ(fails.future().Wait(), absl::AbortedError("no"));
}

TEST(FutureTest, AllOfWaitsForEveryOneAndGivesTheFirstErrorInOrder) {
  const Promise<int> first;
  const std::vector futures = {first.future(), Future<int>::Failed(absl::AbortedError("second"))};
  const Future<Done> all = AllOf(futures);
  EXPECT_FALSE(all.ready());
  first.Fail(absl::InternalError("first"));
  EXPECT_EQ(all.Wait(), absl::InternalError("first"));
  EXPECT_THAT([&] { WaitAll(futures); }, ThrowsMessage<Error>(HasSubstr("first")));
  EXPECT_TRUE(AllOf<int>({}).ready());
  EXPECT_THAT(WaitAll<int>({Future<int>::Ready(1), Future<int>::Ready(2)}), ElementsAre(1, 2));
}

TEST(FutureTest, AChainOfAnyLengthCompletesOrIsDropped) {
  for (const bool dropped : {false, true}) {
    std::optional<Promise<int>> first(std::in_place);
    Future<int> last = first->future();
    for (int i = 0; i < 200000; ++i) {
      last = last.Then(
          [](const Future<int>& before) { return before.status().ok() ? before.value() + 1 : -1; });
    }
    dropped ? first.reset() : static_cast<void>(first->Set(0));
    EXPECT_EQ(last.Get(), dropped ? 199998 : 200000);
  }
}

TEST(FutureTest, AFollowerWithNoExecutorRunsCallbacksOnItsSources) {
  const Ref<ManualExecutor> executor = MakeRef<ManualExecutor>();
  const Promise<int> source(executor);
  const Promise<int> follower;
  const Future<Done> called = follower.future().Then([](const Future<int>&) {});
  follower.Follow(source.future());
  source.Set(1);
  EXPECT_FALSE(called.ready());
  executor->RunAll();
  EXPECT_TRUE(called.ready());
}

TEST(MailboxTest, TheWaitingThreadRunsTasksInOrder) {
  const Ref<Mailbox> mailbox = MakeRef<Mailbox>(MakeRef<ManualExecutor>());
  const Promise<Done> done;
  int next = 0;
  const std::jthread poster([&, waiter = std::this_thread::get_id()] {
    for (int i = 0; i < 1000; ++i) {
      mailbox->Post([&next, waiter, i] {
        EXPECT_EQ(std::this_thread::get_id(), waiter);
        EXPECT_EQ(next++, i);
      });
    }
    done.Fail(absl::AbortedError("over"));
  });
  mailbox->RunUntil(*done.future().state());
  EXPECT_EQ(next, 1000);
}

TEST(MailboxTest, LateTasksGoToTheParent) {
  const Ref<ManualExecutor> parent = MakeRef<ManualExecutor>();
  const Ref<Mailbox> mailbox = MakeRef<Mailbox>(parent);
  const Promise<Done> never;
  mailbox->RunUntil(*never.future().state(), /*patience=*/Duration::zero());
  bool ran = false;
  mailbox->Post([&] { ran = true; });
  EXPECT_FALSE(ran);
  parent->RunAll();
  EXPECT_TRUE(ran);
}

}  // namespace
}  // namespace weft
