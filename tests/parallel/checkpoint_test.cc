#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "core/base/file.h"
#include "tests/parallel/support.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::Pair;

// A table, a matrix on another worker and a scalar of the trainer's own.
struct Job {
  Job(Worker& trainer, const std::vector<std::string>& shards, const OptimizerSpec& spec,
      int64_t seed = 0)
      : trainer(trainer),
        table(ShardedTable::Create(trainer, shards, 23, 4, {.seed = seed})),
        matrix(trainer.Remote("b", "matrix", seed)),
        scale(RequireGrad(Full({}, 1.5 + static_cast<double>(seed)))) {
    std::vector<RRef> parameters = table.shards();
    parameters.insert(parameters.end(), {matrix, trainer.Share(scale)});
    state = {{{"table", ToValue(table)}, {"head.matrix", ToValue(matrix)}, {"head.scale", scale}},
             {DistOptimizer(trainer, spec, parameters)}};
  }

  void Train(int first, int end) const {
    for (int step = first; step < end; ++step) {
      Generator generator(step);
      const Pass pass = trainer.BeginPass();
      const Tensor rows = table.Lookup(pass, RandInt({6}, 0, 23, generator));
      pass.Backward(Mean(Tanh(Mm(rows, pass.ToHere<Tensor>(matrix)) * scale)));
      state.optimizers[0].Step(pass);
    }
  }
  Tensor Weights() const {
    return Detach(Cat(
        {Flatten(table.Gather(trainer)), Flatten(trainer.ToHere<Tensor>(matrix)), Flatten(scale)}));
  }

  Worker& trainer;
  const ShardedTable table;
  const RRef matrix;
  const Tensor scale;
  TrainingState state;
};

std::string Contents(const fs::path& file) { return ReadAtMost(file, fs::file_size(file)); }

void Overwrite(const fs::path& file, const std::string& contents) {
  std::ofstream(file, std::ios::binary) << contents;
}

class CheckpointTest : public ParallelTest {
 protected:
  CheckpointTest() {
    fs::remove_all(root);
    HostCheckpoints(b, root);
    HostCheckpoints(c, root.string() + "/");
    b.Register("matrix", [](int64_t seed) { return RequireGrad(T(Normal({2, 4}, seed))); });
  }

  std::vector<fs::path> Saves() const {
    std::vector<fs::path> saves;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.is_directory()) saves.push_back(entry.path());
    }
    return saves;
  }

  const fs::path root = fs::path(::testing::TempDir()) / "checkpoints";
  const std::string folder = root / "job";
  const OptimizerSpec adam = Adam{.lr = 0.1};
};

// X7
TEST_P(CheckpointTest, ResumedTrainingEqualsAnUninterruptedRunOnAnyShards) {
  group.RegisterEverywhere(
      "optimizer::running", [](const Tensor& parameter, const Tensor& gradient,
                               const std::vector<Tensor>& state, const Value&, int64_t step) {
        // One number for each row.
        const Tensor dense = ToDense(gradient);
        const Tensor own = dense.rank() > 0 ? Sum(dense * dense, {1}, true) : dense * dense;
        const Tensor sum = state.empty() ? own : state[0] + own;
        SubInPlace(parameter, dense / (sum + step));
        return std::vector{sum};
      });
  for (const OptimizerSpec& spec : {adam, OptimizerSpec(Sgd{.lr = 0.1, .momentum = 0.9}),
                                    OptimizerSpec(Sgd{.lr = 0.1}), OptimizerSpec{"running"}}) {
    SCOPED_TRACE(spec.algorithm);
    const Job first(a, {"b", "c"}, spec);
    first.Train(0, 3);
    SaveCheckpoint(a, folder, first.state, {{"step", "3"}});
    first.Train(3, 6);
    for (const std::vector<std::string>& shards : std::vector<std::vector<std::string>>{
             {"c", "b"}, {"c"}, {"a", "b", "c"}, {"b", "b", "c", "a"}}) {
      const Job resumed(a, shards, spec, /*seed=*/1);
      resumed.Train(10, 11);
      EXPECT_THAT(RestoreCheckpoint(a, folder, resumed.state), ElementsAre(Pair("step", "3")));
      resumed.Train(3, 6);
      EXPECT_TRUE(AreClose(resumed.Weights(), first.Weights(), 0));
    }
  }
  EXPECT_EQ(Saves().size(), 1);
}

