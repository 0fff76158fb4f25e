// Scripts across workers, and between scripts and their hosts.

#include "core/rref/protocol.h"
#include "core/script/compiler/unit.h"
#include "core/script/runtime/task.h"
#include "core/worker/plumbing.h"
#include "tests/group/group.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

constexpr char kShared[] = R"(
def mix(x: int, y: int = 20, *, z: int = 300) -> int: return x + y + z
def fail(text: str) -> int: raise ValueError(text)
def spin():
    while True: pass
)";

class ScriptTest : public GroupTest {
 protected:
  void Load(const std::string& source) {
    for (Worker* worker : {&a, &b, &c}) LoadScript(*worker, kShared + source, {.name = "t.py"});
  }
  // Has `a` run `main`, which checks for itself and ends by returning True.
  void Run(const std::string& source) {
    Load(source);
    EXPECT_TRUE(a.Call<bool>("a", "main"));
  }
  absl::Status Refusal(const std::string& call) {
    return StatusOf([&] { LoadScript(a, kShared + ("def f(): " + call)); });
  }
};
WEFT_RUN_IN_ALL_MEDIA(ScriptTest);

// S1, S2, S3, S4
TEST_P(ScriptTest, CallsInThreeWays) {
  Run(R"(
def none() -> int: return 7
def main():
    arguments, keywords = (1, 2), {"z": 3}
    assert rpc.rpc_sync("b", none) == 7
    assert rpc.rpc_sync("b", mix, (1,)) == 321
    assert rpc.rpc_async(rpc.get_worker_info("c"), mix, arguments, keywords, 60.0).wait() == 6
    assert rpc.remote("b", mix, kwargs={"x": 1, "z": 0}, timeout=60.0).to_here() == 21
    assert rpc.rpc_sync("b", torch.add, (torch.ones(1), 2), {"alpha": 2}).item() == 5
    return True
)");
}

// S1
TEST_P(ScriptTest, AFutureAndAnRRefHaveTheDeclaredResultType) {
  EXPECT_THAT(Refusal("x: Future[str] = rpc.rpc_async('b', mix, (1,))"),
              FailsWith(Code::kInvalidArgument, "Future[int]"));
  EXPECT_THAT(Refusal("x: RRef[str] = rpc.remote('b', mix, (1,))"),
              FailsWith(Code::kInvalidArgument, "RRef[int]"));
}

// S2, S9
TEST_P(ScriptTest, ACallOrAFetchExpiresAtItsOwnTimeoutOrElseAtTheDefault) {
  const Promise<Value> gate = group.NewPromise();
  group.RegisterEverywhere("later", [gate] { return gate.future(); });
  Load(R"(
def sync_own(): rpc.rpc_sync("c", "later", (), {}, 0.01)
def async_own(): rpc.rpc_async("c", "later", timeout=0.01).wait()
def remote_own(): rpc.remote("c", "later", timeout=0.01).to_here()
def sync_default(): rpc.rpc_sync("c", "later")
def async_default(): rpc.rpc_async("c", "later").wait()
def remote_default(): rpc.remote("c", "later").to_here(60.0)
def fetch(ref: RRef[int]): return ref.to_here(0.01)
)");
  const RRef unmade = a.Remote("b", "later");
  for (const char* holder : {"b", "c"}) {
    WEFT_EXPECT_ERROR(a.Call(holder, "fetch", unmade), kDeadlineExceeded, "10ms");
  }
  for (const char* function : {"sync_own", "async_own", "remote_own"}) {
    WEFT_EXPECT_ERROR(a.Call("b", function), kDeadlineExceeded, "10ms");
  }
  b.SetDefaultTimeout(7ms);
  for (const char* function : {"sync_default", "async_default", "remote_default"}) {
    WEFT_EXPECT_ERROR(a.Call("b", function), kDeadlineExceeded, "7ms");
  }
  b.SetDefaultTimeout(60s);
  gate.Set(4);
  EXPECT_EQ(a.ToHere<int>(unmade), 4);
}

