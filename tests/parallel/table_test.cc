#include "tests/parallel/support.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class TableTest : public ParallelTest {};

TEST_P(TableTest, ASeedGivesTheSameRowsOnAnyNumberOfShards) {
  // More than one block of random numbers, which the shards do not divide evenly.
  const auto rows_on = [&](const std::vector<std::string>& workers, int64_t seed) {
    return ShardedTable::Create(a, workers, 3001, 50, {.deviation = 0.5, .seed = seed}).Gather(a);
  };
  const Tensor whole = rows_on({"b"}, 7);
  EXPECT_NEAR(Std(whole).Item(), 0.5, 0.01);
  EXPECT_TRUE(AreClose(rows_on({"c", "a", "b"}, 7), whole, 0));
  EXPECT_TRUE(AreClose(rows_on({"b", "b", "c", "c", "a", "b", "c"}, 7), whole, 0));
  EXPECT_FALSE(AreClose(rows_on({"b"}, 8), whole));
  EXPECT_EQ(ShardedTable::Create(a, {"a", "b", "c"}, 2, 4).shards().size(), 2);
}

TEST_P(TableTest, LookupsAndGradientsAreThoseOfTheWhole) {
  const Tensor whole = RequireGrad(Normal({11, 3}, 1));
  const ShardedTable table = ShardedTable::From(a, {"b", "c", "a"}, whole);
  const Tensor indices = Ints({4, 10, 4, 0, 7, 7, 7, 1});
  const Tensor offsets = Ints({0, 3, 3, 6});
  const auto expect_alike = [&](const auto& sharded, const Tensor& local) {
    const Pass pass = a.BeginPass();
    const Tensor got = sharded(pass);
    EXPECT_TRUE(AreClose(got, local));
    const Tensor factors = Normal(local.shape(), 2);
    pass.Backward(Sum(got * factors));
    const Tensor gradient = table.Gradient(pass);
    EXPECT_TRUE(gradient.is_sparse());
    EXPECT_TRUE(AreClose(gradient, Gradients({Sum(local * factors)}, {whole})[0]));
  };
  for (const EmbeddingOptions& options :
       std::vector<EmbeddingOptions>{{},
                                     {.padding_index = 7},
                                     {.padding_index = -1},
                                     {.padding_index = 5},
                                     {.scale_by_frequency = true}}) {
    const Tensor square = To(View(indices, {2, 4}), DType::kInt32);
    expect_alike([&](const Caller& pass) { return table.Lookup(pass, square, options); },
                 Embedding(whole, square, options));
  }
  for (const BagOptions& options :
       std::vector<BagOptions>{{},
                               {.mode = BagMode::kMean, .embedding = {.padding_index = 4}},
                               {.mode = BagMode::kMax},
                               {.weights = Normal({8}, 3)},
                               {.include_last_offset = true}}) {
    expect_alike(
        [&](const Caller& pass) { return table.LookupBags(pass, indices, offsets, options); },
        EmbeddingBag(whole, indices, offsets, options));
  }
  EXPECT_THAT(table.Lookup(a, Ints({})).shape(), ElementsAre(0, 3));
  EXPECT_FALSE(table.Gradient(a.BeginPass()).defined());
}

TEST_P(TableTest, ALookupIsOneCallAShardWithEachRowOnce) {
  const ShardedTable table = ShardedTable::Create(a, {"b", "c"}, 100, 256);
  const auto cost_of = [&](const Tensor& indices) {
    const CallCounts before = a.metrics().peers["b"];
    table.Lookup(a, indices);
    const CallCounts after = a.metrics().peers["b"];
    return std::pair(after.calls() - before.calls(), after.bytes_received - before.bytes_received);
  };
  const auto [calls, bytes] = cost_of(Repeat(Ints({2, 3, 4}), {500}));
  EXPECT_EQ(calls, 1);
  EXPECT_GE(bytes, 2 * 256 * 4);
  EXPECT_LT(bytes, 3 * 256 * 4);
}

TEST_P(TableTest, StepsAreThoseOfTheWholeEvenWhereAShardIsLeftOut) {
  const Tensor whole = RequireGrad(Normal({9, 2}, 1));
  const ShardedTable table = ShardedTable::From(a, {"b", "c"}, whole);
  Optimizer local(Adam{.lr = 0.1}, {whole});
  const DistOptimizer optimizer(a, Adam{.lr = 0.1}, table.shards());
  for (const Tensor& indices : {Ints({0, 2, 2}), Ints({4}), Ints({1, 2, 8})}) {
    const Pass pass = a.BeginPass();
    pass.Backward(Sum(Tanh(table.Lookup(pass, indices))));
    optimizer.Step(pass);
    Backward(Sum(Tanh(Embedding(whole, indices, {.sparse = true}))));
    local.Step();
  }
  EXPECT_TRUE(AreClose(table.Gather(a), whole));
}

TEST_P(TableTest, ItTravelsInACall) {
  c.Register("first_row", [](const Request& request, const ShardedTable& table) {
    return table.Lookup(request, Ints({0}));
  });
  const ShardedTable table = ShardedTable::Create(a, {"a", "b"}, 4, 2);
  const Pass pass = a.BeginPass();
  pass.Backward(Sum(pass.Call<Tensor>("c", "first_row", table)));
  EXPECT_THAT(ToDense(table.Gradient(pass)).ToVector<float>(), ElementsAre(1, 1, 0, 0, 0, 0, 0, 0));
}

