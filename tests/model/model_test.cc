#include <atomic>
#include <thread>

#include "core/tensor/testing.h"
#include "tests/model/support.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::Key;
using Tensors = std::map<std::string, Tensor>;

Model Archive(const std::string& name) { return Model::Load(ArchivePath(name)); }
Tensor Square() { return Matrix({1, 2, 3, 4}, 2); }

Value Parts(const Tensor& a, const Tensor& rest) {
  return Value::Dict({{"rest", Value::Tuple({rest, rest})}, {"a", a}});
}

Tensors Filled(const Model& model, double value) {
  Tensors weights = model.Weights();
  for (const auto& [name, tensor] : weights) FillInPlace(tensor, value);
  return weights;
}

TEST(Model, TakesKeywordsAndNestedInputsAndGivesNestedOutputs) {
  const Tensor x = Matrix({1, 2, 3, 4, 5, 6}, 2);
  const Value result =
      Archive("nested").Call("forward", x, Parts(x, x), Kw("scale", Full({}, 2.0)));
  const Value::Entries& named = result.items().at(0).entries();
  ASSERT_EQ(named.size(), 3);
  EXPECT_EQ(named[0].first, "total");
  EXPECT_THAT(Elements(named[0].second), ElementsAre(6, 16, 30, 48, 70, 96));
  ASSERT_EQ(named[1].second.kind(), Value::Kind::kTuple);
  EXPECT_THAT(Elements(named[1].second.items().at(1)), ElementsAre(6));
  EXPECT_EQ(named[2].second, 3);
  EXPECT_EQ(result.items().at(1), Value::List({"fast", {}}));
}

TEST(Model, NamesTheInputThatDoesNotFit) {
  const Model model = Archive("nested");
  const Tensor x = Square(), tall = Zeros({9, 2}), wide = Zeros({2, 3}), scale = Ones({});
  const auto call = [&](const Tensor& first, const Value& parts, const char* mode = "fast") {
    model.Call("forward", first, parts, mode, scale);
  };
  WEFT_EXPECT_ERROR(call(tall, Parts(tall, tall)), kInvalidArgument, "x.size()[0] is 9",
                    "from 1 to 8", "dynamic_shapes");
  WEFT_EXPECT_ERROR(call(wide, Parts(x, x)), kInvalidArgument, "x.size()[1] is 3", "fixed it as 2");
  WEFT_EXPECT_ERROR(call(x, Parts(x, Zeros({1, 2}))), kInvalidArgument,
                    R"(parts["rest"][0].size()[0] is 1, but must be 2, since x.size()[0] is 2)");
  WEFT_EXPECT_ERROR(call(To(x, DType::kFloat64), Parts(x, x)), kInvalidArgument,
                    "x must be float32[", "not float64[2, 2]");
  WEFT_EXPECT_ERROR(call(Zeros({2}), Parts(x, x)), kInvalidArgument, "not float32[2]");
  WEFT_EXPECT_ERROR(call(x, Value::Dict({{"a", x}, {"b", x}})), kInvalidArgument,
                    R"(parts must be a dict with the keys ["a", "rest"])");
  WEFT_EXPECT_ERROR(call(x, Parts(x, x), "slow"), kInvalidArgument, R"(export fixed it as "fast")");
  WEFT_EXPECT_ERROR(model.Call("forward", x), kInvalidArgument, R"(missing argument "parts")");
  WEFT_EXPECT_ERROR(model.Call("backward"), kNotFound, "only forward");
  WEFT_EXPECT_ERROR(model.RunFlat("forward", {x}), kInvalidArgument, "takes 5 inputs");
}