// S1, S12, S15
TEST_P(ScriptTest, ListsTheOperatorsThatAScriptNames) {
  const LoadedScript script = LoadScript(a, R"(
def f(id: int, x: Tensor, ref: RRef[Tensor]):
    rpc.rpc_sync("b", torch.neg, (x + ref.to_here(),))
    rpc.rpc_async("b", "echo", (x[0] * x,)).wait()
    ref.remote().relu()
    torch.ops.aten.dist_backward(id, [ref.local_value()])
    dist_autograd.get_gradients(id)
)");
  EXPECT_THAT(script.operators,
              ::testing::ElementsAre("aten::add.Tensor", "aten::dist_backward",
                                     "aten::get_gradients", "aten::local_value", "aten::mul.Tensor",
                                     "aten::neg", "aten::select.int", "aten::to_here", "aten::wait",
                                     "prim::rpc_async", "prim::rpc_remote", "prim::rpc_sync"));
  EXPECT_THAT(LoadScript(a, "def g(x: int): return x + 1").operators, ::testing::IsEmpty());
}

// S15
TEST_P(ScriptTest, KeepsCallsWhoseResultsGoUnusedAndTheirOrder) {
  Run(R"(
def note(log: RRef[List[int]], x: int): log.local_value().append(x)
def main():
    entries = [0]
    w = torch.ones(1).requires_grad_()
    with dist_autograd.context() as id:
        for _ in range(2):
            rpc.rpc_sync("a", note, (RRef(entries), 7))
            entries.append(len(dist_autograd.get_gradients(id)))
            dist_autograd.backward(id, [w.sum()])
    return entries == [0, 7, 0, 7, 1]
)");
}

// S3, S5, S6, S7, S8
TEST_P(ScriptTest, RefusesACallThatCannotBeBound) {
  const auto says = [](const auto&... parts) {
    return FailsWith(Code::kInvalidArgument, parts...);
  };
  EXPECT_THAT(Refusal("rpc.rpc_sync(1.5, mix, (1,))"), says("the target must be"));
  EXPECT_THAT(Refusal("rpc.rpc_sync('b', mix, [1])"), says("must be a tuple"));
  EXPECT_THAT(Refusal("rpc.rpc_sync('b', mix, (1,), {1: 2})"), says("strings as keys"));
  EXPECT_THAT(Refusal("rpc.rpc_sync('b', mix, (1,), {}, 'soon')"), says("the timeout must be"));
  EXPECT_THAT(Refusal("rpc.remote('b', mix)"),
              says("missing argument \"x\"", "mix(x: int, y: int = 20"));
  EXPECT_THAT(Refusal("rpc.remote('b', mix, (1,), {'w': 1})"), says("unknown keyword \"w\""));
  EXPECT_THAT(Refusal("rpc.remote('b', mix, (1,), {'x': 1})"), says("\"x\" is given twice"));
  EXPECT_THAT(Refusal("rpc.remote('b', mix, (1, 2, 3))"), says("too many positional"));
  EXPECT_THAT(Refusal("rpc.remote('b', mix, ('1',))"), says("must be int, not str"));
  EXPECT_THAT(Refusal("rpc.remote('b', absent)"), says("`absent` is not defined"));

  // Only `a` has these, so a call that was sent would be NOT_FOUND.
  LoadScript(
      a,
      kShared + std::string("def late(k: Dict[str, Any]): return rpc.rpc_sync('b', mix, (1,), k)"));
  using Keywords = std::map<std::string, Value>;
  WEFT_EXPECT_ERROR(a.Call("a", "late", Keywords{{"w", 1}}), kInvalidArgument,
                    "unknown keyword \"w\"");
  WEFT_EXPECT_ERROR(a.Call("a", "late", Keywords{{"y", "2"}}), kInvalidArgument, "must be int");
  WEFT_EXPECT_ERROR(a.Call("a", "late", Keywords{}), kNotFound, "unknown function \"mix\"");
}

