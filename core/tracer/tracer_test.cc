#include "core/tracer/tracer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <thread>

#include "core/base/usage.h"
#include "core/function/registry.h"
#include "core/tracer/operators.h"
#include "tensorweft.h"

namespace weft {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Key;
using ::testing::Not;

std::string Sample(const std::string& name) { return "tests/oracle/models/" + name + ".pt2"; }
// The sample mlp, as alter_model.py changes it.
std::string Altered(const std::string& change) { return "core/tracer/" + change + ".pt2"; }

std::string Written(const std::string& name, const std::string& text) {
  const std::string path = testing::TempDir() + "/" + name;
  std::ofstream(path) << text;
  return path;
}

Trace Traced(const std::vector<std::string>& paths) {
  return TraceFiles(paths, {.warn = [](const std::string& warning) { ADD_FAILURE() << warning; }});
}

std::string FailureOf(const std::vector<std::string>& paths) {
  try {
    return "traced: " + ToYaml(Traced(paths));
  } catch (const Error& error) {
    return error.what();
  }
}

// B4
TEST(Tracer, RunsUnderEachEngine) {
  // Small products are the compact engine's in any case.
  const Trace trace = Traced(
      {Written("large.py", "def main(): return torch.ones(200, 200).mm(torch.ones(200, 200))")});
  EXPECT_THAT(trace.kernel_dtypes,
              AllOf(Contains(Key("OneDnnGemm")), Contains(Key("CompactGemm"))));
}

// B1, B2, B3, B4, B9, B10
TEST(Tracer, FindsWhatAModelNamesAndRuns) {
  const Trace trace = Traced({Sample("mlp")});
  EXPECT_THAT(trace.root_operators, ElementsAre("aten::linear", "aten::relu", "aten::tanh"));
  // Only the gradient of a linear layer multiplies by way of matmul.
  EXPECT_THAT(trace.traced_operators, IsSupersetOf({"aten::linear", "aten::matmul"}));
  EXPECT_THAT(trace.traced_operators, Not(Contains("aten::sigmoid")));
  for (const char* kernel : {"Relu", "ReluGradient", "Tanh", "CompactGemm"}) {
    EXPECT_THAT(trace.kernel_dtypes, Contains(testing::Pair(kernel, ElementsAre("float32"))));
  }
  EXPECT_THAT(trace.custom_classes, ElementsAre("Model", "Optimizer"));
  EXPECT_THAT(trace.build_features, IsEmpty());
  EXPECT_THAT(trace.backends, ElementsAre("cpu"));
  EXPECT_EQ(ParseTrace(ToYaml(trace)), trace);
}

// B2
TEST(Tracer, KeepsTheOverloadsThatAModelNames) {
  EXPECT_THAT(Traced({Sample("gpt")}).root_operators,
              AllOf(IsSupersetOf({"aten::add.Tensor", "aten::eq.Scalar", "aten::softmax.int"}),
                    Not(Contains("aten::add"))));
}

// B2, B5
TEST(Tracer, RunsEachMethodThatHasInputsAndListsTheOperatorsOfAll) {
  const Trace trace = Traced({Altered("three_methods")});
  EXPECT_THAT(trace.root_operators, IsSupersetOf({"aten::tanh", "aten::sin", "aten::cos"}));
  EXPECT_THAT(trace.kernel_dtypes, AllOf(Contains(Key("Tanh")), Contains(Key("Sin"))));
  const Tracer tracer;
  Model::Load(Altered("three_methods"));
  EXPECT_THAT(tracer.trace().root_operators, Contains("aten::cos"));
  EXPECT_THAT(tracer.trace().traced_operators, Not(Contains("aten::cos")));
}

// B2, B5
TEST(Tracer, RefusesWhatItCannotRun) {
  EXPECT_THAT(FailureOf({Altered("no_inputs")}), HasSubstr("no_inputs.pt2 has no sample inputs"));
  EXPECT_THAT(FailureOf({Altered("unknown_operator")}), HasSubstr("aten::no_such_operator"));
  EXPECT_THAT(InspectModel(Altered("unknown_operator")).at("forward").operators,
              Contains("aten::no_such_operator"));
  EXPECT_THAT(FailureOf({Sample("mlp"), Written("torn.pt2", "PK")}), HasSubstr("torn.pt2"));
  EXPECT_THAT(FailureOf({Written("idle.py", "def f(): pass")}), HasSubstr("no function `main`"));
  EXPECT_THAT(FailureOf({Written("fails.py", "def main(): raise Exception('no')")}),
              HasSubstr("fails.py"));
  EXPECT_THAT(FailureOf({}), HasSubstr("no model or script"));
}

// B6
TEST(Tracer, AlwaysHasWhatHostsDo) {
  EXPECT_THAT(Tracer().trace().traced_operators,
              IsSupersetOf({"aten::zeros", "aten::fill_.Scalar", "aten::slice.Tensor",
                            "aten::eq.Tensor", "aten::div.Tensor", "aten::scalar_tensor",
                            "aten::to.dtype", "aten::_to_copy", "aten::copy_"}));
}

// B7
TEST(Tracer, GivesAModelThatTrainsTheTrainingModeOfBatchNormAndDropout) {
  constexpr char kBatchNorm[] = "aten::_native_batch_norm_legit_functional";
  constexpr char kDropout[] = "aten::native_dropout";
  EXPECT_THAT(Traced({Sample("resnet_core")}).traced_operators,
              AllOf(Contains(kBatchNorm), Not(Contains(kDropout))));
  EXPECT_THAT(Traced({Sample("encoder")}).traced_operators,
              AllOf(Contains(kDropout), Not(Contains(kBatchNorm))));
}

// B8
TEST(Tracer, FindsClassesInSignatures) {
  Trace trace{.root_operators = {"aten::no_such_operator", "aten::relu"}};
  tracer::AddClassesOfOperators(trace);
  EXPECT_THAT(trace.custom_classes, IsEmpty());

  Registry functions;
  functions.Add(MakeFunction("f(Dict(str, Head[])? heads, Object? any=None) -> (int, RRef?)",
                             [](const Value&, const Value&) { return Value(); }));
  const Tracer tracer;
  CallContext context;
  ASSERT_TRUE(functions.Call("f", context, MakeArguments(Value())).ok());
  EXPECT_THAT(tracer.trace().custom_classes, ElementsAre("Head", "RRef"));
}

// B9
TEST(Tracer, DoesNotRunAModelForAnAccelerator) {
  const Trace trace = Traced({Altered("on_cuda")});
  EXPECT_THAT(trace.backends, ElementsAre("cuda"));
  EXPECT_THAT(trace.root_operators, Contains("aten::tanh"));
  EXPECT_THAT(trace.traced_operators, AllOf(Contains("aten::addmm"), Not(Contains("aten::tanh"))));
  EXPECT_THAT(trace.kernel_dtypes, ElementsAre(testing::Pair("Convert", ElementsAre("float32"))));
}

// B10
TEST(Tracer, OnlyWarnsOfALaterRunThatFails) {
  // The first run draws what the seed gives, and the second does not.
  const std::string path = Written("once.py", R"(
def main():
    drawn = torch.rand(1)
    torch.manual_seed(0)
    assert drawn.item() == torch.rand(1).item(), "a later run"
)");
  std::vector<std::string> warnings;
  const Trace trace =
      TraceFiles({path}, {.warn = [&](const std::string& each) { warnings.push_back(each); }});
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("compact engine"), HasSubstr("a later run"))));
  EXPECT_THAT(trace.traced_operators, Contains("aten::rand"));
}