TEST(Model, ComputesWithSizesAndChecksDerivedOnes) {
  const Model model = Archive("sizes");
  const Tensor x = Flatten(Matrix({1, -2, 3, -4}, 2));
  const Value result = model.Call("forward", x, Ones({3}), 5);
  EXPECT_THAT(Elements(result.items().at(0)), ElementsAre(1, 3));
  EXPECT_THAT(Elements(result.items().at(1)), ElementsAre(0.5, 0.5));
  EXPECT_EQ(result.items().at(2).ToTensor().numel(), 5);
  WEFT_EXPECT_ERROR(model.Call("forward", Ones({5}), Ones({3}), 5), kInvalidArgument,
                    "is 5, but must be from 4 to 20, in steps of 2");
  WEFT_EXPECT_ERROR(model.Call("forward", x, Ones({4}), 5), kInvalidArgument,
                    "is 4, but must be 3");
  WEFT_EXPECT_ERROR(model.Call("forward", x, Ones({3}), 1), kInvalidArgument, "needs count >= 2");
  WEFT_EXPECT_ERROR(model.Call("forward", x, Ones({3}), x), kInvalidArgument, "count must be int");
}

TEST(Model, ChecksGuardsAndLetsAnOpenSizeBeOne) {
  EXPECT_EQ(Archive("guarded").Forward(Ones({9, 2})).size(0), 6);
  WEFT_EXPECT_ERROR(Archive("guarded").Forward(Ones({4, 2})), kInvalidArgument,
                    "((2 * x.size()[0]) % 3) == 0", "x.size()[0] is 4");
  EXPECT_EQ(Archive("normed_eval").Forward(Ones({1, 3})).size(0), 1);
}

TEST(Model, UpdatesBuffersAndInputsInBothKindsOfGraph) {
  for (const char* name : {"counter", "counter_core"}) {
    const Model model = Archive(name);
    const Tensor seen = Zeros({2, 2});
    model.Forward(Square(), seen);
    EXPECT_THAT(Elements(model.Forward(Square(), seen)), ElementsAre(12, 16, 16, 22));
    EXPECT_THAT(Elements(seen), ElementsAre(2, 4, 6, 8));
    EXPECT_EQ(model.buffers().at("calls").Item(), 2);
    EXPECT_THAT(model.buffers(), ElementsAre(Key("calls"), Key("offset")));
    EXPECT_THAT(model.Weights(), ElementsAre(Key("calls")));
  }
}

TEST(Model, LosesNoUpdateOfABufferAmongThreads) {
  for (const char* name : {"counter", "counter_core"}) {
    const Model model = Archive(name);
    {
      std::vector<std::jthread> threads(4);
      for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
          for (int i = 0; i < 500; ++i) model.Forward(Square(), Zeros({2, 2}));
        });
      }
    }
    EXPECT_EQ(model.buffers().at("calls").Item(), 2000);
  }
}

TEST(Model, RunsBranchesLoopsAndBlocksWithoutGradients) {
  const Model model = Archive("control");
  const auto [chosen, doubled, rows] = model.Forward<std::tuple<Tensor, Tensor, Tensor>>(Square());
  EXPECT_THAT(Elements(chosen), ElementsAre(22, 36, 26, 42));
  EXPECT_THAT(Elements(doubled), ElementsAre(8, 16, 24, 32));
  EXPECT_THAT(Elements(rows), ElementsAre(21, 32, 23, 34));
  Backward(Sum(chosen));
  EXPECT_THAT(Elements(Gradient(model.parameters().at("weight"))), ElementsAre(4, 6));
  EXPECT_THAT(Elements(model.Forward<Value>(Square() * -1).items().at(0)),
              ElementsAre(18, 27, 16, 25));
}

TEST(Model, SharesWeightsAmongItsMethods) {
  const Model model = Archive("methods");
  EXPECT_THAT(model.methods(), ElementsAre("decode", "encode"));
  EXPECT_EQ(model.trainable().size(), 4);
  model.SetWeights(Filled(model, 1));
  const Tensor y = model.Call<Tensor>("decode", model.Call("encode", Square()));
  EXPECT_THAT(Elements(y), ElementsAre(13, 13, 25, 25));
  Backward(Sum(y));
  for (const Tensor& leaf : model.trainable()) EXPECT_TRUE(Gradient(leaf).defined());
}