TEST_P(TableTest, BadInputIsRefused) {
  const ShardedTable table = ShardedTable::Create(a, {"b", "c"}, 5, 2);
  WEFT_EXPECT_ERROR(table.Lookup(a, Ints({5})), kOutOfRange, "index 5", "5 rows");
  WEFT_EXPECT_ERROR(table.Lookup(a, Ints({-1})), kOutOfRange, "index -1");
  WEFT_EXPECT_ERROR(table.Lookup(a, Ints({1}), {.padding_index = 5}), kOutOfRange, "padding");
  WEFT_EXPECT_ERROR(table.Lookup(a, Floats({1})), kInvalidArgument, "float32[1]");
  WEFT_EXPECT_ERROR(ShardedTable::Create(a, {}, 5, 2), kInvalidArgument, "at least one worker");
  WEFT_EXPECT_ERROR(ShardedTable::Create(a, {"b"}, 0, 2), kInvalidArgument, "[0, 2]");
  WEFT_EXPECT_ERROR(ShardedTable::Create(a, {"b", "z"}, 5, 2), kNotFound, "\"z\"");
  WEFT_EXPECT_ERROR(ShardedTable::From(a, {"b"}, Floats({1})), kInvalidArgument, "matrix");
}

TEST_P(TableTest, ALostShardFailsTheLookupByName) {
  const ShardedTable table = ShardedTable::Create(a, {"b", "c"}, 5, 2);
  Kill(2);
  WEFT_EXPECT_ERROR(table.Lookup(a, Ints({1})), kUnavailable, "\"c\"");
}

TEST_P(TableTest, AnExportedModelGivesTheSameWithItsEmbeddingsSharded) {
  for (const char* name : {"dlrm", "dlrm_core", "gpt"}) {
    SCOPED_TRACE(name);
    const std::string stem = std::string("tests/oracle/models/") + name;
    const Model model = Model::Load(stem + ".pt2");
    const size_t before = model.parameters().size();
    const Tables tables = ShardEmbeddings(a, model, {"b", "c"});
    EXPECT_EQ(model.parameters().size() + tables.size(), before);
    EXPECT_THAT(model.embeddings(), IsEmpty());

    Arguments inputs;
    for (const auto& [position, input] : LoadSafetensors(stem + ".inputs.safetensors"))
      inputs.positional.emplace_back(input);
    const Pass pass = a.BeginPass();
    const Tensor output = model.ForwardIn(pass, inputs);
    EXPECT_TRUE(AreClose(output, LoadSafetensors(stem + ".outputs.safetensors").at("0"), 1e-4));
    pass.Backward(Mean(output * output));
    for (const auto& [weight, wanted] : LoadSafetensors(stem + ".grads.safetensors")) {
      EXPECT_TRUE(AreClose(tables.contains(weight) ? tables.at(weight).Gradient(pass)
                                                   : pass.Gradient(model.parameters().at(weight)),
                           wanted))
          << weight;
    }
    WEFT_EXPECT_ERROR(model.Forward(inputs), kFailedPrecondition, "in a worker or a pass");
  }
}

TEST_P(TableTest, AShardedModelIsServedAndMayChangeItsTables) {
  const Model model = Model::Load("tests/oracle/models/dlrm.pt2");
  const Arguments inputs = model.SampleInputs().value_or(Arguments());
  const Tensor wanted = Detach(model.Forward(inputs));
  const Tensor rows = Detach(model.parameters().at("bags.1.weight"));
  UseTables(model, {{"bags.1.weight", ShardedTable::Create(a, {"b", "c"}, 1000, rows.size(1))}});
  WEFT_EXPECT_ERROR(model.ShareWeightsOf(Model::Load("tests/oracle/models/dlrm.pt2")),
                    kInvalidArgument, "sharded bags.1.weight");
  HostModels(a);
  const RRef served = a.Share(model);
  EXPECT_FALSE(AreClose(a.Call<Tensor>(served, "forward", inputs), wanted));
  UseTables(model, {{"bags.1.weight", ShardedTable::From(a, {"c"}, rows)}});
  EXPECT_TRUE(AreClose(a.Call<Tensor>(served, "forward", inputs), wanted));
}

TEST_P(TableTest, OnlyWhatAModelLooksUpCanBeSharded) {
  const Model gpt = Model::Load("tests/oracle/models/gpt.pt2");
  const size_t before = gpt.parameters().size();
  const ShardedTable narrow = ShardedTable::Create(a, {"b"}, 5, 3);
  // It is tied to the output layer.
  WEFT_EXPECT_ERROR(ShardEmbeddings(a, gpt, {"b"}, {"tok.weight"}), kInvalidArgument,
                    "only as the table");
  WEFT_EXPECT_ERROR(UseTables(gpt, {{"tok.weight", narrow}}), kInvalidArgument,
                    "needs all its rows");
  WEFT_EXPECT_ERROR(UseTables(gpt, {{"absent", narrow}}), kNotFound, "\"absent\"");
  EXPECT_EQ(gpt.parameters().size(), before);
  const Model dlrm = Model::Load("tests/oracle/models/dlrm.pt2");
  WEFT_EXPECT_ERROR(UseTables(dlrm, {{"bags.0.weight", narrow}}), kInvalidArgument,
                    "the rows of \"bags.0.weight\" are float32[");
}

WEFT_RUN_IN_ALL_MEDIA(TableTest);

TEST(Hosting, IsAskedForByName) {
  Group group({.seed = 1});
  WEFT_EXPECT_ERROR(ShardedTable::Create(group[0], {"b"}, 5, 2), kFailedPrecondition, "\"b\"",
                    "must first call HostTables");
  const Pipeline pipeline({{"b", "aten::relu"}, {"c", "aten::relu"}}, 2);
  HostStages(group[2]);
  WEFT_EXPECT_ERROR(pipeline.Forward(group[0], {Floats({1, 2})}), kFailedPrecondition, "\"b\"",
                    "must first call HostStages");
}

}  // namespace
}  // namespace weft