// B10
TEST(Tracer, RunsAModelAgainInEachModeAndOnlyWarnsOfThoseRuns) {
  std::vector<std::string> warnings;
  TraceFiles({Altered("runs_once")},
             {.warn = [&](const std::string& each) { warnings.push_back(each); }});
  EXPECT_THAT(warnings, ElementsAre(HasSubstr(": forward failed under the compact"),
                                    HasSubstr("training forward failed under the onednn"),
                                    HasSubstr("training forward failed under the compact"),
                                    HasSubstr("in inference mode failed under the onednn"),
                                    HasSubstr("in inference mode failed under the compact")));
}

// B2, B4, B8, X40
TEST(Tracer, FollowsAScriptToOtherWorkersAndBack) {
  const Trace trace = Traced({Written("remote.py", R"(
class Unused:
    def __init__(self):
        self.x = torch.erf(torch.ones(1))

def there(x: Tensor) -> Tensor:
    return torch.sin(x)

def main(context_id: int):
    x = torch.ones(2, dtype=torch.float64).requires_grad_()
    dist_autograd.backward(context_id, [rpc.rpc_sync("worker1", there, (x,)).sum()])
)")});
  EXPECT_THAT(trace.root_operators,
              AllOf(IsSupersetOf({"aten::erf", "aten::sin"}), Not(Contains("aten::cos"))));
  EXPECT_THAT(trace.traced_operators,
              AllOf(IsSupersetOf({"aten::sin", "aten::cos"}), Not(Contains("aten::erf"))));
  EXPECT_THAT(trace.kernel_dtypes, Contains(testing::Pair("Cos", ElementsAre("float64"))));
  EXPECT_THAT(trace.custom_classes, Contains("Unused"));
  EXPECT_THAT(trace.build_features, ElementsAre("scripts"));
}

// X40
TEST(Tracer, GivesTheUnionInAnyOrder) {
  const std::string extra = Written("extra.yaml", "version: 1\nbuild_features: [secrets]");
  std::vector<std::string> paths = {Sample("gpt"), Sample("dlrm"), Sample("resnet_train_core"),
                                    extra};
  Trace expected;
  for (const std::string& path : paths) expected.Merge(Traced({path}));
  EXPECT_THAT(expected.root_operators, IsSupersetOf({"aten::embedding", "aten::bmm"}));
  EXPECT_THAT(expected.build_features, ElementsAre("secrets"));
  EXPECT_EQ(Traced(paths), expected);
  std::ranges::reverse(paths);
  EXPECT_EQ(Traced(paths), expected);
}

// X40
TEST(Tracer, LeavesTheProcessAsItFoundIt) {
  const std::string draws = Written("draws.py", "def main(): torch.rand(3)");
  const std::string fails = Written("torn.py", "def main(): torch.rand(3).view(2)");
  for (const KernelEngine engine : {KernelEngine::kCompact, KernelEngine::kOneDnn}) {
    SetKernelEngine(engine);
    ManualSeed(7);
    const NoGrad no_grad;
    Generator own(8);
    const GeneratorScope scope(own);
    EXPECT_THAT(Traced({draws, Sample("mlp")}).kernel_dtypes, Contains(Key("ReluGradient")));
    EXPECT_THAT(FailureOf({fails}), HasSubstr("aten::view"));
    EXPECT_EQ(CurrentKernelEngine(), engine);
    EXPECT_EQ(ProcessGenerator().Next(), Generator(7).Next());
    EXPECT_EQ(DefaultGenerator().Next(), Generator(8).Next());
    EXPECT_FALSE(autograd::IsRecording());
    EXPECT_FALSE(usage::IsRecording());
  }
}

// B3, B4
TEST(Tracer, HearsEveryThreadOfARunningProgramAndOnlyWhileItExists) {
  Log1p(Ones({2}));
  const Tracer outer;
  std::thread([] { Exp(Ones({2}, DType::kFloat16)); }).join();
  {
    const Tracer inner;
    Relu(Ones({2}, DType::kInt32));
    EXPECT_THAT(inner.trace().traced_operators,
                AllOf(Contains("aten::relu"), Not(Contains("aten::exp"))));
  }
  Relu(Ones({2}));
  const Trace trace = outer.trace();
  EXPECT_THAT(trace.traced_operators, AllOf(Contains("aten::exp"), Not(Contains("aten::log1p"))));
  EXPECT_THAT(trace.kernel_dtypes.at("Relu"), ElementsAre("float32", "int64"));
  EXPECT_THAT(trace.kernel_dtypes.at("Convert"), IsSupersetOf({"float16", "int32"}));
}

}  // namespace
}  // namespace weft
