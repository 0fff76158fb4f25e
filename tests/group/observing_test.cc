// Metrics, lists of what is in flight, and profiles.

#include <nlohmann/json.hpp>

#include "tests/group/gate.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using profile::Event;
using profile::Kind;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using Gauges = std::map<std::string, int64_t>;
using Strings = std::vector<std::string>;

// Those that are not zero, and are zero at rest.
Gauges Busy(const Worker& worker) {
  Gauges gauges = worker.metrics().gauges;
  std::erase_if(gauges, [](const auto& gauge) {
    return gauge.second == 0 || gauge.first.ends_with("threads") || gauge.first.ends_with("bytes");
  });
  return gauges;
}

Strings Listed(const Worker& worker, size_t limit = 100) {
  Strings lines;
  for (const Holding& each : worker.holdings(limit)) {
    const bool is_call = each.kind == "call" || each.kind == "request";
    lines.push_back(each.kind + (is_call ? " " + each.name : "") + " " + each.peer + " " +
                    each.state);
  }
  return lines;
}

using MetricsTest = GroupTest;
WEFT_RUN_IN_ALL_MEDIA(MetricsTest);

// P1, P3, P5, X29
TEST_P(MetricsTest, GaugesAndListsShowWhatIsInFlightAndNothingAtRest) {
  const Gate gate(group);
  EXPECT_EQ(b.metrics().worker, b.info());
  EXPECT_THAT(b.metrics().address, ::testing::HasSubstr(GetParam().transport));
  EXPECT_EQ(b.metrics().gauges.at("threads"), 16);
  {
    const Pass pass = a.BeginPass();
    const RRef slow = pass.Remote("b", "hold", 1);
    ASSERT_TRUE(group.Eventually([&] { return Busy(b)["async_server_calls"] == 1; }));
    const Future<Value> reply = a.WithTimeout(0s).CallAsync("b", "hold", 2);
    ASSERT_TRUE(group.Eventually([&] { return Busy(b)["async_server_calls"] == 2; }));
    EXPECT_EQ(Busy(a), Gauges({{"client_calls", 2},
                               {"pending_replies", 2},
                               {"deadlines", 1},
                               {"calls_with_deadline", 1},
                               {"forks", 1},
                               {"unconfirmed_users", 1},
                               {"passes", 1}}));
    EXPECT_EQ(Busy(b), Gauges({{"server_calls", 2},
                               {"async_server_calls", 2},
                               {"owned_rrefs", 1},
                               {"pending_rref_futures", 1},
                               {"passes", 1}}));
    EXPECT_THAT(Listed(a), ElementsAre("call hold b sent", "call hold b sent", "fork b unconfirmed",
                                       "pass a open"));
    EXPECT_THAT(Listed(b, 1), ElementsAre("pass a open", "request hold a async", "rref a pending"));
    const std::vector<Holding> listed = a.holdings();
    EXPECT_GT(listed[0].age, listed[1].age);
    EXPECT_EQ(listed[2].name, std::to_string(slow.id()));
    gate.LetThrough();
    reply.Get();
  }
  for (const Worker* worker : {&a, &b}) {
    EXPECT_TRUE(group.Eventually([&] {
      return Busy(*worker).empty() && worker->metrics().gauges.at("idle_threads") == 16;
    }));
    EXPECT_THAT(Listed(*worker), IsEmpty());
  }
}

// P5
TEST_P(MetricsTest, ABackwardIsCountedWhileItRuns) {
  const Tensor x = RequireGrad(Ones({1}));
  int64_t during = 0;
  const Pass pass = a.BeginPass();
  const Tensor y = x * 2;
  AddGradientHook(y, [&](const Tensor& gradient) {
    during = a.metrics().gauges.at("backwards");
    return gradient;
  });
  pass.Backward(Sum(pass.Call<Tensor>("b", "echo", y)));
  EXPECT_EQ(during, 1);
  EXPECT_EQ(a.metrics().gauges.at("backwards"), 0);
}

