#include <gtest/gtest.h>

#include <deque>
#include <future>
#include <latch>
#include <mutex>

#include "core/link/simulation.h"
#include "core/rpc/agent.h"
#include "core/store/testing.h"
#include "core/worker/plumbing.h"
#include "tensorweft.h"

namespace weft {
namespace {

// A simulated host that counts its dials, and may begin to serve on any thread.
class Host final : public Network {
 public:
  Host(std::shared_ptr<Network> network, std::mutex& simulation_mutex)
      : network_(std::move(network)), simulation_mutex_(simulation_mutex) {}

  std::string address() const override { return network_->address(); }
  void Serve(AcceptFunction accept) override {
    const std::lock_guard lock(simulation_mutex_);
    network_->Serve(std::move(accept));
  }
  std::shared_ptr<Link> Dial(const std::string& address,
                             std::shared_ptr<Link::Observer> observer) override {
    ++dials;
    return network_->Dial(address, std::move(observer));
  }

  std::atomic<int> dials = 0;

 private:
  const std::shared_ptr<Network> network_;
  std::mutex& simulation_mutex_;
};

struct Member {
  std::shared_ptr<Host> host;
  std::shared_ptr<store::ObservedStore> store;
  std::unique_ptr<Worker> worker;
};

class JoiningTest : public testing::Test {
 protected:
  ~JoiningTest() override {
    for (const Member& member : members) member.worker->Stop();
    simulation_->Clear();
  }

  Member& Add(WorkerOptions options, const store::ObservedStore::Observer& observer = nullptr) {
    Member& member = members.emplace_back();
    member.host = std::make_shared<Host>(simulation_->AddHost(), simulation_mutex_);
    options.store = member.store = std::make_shared<store::ObservedStore>(store_, observer);
    options.compute_threads = 1;
    member.worker = std::make_unique<Worker>(std::move(options));
    member.worker->Register("rank", [](const Request& request) { return request.info().rank; });
    return member;
  }

  void Start(const Member& member) const {
    Plumbing::StartIn(*member.worker, {simulation_->AsClock(), simulation_, member.host});
  }

  std::deque<Member> members;

 private:
  const Ref<Simulation> simulation_ = MakeRef<Simulation>(1);
  const std::shared_ptr<Store> store_ = NewMemoryStore();
  std::mutex simulation_mutex_;
};

// M2
TEST_F(JoiningTest, EachOfAThousandStaticMembersMakesThreeRequestsAndDialsNobody) {
  constexpr int kSize = 1000;
  for (int rank = 0; rank < kSize; ++rank) Add({.rank = rank, .world_size = kSize});
  // Each waits in the store for the rest, so each needs a thread until then.
  std::vector<std::future<void>> starts;
  starts.reserve(kSize);
  for (const Member& member : members) {
    starts.push_back(std::async(std::launch::async, [&] { Start(member); }));
  }
  for (std::future<void>& start : starts) start.get();
  for (const Member& member : members) {
    ASSERT_EQ(member.store->requests(), 3);
    ASSERT_EQ(member.host->dials, 0);
  }

  for (int rank = 0; rank < kSize; ++rank) {
    const int next = (rank + 1) % kSize;
    for (int again = 0; again < 2; ++again) {
      ASSERT_EQ(members[rank].worker->Call<int>(next, "rank"), next);
    }
  }
  for (const Member& member : members) {
    ASSERT_EQ(member.store->requests(), 3);
    ASSERT_EQ(member.host->dials, 1);
  }
}

TEST_F(JoiningTest, StoppingEndsAJoinThatWaitsInOneRequest) {
  std::latch waiting(1);
  const Member& alone = Add({.rank = 0, .world_size = 2}, [&](const std::string& method) {
    if (method == "MultiGet") waiting.count_down();
  });
  auto start = std::async(std::launch::async, [&] { Start(alone); });
  waiting.wait();
  alone.worker->Stop();
  EXPECT_THROW(start.get(), Error);
  EXPECT_EQ(alone.store->Keys().value(), std::vector<std::string>());
}

// M6
TEST_F(JoiningTest, EachDynamicMemberMakesSevenRequestsHoweverManyCameBefore) {
  for (int rank = 0; rank < 100; ++rank) {
    const Member& member = Add({});
    Start(member);
    ASSERT_EQ(member.worker->info().rank, rank);
  }
  for (const Member& member : members) ASSERT_EQ(member.store->requests(), 7);
}

// M6
TEST_F(JoiningTest, ADynamicMemberThatDiedInItsTurnHoldsUpNobodyForLong) {
  const Member& first = Add({.group = "g", .join_timeout = std::chrono::milliseconds(200)});
  ThrowIfError(first.store->Add("weft/g/turn/drawn", 1).status());
  Start(first);
  const Member& second = Add({.group = "g"});
  Start(second);
  EXPECT_EQ(second.worker->members().size(), 2);
  EXPECT_EQ(second.store->requests(), 7);
}

// So that a busy machine cannot make a joiner give up on its turn.
struct PatientStore final : store::ObservedStore {
  explicit PatientStore(std::shared_ptr<Store> store) : ObservedStore(std::move(store), nullptr) {}
  absl::Status Wait(const Strings& keys, const WaitLimit&) override {
    return ObservedStore::Wait(keys, {});
  }
};

// M6. On real threads and sockets, since the members call each other as they join.
TEST(JoiningAtOnceTest, CostsADynamicMemberOneRequestMore) {
  constexpr int kSize = 24;
  const std::unique_ptr<StoreServer> server = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  std::deque<Worker> workers;
  std::vector<std::shared_ptr<PatientStore>> stores(kSize);
  for (std::shared_ptr<PatientStore>& store : stores) {
    store =
        std::make_shared<PatientStore>(ValueOrThrow(ConnectToStore("127.0.0.1", server->port())));
    workers.emplace_back(WorkerOptions{.store = store});
  }
  std::vector<std::future<void>> starts;
  starts.reserve(kSize);
  for (Worker& worker : workers) {
    starts.push_back(std::async(std::launch::async, &Worker::Start, &worker));
  }
  for (std::future<void>& start : starts) start.get();
  for (const auto& store : stores) EXPECT_LE(store->requests(), 8);
  for (const Worker& worker : workers) EXPECT_EQ(worker.members().size(), kSize);
  // The world size, the list, the two counts and the next turn.
  EXPECT_EQ(stores.front()->Keys().value().size(), 5);
}

}  // namespace
}  // namespace weft