TEST(Model, KeepsTiedWeightsAsOneTensor) {
  const Model model = Model::Load(ReferencePath("gpt.pt2"));
  const Tensors parameters = model.parameters();
  EXPECT_EQ(parameters.at("tok.weight").identity(), parameters.at("head.weight").identity());
  EXPECT_EQ(model.trainable().size(), parameters.size() - 1);
  Tensors weights = Filled(model, 3);
  weights.erase("head.weight");
  model.SetWeights(weights);
  EXPECT_EQ(Mean(parameters.at("head.weight")).Item(), 3);
}

TEST(Model, GivesFreshSampleInputsThatItAccepts) {
  const Model model = Archive("nested");
  const Arguments sample = model.SampleInputs().value();
  EXPECT_THAT(Elements(sample.positional.at(0)), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(sample.positional.at(2), "fast");
  EXPECT_THAT(sample.keywords, ElementsAre(Key("scale"), Key("extra")));
  EXPECT_THAT(Elements(model.Run("forward", sample).items().at(0).entries().at(0).second),
              ElementsAre(30, 50, 74, 102));
  ZeroInPlace(sample.positional[0].ToTensor());
  EXPECT_THAT(Elements(model.SampleInputs()->positional.at(0)), ElementsAre(1, 2, 3, 4));
}

TEST(Model, AnEvaluationExportFollowsTheTrainingOfAnother) {
  const Model training = Archive("normed_train"), evaluation = Archive("normed_eval");
  evaluation.ShareWeightsOf(training);
  const Tensor x = Matrix({1, 2, 3, 4, 6, 9}, 3);
  const std::vector<float> before = Elements(evaluation.Forward(x));
  Optimizer optimizer(Sgd{.lr = 0.1}, training.trainable());
  Backward(Sum(training.Forward(x)));
  optimizer.Step();
  EXPECT_NE(Elements(evaluation.Forward(x)), before);
  EXPECT_EQ(evaluation.buffers().at("norm.num_batches_tracked").Item(), 1);

  const std::string path = ::testing::TempDir() + "normed.safetensors";
  training.SaveWeights(path);
  const Model restored = Archive("normed_eval");
  restored.LoadWeights(path);
  EXPECT_EQ(Elements(restored.Forward(x)), Elements(evaluation.Forward(x)));
  WEFT_EXPECT_ERROR(restored.ShareWeightsOf(Archive("methods")), kInvalidArgument, "linear.bias");
}

TEST(Model, ChangesNoWeightUnlessAllFit) {
  const Model model = Archive("methods");
  const std::vector<float> before = Elements(model.parameters().at("decoder.bias"));
  Tensors weights = Filled(model, 7);
  weights["stray"] = weights.extract("encoder.bias").mapped();
  weights["encoder.weight"] = Zeros({2, 3});
  WEFT_EXPECT_ERROR(model.SetWeights(weights), kInvalidArgument, "lack encoder.bias", "no stray",
                    "encoder.weight (float32[2, 3] for float32[3, 2])");
  WEFT_EXPECT_ERROR(model.SetWeights(weights, /*strict=*/false), kInvalidArgument,
                    "encoder.weight");
  EXPECT_EQ(Elements(model.parameters().at("decoder.bias")), before);
  weights["encoder.weight"] = Zeros({3, 2}, DType::kFloat16);
  model.SetWeights(weights, /*strict=*/false);
  EXPECT_THAT(Elements(model.parameters().at("decoder.bias")), ElementsAre(7, 7));
}

TEST(Model, NoCallSeesHalfOfAChange) {
  const Model model = Archive("methods");
  const Tensors ones = Filled(model, 1), twos = Filled(model, 2);
  model.SetWeights(ones);
  std::atomic<int> calls{0};
  const auto call = [&](const std::stop_token& stop) {
    const NoGrad no_grad;
    for (; !stop.stop_requested(); ++calls) {
      EXPECT_THAT(
          Elements(model.Call("encode", Square())),
          ::testing::AnyOf(ElementsAre(4, 4, 4, 8, 8, 8), ElementsAre(8, 8, 8, 16, 16, 16)));
    }
  };
  const std::jthread first(call), second(call);
  for (int round = 0; round < 20 || calls < 1000; ++round) {
    model.SetWeights(twos);
    const Model next = Archive("methods");
    next.SetWeights(ones);
    model.Replace(next);
  }
}

TEST(Model, RefusesAVersionThatItsCallersCouldNotUse) {
  WEFT_EXPECT_ERROR(Archive("methods").Replace(Archive("counter")), kFailedPrecondition,
                    "nothing in place of decode(x: float32[?, ?]) -> float32[?, ?]");
  const Model model = Archive("written_view");
  WEFT_EXPECT_ERROR(model.Replace(Archive("history")), kFailedPrecondition,
                    "has forward(x: float32[?]) -> (float32[?], float32[?]) in place of");
  WEFT_EXPECT_ERROR(model.Replace(Archive("no_past")), kFailedPrecondition,
                    "has forward(x: float32[?, ?], past: ()) -> float32[?, ?] in place of");
  WEFT_EXPECT_ERROR(model.Replace(Archive("labels")), kFailedPrecondition,
                    "has forward(x: float32[?, ?]) -> int64[?] in place of");
  model.Replace(Archive("guarded"));
  EXPECT_EQ(model.Forward(Ones({9, 2})).size(0), 6);
}

TEST(Model, TakesAnInputThatIsNamedLikeAKeyOfTheFormat) {
  EXPECT_THAT(Elements(Archive("anchored").Forward(Kw("metadata", Ones({2})))), ElementsAre(4, 9));
}

TEST(Model, GivesNoGradientThroughADetachedCopyOfAParameter) {
  const Model model = Archive("anchored");
  Backward(Sum(model.Forward(Ones({2}))));
  EXPECT_THAT(Elements(Gradient(model.parameters().at("weight"))), ElementsAre(2, 3));
  EXPECT_FALSE(model.buffers().at("anchor").requires_grad());
}

TEST(Model, UpdatesBuffersFromEachOtherAndGivesNoViewOfThem) {
  for (const char* name : {"history", "history_core"}) {
    const Model model = Archive(name);
    const Value first = model.Call("forward", Full({2}, 1.0));
    const Value second = model.Call("forward", Full({2}, 2.0));
    EXPECT_THAT(Elements(first.items().at(0)), ElementsAre(0, 0)) << name;
    EXPECT_THAT(Elements(second.items().at(0)), ElementsAre(1, 1)) << name;
    EXPECT_THAT(Elements(first.items().at(1)), ElementsAre(1)) << name;
  }
}

TEST(Model, SetsABufferThatWasExpanded) {
  const Model model = Archive("history");
  model.SetWeights(Filled(model, 3));
  EXPECT_THAT(Elements(model.buffers().at("places")), ElementsAre(3, 3, 3, 3));
}

TEST(Model, NeverLosesAWriteThroughAView) {
  const Model model = Archive("written_view");
  EXPECT_THAT(Elements(model.Forward(Square())), ElementsAre(0, 4, 6, 8));
  WEFT_EXPECT_ERROR(model.Forward(T(Square())), kInvalidArgument, "aten::view");
}

TEST(Model, TakesOneOfASizeThatExportBoundedByTwo) {
  const Model model = Model::Load(ReferencePath("gpt.pt2"));
  EXPECT_EQ(model.Forward(Zeros({2, 1}, DType::kInt64)).size(1), 1);
}

TEST(Model, LeavesItsInputsAloneAndFreesWhatItMade) {
  const size_t used = MemoryUsed();
  {
    const Model model = Model::Load(ReferencePath("resnet.pt2"));
    const Tensor x = LoadSafetensors(ReferencePath("resnet.inputs.safetensors")).at("0");
    const std::vector<float> before = Elements(x);
    const double recorded = Sum(model.Forward(x)).Item();
    const NoGrad no_grad;
    const size_t loaded = MemoryUsed();
    EXPECT_NEAR(Sum(model.Forward(x)).Item(), recorded, 1e-4);
    EXPECT_EQ(MemoryUsed(), loaded);
    EXPECT_EQ(Elements(x), before);
  }
  EXPECT_EQ(MemoryUsed(), used);
}

}  // namespace
}  // namespace weft