// S8
TEST_P(ScriptTest, AFailureHasTheStackOfEveryWorker) {
  Load(R"(
def middle(): return rpc.rpc_async("c", fail, ("oh",)).wait()
def top(): return rpc.remote("b", middle).to_here()
)");
  WEFT_EXPECT_ERROR(a.Call("a", "top"), kUnknown, "ValueError: oh\n  at fail (t.py:3:29) on c",
                    "at middle (t.py:7:56) on b", "at top (t.py:8:43) on a");
}

// S9, S10, S11, S15
TEST_P(ScriptTest, TheOwnerOfAnRRefHasTheValueItself) {
  Run(R"(
def make() -> List[int]: return [1]
def grow(ref: RRef[List[int]]):
    first = ref.to_here()
    ref.local_value().append(2)
    first.append(len(first) + 1)
    return ref.is_owner()
def peek(ref: RRef[List[int]]): return ref.local_value()
def main():
    ref = rpc.remote("b", make)
    assert rpc.rpc_sync(ref.owner(), grow, (ref,)) and not ref.is_owner()
    ref.to_here().clear()
    assert ref.to_here(60.0) == [1, 2, 3] and ref.confirmed_by_owner()
    assert ref.owner_name() == ref.owner().name == "b" and ref.owner().id == 1
    mine = [0]
    grow(RRef(mine))
    return mine == [0, 2, 3]
)");
  const RRef list = a.Remote("b", "make");
  WEFT_EXPECT_ERROR(a.Call("c", "peek", list), kFailedPrecondition, "non-owner", "\"b\"");
  a.Call("b", "grow", list);
  EXPECT_EQ(a.ToHere<std::vector<int>>(list), (std::vector{1, 2, 3}));
}

// S10
TEST_P(ScriptTest, ChangesPersistThroughAnRRefOfAny) {
  Run(R"(
def make(): return [1], {"k": 2}
def grow(ref: RRef):
    parts: Tuple[List[int], Dict[str, int]] = ref.local_value()
    parts[0].append(3)
    parts[1]["k"] += 1
def main():
    ref = rpc.remote("b", make)
    for _ in range(2): rpc.rpc_sync("b", grow, (ref,))
    return ref.to_here() == ([1, 3, 3], {"k": 4})
)");
}

// If each went through the list, this would take hours.
TEST_P(ScriptTest, TheOwnerGetsItsValueInConstantTime) {
  Run(R"(
def main():
    ref = RRef([0] * 1000000)
    for i in range(20000): ref.local_value()[i] = ref.to_here()[i - 1] + 1
    return ref.local_value()[19999] == 20000
)");
}

TEST_P(ScriptTest, AFetchCopiesALiveValueOffTheNetworksThread) {
  // It needs that thread to get its answer.
  struct Asking final : rpc::LiveValue {
    explicit Asking(const Worker& worker) : worker(worker) {}
    std::string_view class_name() const override { return "Asking"; }
    Value Current() const override { return worker.Call("c", "echo", 7); }
    const Worker& worker;
  };
  const RRef object = b.Share(Value(MakeRef<Asking>(b)));
  const RRef list = b.Share(std::vector{1});
  list.reference().owned->StandIn(MakeRef<Asking>(b));
  LoadScript(a, "def fetch(ref: RRef[int]): return ref.to_here()");
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(b.Call<int>("a", "fetch", object), 7);
    EXPECT_EQ(b.Call<int>("a", "fetch", list), 7);
  }
}

TEST_P(ScriptTest, AMethodKeepsItsTurnWhileAnInnerObjectIsBusy) {
  Run(R"(
class Config:
    def get(self) -> int:
        for _ in range(2000): pass
        return 1
class Counter:
    def __init__(self, config: Config):
        self.config = config
        self.n = 0
    def add(self): self.n = self.n + self.config.get()
def count(counter: Counter):
    for _ in range(200): counter.add()
def main():
    config = Config()
    x, y = Counter(config), Counter(config)
    torch.futures.wait_all([torch.jit.fork(count, each) for each in [x, y, x, y]])
    return (x.n, y.n) == (400, 400)
)");
}

