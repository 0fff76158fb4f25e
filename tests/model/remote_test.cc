#include "tests/group/group.h"
#include "tests/model/support.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using Tensors = std::map<std::string, Tensor>;

class RemoteModelTest : public GroupTest {
 protected:
  RemoteModelTest() { HostModels(b); }

  RRef LoadOnB(const std::string& path) { return LoadRemoteModel(a, "b", path); }
};
WEFT_RUN_IN_ALL_MEDIA(RemoteModelTest);

// O8
TEST_P(RemoteModelTest, TrainsAsALocalOneDoes) {
  const Model local = Model::Load(ReferencePath("mlp.pt2"));
  const Tensor x = LoadSafetensors(ReferencePath("mlp.inputs.safetensors")).at("0");
  const RRef remote = LoadOnB(ReferencePath("mlp.pt2"));
  Optimizer here(Sgd{.lr = 0.1}, local.trainable());
  const DistOptimizer there(a, Sgd{.lr = 0.1}, a.Call<std::vector<RRef>>(remote, "trainable"));
  for (int step = 0; step < 3; ++step) {
    Backward(Mean(local.Forward(x)));
    here.Step();
    const Pass pass = a.BeginPass();
    pass.Backward(Mean(pass.CallAsync(remote, "forward", x).Get().ToTensor()));
    there.Step(pass);
  }
  const Tensors trained = a.Call<Tensors>(remote, "weights");
  ASSERT_EQ(trained.size(), 6);
  for (const auto& [name, tensor] : local.Weights()) {
    EXPECT_EQ(Elements(trained.at(name)), Elements(tensor)) << name;
  }
  // Its parameters now have editions.
  const Model fresh = Model::Load(ReferencePath("mlp.pt2"));
  a.Call(remote, "set_weights", fresh.Weights());
  EXPECT_EQ(Elements(a.Call(remote, "forward", x)), Elements(fresh.Forward(x)));
}

// O8
TEST_P(RemoteModelTest, CanBePassedToAnotherWorker) {
  c.Register("encode", [](const Request& request, const RRef& model, const Tensor& x) {
    return request.CallAsync(model, "call", "encode", Value::List({}), Tensors{{"x", x}});
  });
  const Tensor x = Matrix({1, 2, 3, 4}, 2);
  const RRef remote = LoadOnB(ArchivePath("methods"));
  const Model local = Model::Load(ArchivePath("methods"));
  EXPECT_EQ(Elements(a.Call("c", "encode", remote, x)), Elements(local.Call("encode", x)));
  const auto parameters = a.Call<std::map<std::string, RRef>>(remote, "parameters");
  EXPECT_EQ(Elements(a.ToHere(parameters.at("decoder.bias"))),
            Elements(local.parameters().at("decoder.bias")));
}

TEST_P(RemoteModelTest, SharesAndReplacesOnItsOwner) {
  const RRef training = LoadOnB(ArchivePath("normed_train"));
  const RRef evaluation = LoadOnB(ArchivePath("normed_eval"));
  const auto batches_seen = [&] {
    return a.Call<Tensors>(evaluation, "weights").at("norm.num_batches_tracked").Item();
  };
  a.Call(evaluation, "share_weights_of", training);
  a.Call(training, "forward", Ones({2, 3}));
  EXPECT_EQ(batches_seen(), 1);
  a.Call(evaluation, "replace", LoadOnB(ArchivePath("normed_eval")));
  EXPECT_EQ(batches_seen(), 0);
}

TEST_P(RemoteModelTest, FailsClearly) {
  const auto created = [&](const char* worker, const char* name, const char* device = "cpu") {
    LoadRemoteModel(a, worker, ArchivePath(name), device).Created().Get();
  };
  WEFT_EXPECT_ERROR(created("c", "counter"), kFailedPrecondition, "\"c\"",
                    "must first call HostModels");
  WEFT_EXPECT_ERROR(created("b", "counter", "tpu"), kInvalidArgument, "tpu");
  WEFT_EXPECT_ERROR(created("b", "exotic"), kUnimplemented, "aten::special_airy_ai");
  WEFT_EXPECT_ERROR(LoadOnB("tests/model/archives/state_dict.pt"), kInvalidArgument,
                    "state_dict.pt");
}

TEST_P(RemoteModelTest, AServedOneTakesKeywordsAndRecordsOnlyInAPass) {
  const Model model = Model::Load(ArchivePath("methods"));
  EXPECT_EQ(ServeModel(c, "coder", model).at(1).declaration(), "coder.encode(Tensor x) -> Tensor");
  WEFT_EXPECT_ERROR(ServeModel(c, "coder", model), kAlreadyExists, "coder.decode");
  WEFT_EXPECT_ERROR(ServeModel(c, "a coder", model), kInvalidArgument, "cannot name a function");
  const Tensor x = Matrix({1, 2, 3, 4}, 2);
  EXPECT_FALSE(c.Remote("c", "coder.encode", x).LocalValue().ToTensor().requires_grad());
  {
    const Pass pass = a.BeginPass();
    pass.Backward(Sum(pass.Call<Tensor>("c", "coder.encode", Kw("x", x))));
    EXPECT_THAT(Elements(c.InPass(pass.id()).Gradient(model.parameters().at("encoder.bias"))),
                ElementsAre(2, 2, 2));
  }
  const Model next = Model::Load(ArchivePath("methods"));
  next.SetWeights({{"encoder.weight", Zeros({3, 2})}, {"encoder.bias", Ones({3})}},
                  /*strict=*/false);
  model.Replace(next);
  EXPECT_THAT(Elements(a.Call("c", "coder.encode", x)), ::testing::Each(1));
}

}  // namespace
}  // namespace weft