TEST_P(CheckpointTest, APartOfItRestoresAndItMergesIntoOneFile) {
  EXPECT_FALSE(CheckpointNotes(folder));
  const Job job(a, {"c", "a", "b"}, adam);
  SaveCheckpoint(a, folder, job.state);
  EXPECT_TRUE(CheckpointNotes(folder));
  const Tensor whole = Zeros({23, 4});
  RestoreCheckpoint(c, folder, {{{"table", whole}}});
  EXPECT_TRUE(AreClose(whole, job.table.Gather(a), 0));

  const std::string merged = root / "merged.safetensors";
  MergeCheckpoint(folder, merged);
  const std::map<std::string, Tensor> weights = LoadSafetensors(merged);
  EXPECT_EQ(weights.size(), 3);
  EXPECT_TRUE(AreClose(Cat({Flatten(weights.at("table")), Flatten(weights.at("head.matrix")),
                            Flatten(weights.at("head.scale"))}),
                       job.Weights(), 0));
  MergeCheckpoint(folder, merged, "head.");
  EXPECT_THAT(LoadSafetensors(merged),
              ElementsAre(::testing::Key("matrix"), ::testing::Key("scale")));
  WEFT_EXPECT_ERROR(MergeCheckpoint(folder, merged, "tail."), kNotFound, "\"tail.\"");
  for (const fs::path& own :
       {fs::path(folder) / "checkpoint.json", Saves().at(0) / "part-0.safetensors"}) {
    WEFT_EXPECT_ERROR(MergeCheckpoint(folder, own), kInvalidArgument, "part of the checkpoint");
  }
}

TEST_P(CheckpointTest, AnOptimizerStartsAfreshWhereNoneWasSaved) {
  const Job fresh(a, {"b"}, adam);
  SaveCheckpoint(a, folder, {fresh.state.tensors});
  const Job used(a, {"c"}, adam, /*seed=*/1);
  used.Train(0, 2);
  RestoreCheckpoint(a, folder, used.state);
  for (const Job* job : {&fresh, &used}) job->Train(5, 7);
  EXPECT_TRUE(AreClose(used.Weights(), fresh.Weights(), 0));
}

TEST_P(CheckpointTest, ADamagedFileIsNamedAndNothingChanges) {
  const Job job(a, {"b", "c"}, adam);
  job.Train(0, 1);
  SaveCheckpoint(a, folder, job.state, {{"step", "1"}});
  job.Train(1, 2);
  const Tensor before = job.Weights();
  const auto expect_refused = [&](const fs::path& file, const std::string& cause) {
    WEFT_EXPECT_ERROR(RestoreCheckpoint(a, folder, job.state), kDataLoss, file.string(), cause);
    WEFT_EXPECT_ERROR(MergeCheckpoint(folder, root / "merged"), kDataLoss, file.string(), cause);
    EXPECT_TRUE(AreClose(job.Weights(), before, 0));
  };
  const fs::path shard = Saves().at(0) / "part-2.safetensors";
  const std::string whole = Contents(shard);
  Overwrite(shard, whole.substr(0, whole.size() - 1) + static_cast<char>(whole.back() ^ 1));
  expect_refused(shard, "which worker \"c\" wrote, is damaged: its checksum is wrong");
  Overwrite(shard, whole.substr(0, 100));
  expect_refused(shard, "is damaged");
  fs::remove(shard);
  expect_refused(shard, "No such file");
  Overwrite(shard, whole);

  const fs::path manifest = fs::path(folder) / "checkpoint.json";
  const std::string text = Contents(manifest);
  const auto with = [&](const std::string& from, const std::string& to) {
    Overwrite(manifest, std::string(text).replace(text.find(from), from.size(), to));
  };
  with("\"steps\": 1", "\"steps\": 7");
  expect_refused(manifest, "checksum");
  with("\"save-", "\"../save-");
  expect_refused(manifest, "damaged");
  Overwrite(manifest, text.substr(0, text.size() / 2));
  expect_refused(manifest, "damaged");
  with("\"version\": 1", "\"version\": 2");
  WEFT_EXPECT_ERROR(RestoreCheckpoint(a, folder, job.state), kUnimplemented, "version 2");
  // A new save needs none of it.
  SaveCheckpoint(a, folder, job.state);
  RestoreCheckpoint(a, folder, job.state);
  EXPECT_EQ(Saves().size(), 1);
}