TEST_P(ScriptTest, ObjectsThatCallEachOtherDoNotDeadlock) {
  Run(R"(
class Account:
    def __init__(self): self.balance = 0
    def pay(self, to: "Account"):
        self.balance -= 1
        for _ in range(2000): pass
        to.receive()
    def receive(self): self.balance += 2
def main():
    ring = [Account() for _ in range(3)]
    torch.futures.wait_all([torch.jit.fork(ring[i % 3].pay, ring[(i + 1) % 3]) for i in range(600)])
    return [each.balance for each in ring] == [200, 200, 200]
)");
}

TEST_P(ScriptTest, EachChangeToASharedListIsAtomic) {
  Run(R"(
class Box:
    def __init__(self, n: int): self.n = n
    def __eq__(self, other: "Box"): return self.n == other.n
    def __lt__(self, other: "Box"): return self.n < other.n
def change(xs: List[int], boxes: List[Box], k: int):
    for i in range(2000):
        xs.append(k)
        xs.sort()
        xs *= 1
        xs[:0] = [k]
        xs.remove(k)
        xs.remove(k)
        if i % 10 == 0:
            boxes.append(Box(k))
            boxes.sort()
            boxes.remove(Box(k))
def main():
    xs, boxes = [9], [Box(9)]
    torch.futures.wait_all([torch.jit.fork(change, xs, boxes, k) for k in range(4)])
    return xs == [9] and boxes == [Box(9)]
)");
}

TEST_P(ScriptTest, AnEnumTravelsAsItsNameAndValue) {
  Run(R"(
class Mode(Enum):
    ON = 1
    OFF = 2
def flip(mode: Mode = Mode.OFF): return Mode.OFF if mode is Mode.ON else Mode.ON
def main(): return rpc.rpc_sync("b", flip, (Mode.ON,)) is Mode.OFF
)");
  EXPECT_EQ(a.Call("b", "flip"), Value::Tuple({"ON", 1}));
  WEFT_EXPECT_ERROR(a.Call("b", "flip", Value::Tuple({"ON", 2})), kInvalidArgument, "Mode");
}

// S12, S14
TEST_P(ScriptTest, GradientsFollowForksAndWaits) {
  Run(R"(
def triple(x): return x * 3
def far(x): return rpc.rpc_sync("c", triple, (rpc.rpc_sync("b", triple, (x,)),))
def count(id: int): return len(dist_autograd.get_gradients(id))
def main():
    w = torch.ones(2).requires_grad_()
    with dist_autograd.context() as id:
        loss = torch.jit.wait(torch.jit.fork(far, w)).sum()
        dist_autograd.backward(id, [loss], retain_graph=True)
        dist_autograd.backward(id, [loss])
        assert torch.equal(dist_autograd.get_gradients(id)[w], torch.full([2], 18.0))
        assert count(id) == 1 and rpc.rpc_sync("b", count, (id,)) == 0
    return w.grad is None
)");
  WEFT_EXPECT_ERROR(a.Call("a", "count", 12345), kNotFound, "12345");
}

// S12
TEST_P(ScriptTest, ABackwardRetainsItsGraphOnlyIfAsked) {
  Load(R"(
def twice():
    w = torch.ones(2).requires_grad_()
    with dist_autograd.context() as id:
        loss = (w * w).sum()
        for _ in range(2): dist_autograd.backward(id, [loss])
)");
  WEFT_EXPECT_ERROR(a.Call("a", "twice"), kFailedPrecondition, "retain_graph");
}

TEST_P(ScriptTest, RecordedWritesToOneTensorTakeTurns) {
  Run(R"(
def add(total: Tensor, w: Tensor):
    for _ in range(1500): total += w * 2
def push(total: RRef[Tensor], w: Tensor): total.local_value().add_(w)
def main():
    w, total = torch.ones(1).requires_grad_(), torch.zeros(1)
    torch.futures.wait_all([torch.jit.fork(add, total, w) for _ in range(4)])
    total.sum().backward()
    assert total.item() == 12000 and w.grad.item() == 12000
    shared = RRef(torch.zeros(1))
    with dist_autograd.context() as id:
        torch.futures.wait_all([rpc.rpc_async("a", push, (shared, w)) for _ in range(200)])
        dist_autograd.backward(id, [shared.local_value().sum()])
        assert dist_autograd.get_gradients(id)[w].item() == 200
    return shared.local_value().item() == 200
)");
}