// P2, P4, X29
TEST_P(MetricsTest, CallsAreCountedByPeerAndFunctionAndAFailureReceivesNothing) {
  a.Call("b", "echo", Ones({100'000}));
  a.ToHere(a.Remote("c", "echo", 1));
  const CallCounts before = a.metrics().peers.at("b");
  EXPECT_EQ(before.calls(), 1);
  EXPECT_EQ(before.errors, 0);
  EXPECT_NEAR(before.bytes_sent, 400'000, 100);
  EXPECT_NEAR(before.bytes_received, 400'000, 100);
  EXPECT_FALSE(a.CallAsync("b", "absent", Ones({10})).Wait().ok());
  const CallCounts after = a.metrics().peers.at("b");
  EXPECT_EQ(after.calls(), 2);
  EXPECT_EQ(after.errors, 1);
  EXPECT_GT(after.bytes_sent, before.bytes_sent + 40);
  EXPECT_EQ(after.bytes_received, before.bytes_received);

  ASSERT_TRUE(group.EventuallyHoldsNothing());
  using ::testing::Key;
  const Metrics made = a.metrics();
  EXPECT_THAT(made.called, ElementsAre(Key("ToHere"), Key("absent"), Key("echo")));
  EXPECT_EQ(made.called.at("echo").calls(), 2);
  ASSERT_TRUE(group.Eventually([&] { return b.metrics().handler_wait.count == 2; }));
  const Metrics::Table served = b.metrics().served;
  EXPECT_EQ(served.at("absent").errors, 1);
  EXPECT_EQ(served.at("echo").bytes_received, before.bytes_sent);
  EXPECT_EQ(served.at("echo").bytes_sent, before.bytes_received);
}

// P4
TEST(HandlerWaitTest, CoversTheTimeThatARequestWasQueued) {
  Group group({"tcp"}, {.threads = 1}, 2);
  const Worker& b = group[1];
  const Promise<Done> entered;
  const Promise<Done> gate;
  group.RegisterEverywhere("occupy", [entered, gate] {
    entered.Set({});
    gate.future().Get();
  });
  EXPECT_EQ(b.metrics().handler_wait.mean(), 0s);
  const Future<Value> first = group[0].CallAsync("b", "occupy");
  entered.future().Get();
  const Future<Value> second = group[0].CallAsync("b", "echo", 1);
  Duration queued{};
  EXPECT_TRUE(group.Eventually([&] {
    for (const Holding& each : b.holdings()) {
      if (each.state == "waiting") queued = each.age;
    }
    return queued > 1ms;
  }));
  gate.Set({});
  WaitAll<Value>({first, second});
  ASSERT_TRUE(group.Eventually([&] { return b.metrics().handler_wait.count == 2; }));
  const Series wait = b.metrics().handler_wait;
  EXPECT_GE(wait.total, queued);
  EXPECT_EQ(wait.mean(), wait.total / 2);
}

TEST(SimulatedMetricsTest, LatenciesAreThoseOfTheClockAndTheOptionTurnsThemOff) {
  for (const bool on : {true, false}) {
    Group group({"", 1}, {.metrics = on});
    const Gate gate(group);
    const Future<Value> reply = group[0].CallAsync("b", "hold", 1);
    group.simulation().RunFor(3s);
    gate.LetThrough();
    reply.Get();
    for (const Metrics::Table& table : {group[0].metrics().called, group[1].metrics().served}) {
      ASSERT_EQ(table.size(), on);
      if (!on) continue;
      const Histogram& latency = table.at("hold").latency;
      EXPECT_EQ(std::chrono::round<std::chrono::seconds>(latency.mean()), 3s);
      EXPECT_EQ(latency.buckets[22], 1);
    }
  }
}

// As "worker name", or "worker form name to peer" for a call.
Strings Described(const Timeline& timeline, Kind kind) {
  Strings lines;
  for (const Event& event : timeline.events) {
    if (event.kind != kind) continue;
    lines.push_back(
        event.worker + " " +
        (kind == Kind::kCall ? event.form + " " + event.name + " to " + event.peer : event.name));
  }
  std::ranges::sort(lines);
  return lines;
}

const Event& Find(const Timeline& timeline, Kind kind, const std::string& name) {
  const auto found = std::ranges::find_if(timeline.events, [&](const Event& event) {
    return event.kind == kind && event.name == name;
  });
  if (found == timeline.events.end()) throw std::runtime_error("no event " + name);
  return *found;
}

bool Encloses(const Event& outer, const Event& inner) {
  return outer.start <= inner.start && inner.start + inner.duration <= outer.start + outer.duration;
}

using ProfileTest = GroupTest;
WEFT_RUN_IN_ALL_MEDIA(ProfileTest);

// P6
TEST_P(ProfileTest, EachCallIsAnEventUntilItsFutureCompletes) {
  const Gate gate(group);
  const Profile profile = a.BeginProfile();
  a.Call("b", "echo", "not through the profile");
  profile.Call("b", "echo", 1);
  const RRef made = profile.Remote("c", "echo", 2);
  made.Created().Get();
  profile.ToHere(made);
  profile.CallAsync("c", "absent").Wait().IgnoreError();
  const Future<Value> slow = profile.CallAsync("b", "hold", 3);
  ASSERT_TRUE(group.Eventually([&] { return gate.arrived() == 1; }));
  const TimePoint released = a.Now();
  gate.LetThrough();
  slow.Get();
  const Timeline timeline = profile.Finish();
  EXPECT_THAT(Described(timeline, Kind::kCall),
              ElementsAre("a async absent to c", "a async hold to b", "a fetch ToHere to c",
                          "a remote echo to c", "a sync echo to b"));
  EXPECT_THAT(Described(timeline, Kind::kServe),
              ElementsAre("b echo", "b hold", "c ToHere", "c absent", "c echo"));
  const Event& call = Find(timeline, Kind::kCall, "hold");
  const Event& serving = Find(timeline, Kind::kServe, "hold");
  EXPECT_GE(call.start + call.duration, released);
  EXPECT_EQ(serving.call, call.id);
  EXPECT_TRUE(Encloses(call, serving));
  EXPECT_FALSE(call.failed);
  EXPECT_TRUE(Find(timeline, Kind::kCall, "absent").failed);
  profile.Call("b", "echo", 4);
  EXPECT_THAT(profile.Finish().events, IsEmpty());
}

// P6, X17
TEST_P(ProfileTest, AProfiledCallIsCancelledAsAnyOther) {
  b.Register("linger", [](const Request& request) { return request.WhenCancelled(); });
  const Profile profile = a.BeginProfile();
  profile.WithTimeout(0s).CallAsync("b", "linger").Cancel();
  EXPECT_TRUE(Find(profile.Finish(), Kind::kCall, "linger").failed);
}

// P7
TEST_P(ProfileTest, OperatorsAndRangesComeBackThroughNestedAndAsynchronousHandlers) {
  c.Register("inner", [](const Request& request, const Tensor& x) {
    const ProfileRange range = request.BeginRange("product");
    return Mm(x, Ones({3, 100}));
  });
  b.Register("outer", [](const Request& request, const Tensor& x) {
    return request.CallAsync("c", "inner", x).Then([request](const Future<Value>& done) {
      const ProfileRange range = request.BeginRange("later");
      return Value(Relu(done.value().ToTensor()));
    });
  });
  LoadScript(
      b, "def scripted(x: Tensor):\n    return torch.tanh(rpc.rpc_sync('c', torch.neg, (x,)))\n");
  for (const bool detailed : {false, true}) {
    const Profile profile = a.BeginProfile({.shapes = detailed, .memory = detailed});
    profile.Call("b", "outer", Ones({2, 3}));
    profile.Call("b", "scripted", Ones({2}));
    const Timeline timeline = profile.Finish();
    EXPECT_THAT(Described(timeline, Kind::kRange), ElementsAre("b later", "c product"));
    EXPECT_THAT(Described(timeline, Kind::kOperator),
                IsSupersetOf({"b aten::relu", "b aten::tanh", "c aten::mm", "c aten::neg"}));
    EXPECT_THAT(Described(timeline, Kind::kOperator), ::testing::Contains("c aten::neg").Times(1));
    const Event& product = Find(timeline, Kind::kOperator, "aten::mm");
    EXPECT_TRUE(Encloses(Find(timeline, Kind::kRange, "product"), product));
    EXPECT_TRUE(Encloses(Find(timeline, Kind::kCall, "inner"), product));
    using Shapes = std::vector<std::vector<int64_t>>;
    EXPECT_EQ(product.shapes, detailed ? Shapes({{2, 3}, {3, 100}}) : Shapes());
    EXPECT_EQ(product.allocated_bytes, detailed ? 800 : 0);
    EXPECT_EQ(Find(timeline, Kind::kRange, "product").allocated_bytes, detailed ? 2000 : 0);
  }
}

// P6, P7
TEST_P(ProfileTest, APassIsAChromeTraceWithBackwardAndArrows) {
  const Tensor weight = RequireGrad(Ones({2}));
  b.Register("scale", [weight](const Tensor& x) { return x * weight; });
  const Profile profile = a.BeginProfile({.shapes = true});
  {
    const ProfileRange range = profile.BeginRange("a \"step\"\n\xff");
    const Pass pass = profile.BeginPass();
    pass.Backward(Sum(pass.Call<Tensor>("b", "scale", RequireGrad(Ones({2})))));
  }
  const Timeline timeline = profile.Finish();
  EXPECT_THAT(Described(timeline, Kind::kCall),
              ElementsAre("a backward backward to b", "a sync scale to b"));
  EXPECT_THAT(Described(timeline, Kind::kBackward),
              IsSupersetOf({"a send gradient", "b receive gradient", "b aten::mul",
                            "b send gradient", "a receive gradient"}));

  const auto trace = nlohmann::json::parse(timeline.ToChromeTrace());
  std::map<int, std::string> workers;
  std::map<int, std::string> arrows;
  size_t slices = 0;
  for (const auto& entry : trace["traceEvents"]) {
    if (entry["name"] == "process_name") workers[entry["pid"]] = entry["args"]["name"];
    if (entry["ph"] == "s" || entry["ph"] == "f") arrows[entry["id"]] += workers.at(entry["pid"]);
    slices += entry["ph"] == "X";
  }
  EXPECT_EQ(slices, timeline.events.size());
  EXPECT_EQ(arrows, (std::map<int, std::string>{{1, "ab"}, {2, "ba"}, {3, "ab"}, {4, "ba"}}));
}

// P8
TEST_P(ProfileTest, AServingProfileHasEveryonesRequestsWhileItIsOpenAndProfilesNest) {
  a.Call("b", "aten::abs", Ones({1}));
  const Profile outer = b.BeginProfile({.serving = true});
  a.Call("b", "aten::neg", Ones({1}));
  const Profile inner = outer.BeginProfile({.serving = true});
  c.Call("b", "aten::relu", Ones({1}));
  inner.Call("b", "aten::exp", Ones({1}));
  EXPECT_THAT(Described(inner.Finish(), Kind::kOperator),
              ElementsAre("b aten::exp", "b aten::relu"));
  a.Call("b", "aten::tanh", Ones({1}));
  const Timeline timeline = outer.Finish();
  EXPECT_THAT(Described(timeline, Kind::kServe),
              ElementsAre("b aten::exp", "b aten::neg", "b aten::relu", "b aten::tanh"));
  EXPECT_THAT(Described(timeline, Kind::kCall), ElementsAre("b sync aten::exp to b"));
  EXPECT_EQ(Find(timeline, Kind::kServe, "aten::relu").peer, "c");
}

}  // namespace
}  // namespace weft