TEST_P(CheckpointTest, WhatDoesNotFitIsRefusedAndNothingChanges) {
  const Job saved(a, {"b", "c"}, Sgd{.lr = 0.1});
  WEFT_EXPECT_ERROR(RestoreCheckpoint(a, folder, saved.state), kNotFound, "has no checkpoint");
  saved.Train(0, 1);
  SaveCheckpoint(a, folder, saved.state);
  const Job job(a, {"c"}, Sgd{.lr = 0.1, .momentum = 0.5}, /*seed=*/1);
  const Tensor before = job.Weights();
  const auto with = [&](const std::string& name, Value value) {
    TrainingState state{job.state.tensors};
    state.tensors[name] = std::move(value);
    return state;
  };
  WEFT_EXPECT_ERROR(RestoreCheckpoint(a, folder, job.state), kInvalidArgument, "other options");
  WEFT_EXPECT_ERROR(RestoreCheckpoint(a, folder, Job(a, {"c"}, adam).state), kInvalidArgument,
                    "state of sgd", "not of adam");
  WEFT_EXPECT_ERROR(RestoreCheckpoint(a, folder, with("more", Ones({1}))), kNotFound, "\"more\"");
  WEFT_EXPECT_ERROR(RestoreCheckpoint(a, folder, with("head.scale", Ones({}, DType::kFloat64))),
                    kInvalidArgument, "\"head.scale\" as float32[]");
  WEFT_EXPECT_ERROR(
      RestoreCheckpoint(a, folder,
                        with("table", ToValue(ShardedTable::Create(a, {"b", "c"}, 24, 4)))),
      kInvalidArgument, "float32[23, 4]");
  EXPECT_TRUE(AreClose(job.Weights(), before, 0));

  WEFT_EXPECT_ERROR(SaveCheckpoint(a, folder, with("more", 1)), kInvalidArgument, "\"more\"");
  WEFT_EXPECT_ERROR(SaveCheckpoint(a, folder, with("more", ToValue(a.Remote("b", "echo", 1)))),
                    kInvalidArgument, "\"more\"");
  WEFT_EXPECT_ERROR(SaveCheckpoint(a, folder, with("weft::x", Ones({1}))), kInvalidArgument,
                    "format's own");
  WEFT_EXPECT_ERROR(SaveCheckpoint(a, folder, job.state, {{"note", "\xff"}}), kInvalidArgument,
                    "UTF-8");
  WEFT_EXPECT_ERROR(SaveCheckpoint(a, folder, {{{"head.scale", job.scale}}, job.state.optimizers}),
                    kInvalidArgument, "has no name");
  RestoreCheckpoint(a, folder, {job.state.tensors});
  EXPECT_TRUE(AreClose(job.Weights(), saved.Weights(), 0));
}

TEST_P(CheckpointTest, StateOfAnotherMeaningIsRefused) {
  SaveCheckpoint(a, folder, Job(a, {"b"}, RmsProp{.centered = true}).state);
  WEFT_EXPECT_ERROR(RestoreCheckpoint(a, folder, Job(a, {"b"}, RmsProp{.momentum = 0.5}).state),
                    kInvalidArgument, "centered rmsprop");
}

TEST_P(CheckpointTest, AnOwnerWritesOnlyWhereItHosts) {
  const Job job(a, {"b"}, adam);
  const fs::path outside = root.string() + "-not";
  fs::create_directories(root);
  fs::create_directories(outside);
  fs::create_directory_symlink(outside, root / "link");
  for (const fs::path& path : {outside, root / ".." / outside.filename(), root / "link"}) {
    WEFT_EXPECT_ERROR(SaveCheckpoint(a, path, job.state), kPermissionDenied,
                      "hosts checkpoints in");
  }
  WEFT_EXPECT_ERROR(SaveCheckpoint(b, folder, {{{"x", ToValue(b.Remote("a", "echo", Ones({1})))}}}),
                    kFailedPrecondition, "\"a\"", "must first call HostCheckpoints");
}

TEST_P(CheckpointTest, AFullDiskOrALostOwnerLeavesTheLast) {
  const Job job(a, {"b", "c"}, adam);
  const Tensor saved = job.table.Gather(a);
  SaveCheckpoint(a, folder, job.state, {{"step", "0"}});
  job.Train(0, 1);
  {
    TrainingState larger = job.state;
    larger.Add("large", ToValue(a.Remote("c", "aten::ones", Shape{1 << 20})));
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{1 << 20, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const absl::Cleanup restore = [&] {
      setrlimit(RLIMIT_FSIZE, &usual);
      std::signal(SIGXFSZ, handler);
    };
    EXPECT_THAT(Describe(StatusOf([&] { SaveCheckpoint(a, folder, larger); })),
                ::testing::HasSubstr("File too large"));
  }
  Kill(2);
  WEFT_EXPECT_ERROR(SaveCheckpoint(a, folder, job.state), kUnavailable, "\"c\"");
  // The other owners did.
  EXPECT_FALSE(DidNotRun(StatusOf([&] { SaveCheckpoint(a, folder, job.state); })));
  EXPECT_EQ(Saves().size(), 1);
  const ShardedTable table = ShardedTable::Create(a, {"b"}, 23, 4, {.seed = 5});
  EXPECT_THAT(RestoreCheckpoint(a, folder, {{{"table", ToValue(table)}}}),
              ElementsAre(Pair("step", "0")));
  EXPECT_TRUE(AreClose(table.Gather(a), saved, 0));
}

WEFT_RUN_IN_ALL_MEDIA(CheckpointTest);

}  // namespace
}  // namespace weft