TEST_P(ScriptTest, ATrainingLoopSeesItsSteps) {
  Run(R"(
def make(): return torch.ones(1).requires_grad_()
def main():
    near, far = RRef(make()), rpc.remote("b", make)
    optimizer = DistributedOptimizer(optim.SGD, [near, far], lr=0.25)
    for step in range(3):
        assert near.local_value().item() == 1 - step / 2
        with dist_autograd.context() as id:
            dist_autograd.backward(id, [(2 * near.to_here() + far.to_here()).sum()])
            optimizer.step(id)
    return far.to_here().item() == 0.25
)");
}

// S13
TEST_P(ScriptTest, ObjectsAndFuturesCrossToTheHost) {
  b.Register("later",
             [&](const Request& request, int x) { return request.CallAsync("c", "echo", x); });
  LoadScript(b, R"(
def echo(x: int) -> int: ...
def via_host(x: int) -> int: return later(x)
@rpc.functions.async_execution
def handed_on(x: int) -> Future[int]: return rpc.rpc_async("c", echo, (x,))
def await_one(f: Future[List[int]]): return sum(f.wait())
)");
  EXPECT_EQ(a.Call<int>("b", "via_host", 4), 4);
  EXPECT_EQ(a.Call<int>("b", "handed_on", 5), 5);
  EXPECT_EQ(Plumbing::FindFunction(
                b, "await_one")(MakeArguments(b.CallAsync("c", "echo", std::vector{1, 2}))),
            Value(3));

  Load(R"(
class Counter:
    def __init__(self, n: int): self.n = n
    def add(self, by: int = 1):
        before = self.n
        for _ in range(2000): pass
        self.n = before + by
        return self.n
def use(ref: RRef[Counter]):
    torch.futures.wait_all([ref.rpc_async().add() for _ in range(50)])
    return ref.remote().add(by=0).to_here(), ref.to_here().add(100), ref.rpc_sync().add(0)
)");
  const RRef counter = a.Remote("b", "Counter", 10);
  EXPECT_EQ(a.TypeOf(counter), "Counter");
  EXPECT_EQ(a.Call<int>(counter, "add", 2), 12);
  EXPECT_EQ(a.Call("c", "use", counter), Value::Tuple({62, 162, 62}));
  WEFT_EXPECT_ERROR(a.Call("b", "Counter.add", 1), kInvalidArgument, "expected Counter");
}

// C9
TEST_P(ScriptTest, AWaitingScriptHoldsNoThread) {
  const Promise<Value> gate = group.NewPromise();
  std::atomic<int> waiting{0};
  b.Register("gate", [&] {
    ++waiting;
    return gate.future();
  });
  LoadScript(b, "def pass_gate() -> int: return gate()");
  // Each call returns at once, on this one thread, though none has ended.
  std::vector<Future<Value>> calls;
  calls.reserve(200);
  for (int i = 0; i < 200; ++i) calls.push_back(Plumbing::RunHere(b, "pass_gate", {}).ToFuture());
  EXPECT_EQ(waiting, 200);
  gate.Set(1);
  for (const Value& result : WaitAll(calls)) EXPECT_EQ(result, Value(1));
}

