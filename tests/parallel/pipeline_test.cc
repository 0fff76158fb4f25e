#include <atomic>

#include "tests/parallel/support.h"

namespace weft {
namespace {

class PipelineTest : public ParallelTest {
 protected:
  PipelineTest() {
    b.Register("front", [w = front](const Tensor& x) { return std::tuple(Tanh(Mm(x, w)), x); });
    c.Register("back", [w = back](const Tensor& h, const Tensor& x) { return Mm(h, w) + x; });
  }

  const Tensor front = RequireGrad(Normal({4, 5}, 1));
  const Tensor back = RequireGrad(Normal({5, 4}, 2));
  const Stage loss{"c", "aten::mse_loss"};
};

TEST_P(PipelineTest, GradientsAreThoseOfTheWholeBatch) {
  const Tensor scale = RequireGrad(Normal({4}, 3));
  const Tensor x = Normal({10, 4}, 4);
  const Tensor y = Normal({10, 4}, 5);
  const Tensor input = Tanh(x * scale);
  const Tensor output = Mm(Tanh(Mm(input, front)), back) + input;
  const Tensor whole = MseLoss(output, y);
  const std::vector<Tensor> wanted = Gradients({whole}, {scale, front, back});
  for (const int64_t parts : {1, 3, 10, 25}) {
    const Pipeline pipeline({{"b", "front"}, {"c", "back"}}, parts);
    const Pass pass = a.BeginPass();
    EXPECT_NEAR(pipeline.Train(pass, {Tanh(x * scale)}, loss, {y}), whole.Item(), 1e-5);
    EXPECT_TRUE(AreClose(pass.Gradient(scale), wanted[0]));
    EXPECT_TRUE(AreClose(b.InPass(pass.id()).Gradient(front), wanted[1]));
    EXPECT_TRUE(AreClose(c.InPass(pass.id()).Gradient(back), wanted[2]));
    EXPECT_TRUE(AreClose(pipeline.Forward(a, {Detach(input)}), output));
  }
}

TEST_P(PipelineTest, StagesAreModelsScriptsOrAsynchronousFunctions) {
  const std::string path = "tests/oracle/models/mlp.pt2";
  HostModels(b);
  LoadScript(c, "def squash(x: Tensor) -> Tensor:\n    return torch.tanh(x) * 2\n");
  a.Register("through_c", [](const Request& request, const Tensor& x) {
    return request.CallAsync("c", "aten::neg", x);
  });
  const RRef remote = LoadRemoteModel(a, "b", path);
  const Pipeline pipeline({remote, {"c", "squash"}, {"a", "through_c"}}, 3);
  const DistOptimizer optimizer(a, Sgd{.lr = 0.5}, a.Call<std::vector<RRef>>(remote, "trainable"));

  const Model local = Model::Load(path);
  Optimizer local_optimizer(Sgd{.lr = 0.5}, local.trainable());
  const Tensor sample = local.SampleInputs().value_or(Arguments()).positional.at(0).ToTensor();
  const Tensor x = Normal({9, sample.size(1)}, 1);
  const Tensor y = OnesLike(Detach(local.Forward(x)));
  for (int step = 0; step < 2; ++step) {
    const Tensor wanted = MseLoss(-(Tanh(local.Forward(x)) * 2), y);
    Backward(wanted);
    local_optimizer.Step();
    const Pass pass = a.BeginPass();
    EXPECT_NEAR(pipeline.Train(pass, {x}, loss, {y}), wanted.Item(), 1e-5);
    optimizer.Step(pass);
  }
}

TEST_P(PipelineTest, ActivationsDoNotPassThroughTheCaller) {
  const Tensor wide = RequireGrad(Normal({1, 20000}, 1));
  b.Register("widen", [wide](const Tensor& x) { return x * wide; });
  const Pipeline pipeline({{"b", "widen"}, {"c", "aten::tanh"}}, 4);
  pipeline.Train(a.BeginPass(), {Ones({8, 1})}, {"c", "aten::mean"});
  for (const auto& [peer, counts] : a.metrics().peers)
    EXPECT_LT(counts.bytes_sent + counts.bytes_received, 10'000);
  EXPECT_GT(c.metrics().peers["b"].bytes_received, 8 * wide.nbytes());
}

TEST_P(PipelineTest, AsManyMicroBatchesAreUnderWayAsThereAreStages) {
  // A forward counts itself in, and its backward out. The last stage holds the first three until
  // all of those have begun.
  std::atomic<int> open = 0, most = 0, begun = 0;
  const Promise<Value> full = group.NewPromise();
  b.Register("count", [&](const Tensor& x) {
    const int now = ++open;
    for (int seen = most; seen < now && !most.compare_exchange_weak(seen, now);) {
    }
    if (++begun == 3) full.Set({});
    const Tensor h = Mm(x, front);
    AddGradientHook(h, [&](const Tensor&) {
      --open;
      return Tensor();
    });
    return h;
  });
  c.Register("hold", [&](const Request& request, const Tensor& h) {
    const Promise<Value> held = request.NewPromise();
    full.future().OnReady([held, h](const Future<Value>&) { held.Set(h); });
    return held.future();
  });
  const Pipeline pipeline({{"b", "count"}, {"a", "aten::tanh"}, {"c", "hold"}}, 20);
  pipeline.Train(a.BeginPass(), {Normal({40, 4}, 1)}, {"c", "aten::mean"});
  EXPECT_EQ(most, 3);
  EXPECT_EQ(begun, 20);
  EXPECT_EQ(open, 0);
}

TEST_P(PipelineTest, AStagesFailureIsTheCallers) {
  std::atomic<int> calls = 0;
  c.Register("fail_third", [&](const Tensor& h, const Tensor&) {
    if (++calls == 3) Throw(absl::OutOfRangeError("no luck"));
    return h;
  });
  const Pipeline pipeline({{"b", "front"}, {"c", "fail_third"}, {"b", "aten::tanh"}}, 20);
  const Tensor x = Ones({20, 4});
  WEFT_EXPECT_ERROR(pipeline.Train(a.BeginPass(), {x}, {"a", "aten::mean"}), kOutOfRange, "no luck",
                    "fail_third");
  EXPECT_LT(calls, 10);
  WEFT_EXPECT_ERROR(pipeline.Train(a.BeginPass(), {x}, {"a", "absent"}), kNotFound, "absent");
  WEFT_EXPECT_ERROR(pipeline.Train(a.BeginPass(), {x}, {"a", "aten::relu"}), kInvalidArgument,
                    "scalar");
  WEFT_EXPECT_ERROR(pipeline.Train(a, {x}, loss), kFailedPrecondition, "in a pass");
  WEFT_EXPECT_ERROR(pipeline.Train(a.BeginPass(), {x}, loss, {Ones({3})}), kInvalidArgument,
                    "different sizes");
  WEFT_EXPECT_ERROR(pipeline.Forward(a, {}), kInvalidArgument, "at least one input");
  WEFT_EXPECT_ERROR(Pipeline({{"b", "front"}}, 2).Forward(a, {x}), kInvalidArgument,
                    "from the last stage");
  WEFT_EXPECT_ERROR(Pipeline({{"b", "front"}}, 0), kInvalidArgument, "0 micro-batches");
}

TEST_P(PipelineTest, ALostStageFailsTheBatch) {
  Kill(1);
  const Pipeline pipeline({{"b", "front"}, {"c", "back"}}, 4);
  WEFT_EXPECT_ERROR(pipeline.Train(a.BeginPass(), {Ones({8, 4})}, loss, {Ones({8, 4})}),
                    kUnavailable, "");
  // By now a call to it is refused here, but that is one call of many.
  EXPECT_FALSE(DidNotRun(StatusOf([&] { pipeline.Forward(a, {Ones({8, 4})}); })));
}

WEFT_RUN_IN_ALL_MEDIA(PipelineTest);

}  // namespace
}  // namespace weft