// X17, X18. The group could not shut down if any of them went on.
TEST_P(ScriptTest, AScriptStopsWhenItIsNoLongerWanted) {
  const Promise<Value> never = group.NewPromise();
  // A handler whose call has expired may outlast this body.
  const auto begun = std::make_shared<std::atomic<int>>(0);
  b.Register("begin", [begun] { ++*begun; });
  b.Register("never", [never] { return never.future(); });
  LoadScript(b, kShared + std::string(R"(
def looping():
    begin()
    spin()
def forking():
    torch.jit.fork(spin)
    torch.jit.fork(waiting).wait()
def waiting():
    with dist_autograd.context():
        begin()
        never()
def impatient(): rpc.rpc_sync("b", waiting, (), {}, 0.01)
)"));
  for (const char* function : {"looping", "forking", "waiting"}) {
    *begun = 0;
    const Future<Value> call = a.CallAsync("b", function);
    ASSERT_TRUE(group.Eventually([&] { return *begun > 0; }));
    call.Cancel();
  }
  WEFT_EXPECT_ERROR(a.WithTimeout(10ms).Call("b", "looping"), kDeadlineExceeded, "");
  WEFT_EXPECT_ERROR(a.Call("b", "impatient"), kDeadlineExceeded, "");
  EXPECT_TRUE(group.EventuallyHoldsNothing());
}

TEST_P(ScriptTest, AWaitingForkStopsAtTheDeadlineOfTheCallThatItOutlasts) {
  const Promise<Value> never = group.NewPromise();
  b.Register("never", [never] { return never.future(); });
  LoadScript(b, R"(
def stuck(): never()
def start(): return RRef([torch.jit.fork(stuck)])
def join(fork: RRef[List[Future[Any]]]): fork.local_value()[0].wait()
)");
  // On a busy machine the call itself may be too late.
  Future<Value> started;
  for (Duration timeout = 100ms; !started.valid() || !started.Wait().ok(); timeout *= 2)
    started = a.WithTimeout(timeout).CallAsync("b", "start");
  WEFT_EXPECT_ERROR(a.Call("b", "join", started.value()), kDeadlineExceeded, "at stuck");
}

// Each would take hours, and the group could not shut down meanwhile.
TEST_P(ScriptTest, ABuiltInStopsWhenItIsNoLongerWanted) {
  if (GetParam().transport.empty())
    GTEST_SKIP() << "nothing else happens while a simulated task computes";
  const auto begun = std::make_shared<std::atomic<bool>>(false);
  b.Register("begin", [begun] { *begun = true; });
  LoadScript(b, R"(
def nested():
    rows = [[0] * 100000] * 100000
    begin()
    rows.sort()
def strings():
    texts = ["a" * 10000000] * 1000000
    begin()
    max(texts)
def keys():
    pairs = [("a" * 10000000, 0)] * 1000000
    begin()
    dict(pairs)
)");
  for (const char* function : {"nested", "strings", "keys"}) {
    *begun = false;
    const Future<Value> call = a.CallAsync("b", function);
    ASSERT_TRUE(group.Eventually([&] { return begun->load(); }));
    call.Cancel();
  }
  EXPECT_TRUE(group.EventuallyHoldsNothing());
}

TEST_P(ScriptTest, ACallIntoAnEarlierScriptLeavesNothingBehind) {
  const Promise<Value> gate = group.NewPromise();
  const auto called = std::make_shared<std::atomic<bool>>(false);
  b.Register("ask", [](const Request& request) { return request.CallAsync("c", "echo", 1); });
  b.Register("gate", [gate, called] {
    *called = true;
    return gate.future();
  });
  // Loaded by hand, to count the tasks that hold it.
  const auto program =
      std::make_shared<script::Program>(script::Source("t.py", "def inner(): ask()"));
  script::Unit(*program, *Plumbing::FunctionsOf(b)).CompileAll();
  const script::EntryPoint inner = program->entry_points[0];
  b.Register({*inner.schema, [program, inner](CallContext& call, absl::Span<Value> arguments) {
                return script::ScriptTask::Serve(program, *inner.routine, call, arguments);
              }});
  LoadScript(b, "def outer():\n  for _ in range(50): inner()\n  gate()");
  const auto holders = program.use_count();
  const Future<Value> call = a.CallAsync("b", "outer");
  EXPECT_TRUE(group.Eventually([&] { return *called && program.use_count() <= holders; }));
  gate.Set({});
  call.Get();
}

}  // namespace
}  // namespace weft
