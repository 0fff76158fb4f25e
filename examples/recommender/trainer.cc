#include "examples/recommender/trainer.h"

#include <chrono>
#include <iostream>
#include <mutex>

#include "examples/common/bundled.h"

namespace recommender {
namespace {

using weft::Tensor;

constexpr int64_t kWidth = 16;
constexpr int64_t kStepsPerCheckpoint = 200;

// Shuffled, with the last tenth for testing.
struct Data {
  explicit Data(const Clicks& clicks) : train_rows(std::ssize(clicks.liked) * 9 / 10) {
    const int64_t rows = std::ssize(clicks.liked);
    weft::Generator generator(0);
    const Tensor order = weft::Randperm(rows, weft::DType::kInt64, generator);
    users = IndexSelect(Tensor::FromData<int64_t>(clicks.users, {rows}), 0, order);
    items = IndexSelect(Tensor::FromData<int64_t>(clicks.items, {rows}), 0, order);
    liked = IndexSelect(Tensor::FromData<float>(clicks.liked, {rows}), 0, order);
    const auto activity_of = [&](const Tensor& ids, int64_t count) {
      return Log(IndexAdd(weft::Ones({count}), 0, Slice(ids, 0, 0, train_rows),
                          weft::Ones({train_rows}))) /
             5;
    };
    user_activity = activity_of(users, clicks.user_count);
    item_activity = activity_of(items, clicks.item_count);
    activity = weft::Stack(
        {IndexSelect(user_activity, 0, users), IndexSelect(item_activity, 0, items)}, 1);
  }

  Tensor Logits(const weft::Model& model, const weft::Caller& caller, int64_t first,
                int64_t end) const {
    return model.ForwardIn(caller, Slice(activity, 0, first, end), Slice(users, 0, first, end),
                           Slice(items, 0, first, end));
  }

  const int64_t train_rows;
  Tensor users, items, liked, activity, user_activity, item_activity;
};

// The chance that a like scores above a dislike.
double AreaUnderCurve(const Tensor& scores, const Tensor& liked) {
  double dislikes = 0, likes = 0, pairs_in_order = 0;
  for (const float like : IndexSelect(liked, 0, std::get<1>(Sort(scores))).ToVector<float>()) {
    ++(like > 0 ? likes : dislikes);
    pairs_in_order += like * dislikes;
  }
  return likes * dislikes > 0 ? pairs_in_order / (likes * dislikes) : 0.5;
}

// All that is made anew when a shard is lost.
struct Run {
  Run(const weft::Worker& worker, const Data& data)
      : is_first(worker.info().name == kTrainers[0]),
        tables(MakeTables(worker, data)),
        model(LoadModel()),
        replicas(worker, model.trainable(), {.members = kTrainers, .shards = ShardsOf(tables)}) {
    // Only the first trainer steps the tables, with the gradients of both.
    std::vector<weft::RRef> parameters = is_first ? ShardsOf(tables) : std::vector<weft::RRef>();
    for (const Tensor& parameter : model.trainable()) parameters.push_back(worker.Share(parameter));
    state.optimizers.emplace_back(worker, weft::Adagrad{.lr = 0.1}, parameters);
    state.Add(model.parameters());
    if (is_first) state.Add(tables);
  }

  weft::Tables MakeTables(const weft::Worker& worker, const Data& data) const {
    weft::Tables made;
    const auto make = [&](const char* name, int64_t rows) {
      made.emplace(name, weft::ShardedTable::Create(worker, kShards, rows, kWidth,
                                                    {.deviation = 0.1, .seed = std::ssize(made)}));
    };
    if (is_first) {
      make("users.weight", data.user_activity.numel());
      make("items.weight", data.item_activity.numel());
    }
    return worker.AllGather(weft::ToValue(made), kTrainers).at(kTrainers[0]).As<weft::Tables>();
  }

  weft::Model LoadModel() const {
    weft::Model loaded = weft::Model::Load(examples::Bundled("examples/recommender/dlrm.pt2"));
    UseTables(loaded, tables);
    return loaded;
  }

  const bool is_first;
  const weft::Tables tables;
  const weft::Model model;
  const weft::DataParallel replicas;
  weft::TrainingState state;
};

class Trainer {
 public:
  Trainer(const weft::Worker& worker, const Clicks& clicks, Settings settings)
      : worker_(worker),
        data_(clicks),
        settings_(std::move(settings)),
        batch_(std::min<int64_t>(settings_.batch, data_.train_rows / 2)),
        steps_per_epoch_(data_.train_rows / (2 * batch_)),
        job_(absl::StrFormat(
            "batches of %d, checksum %.0f", batch_,
            Sum((data_.users * 31 + data_.items) * To(data_.liked, weft::DType::kInt64)).Item())) {}

  weft::Value Snapshot() {
    const std::lock_guard lock(mutex_);
    if (!run_) weft::Throw(absl::UnavailableError("training has not begun"));
    return weft::ToValue(
        std::tuple(run_->tables, run_->model.Weights(), data_.user_activity, data_.item_activity));
  }

  // Throws UNAVAILABLE if a shard is lost, and can then be called again.
  void TrainToTheEnd() {
    const auto run = std::make_shared<Run>(worker_, data_);
    int64_t step = 0;
    if (!settings_.checkpoints.empty() && weft::CheckpointNotes(settings_.checkpoints)) {
      std::map<std::string, std::string> notes =
          RestoreCheckpoint(worker_, settings_.checkpoints, run->state);
      if (notes["job"] != job_) {
        throw std::runtime_error(settings_.checkpoints +
                                 " is of other data, or of another size of batch");
      }
      step = std::stoll(notes["step"]);
      Say(*run, absl::StrFormat("restored step %d", step));
    }
    worker_.Barrier(kTrainers);
    {
      const std::lock_guard lock(mutex_);
      run_ = run;
    }
    Say(*run, absl::StrFormat("training; clients may attach at %s:%d", worker_.options().store_host,
                              worker_.options().store_port.value_or(0)));
    const auto start = std::chrono::steady_clock::now();
    const int64_t first_step = step;
    for (; step < settings_.epochs * steps_per_epoch_; ++step) Step(*run, step);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (!run->is_first) return;
    Save(*run, step);
    const weft::NoGrad no_grad;
    const int64_t rows = data_.liked.numel();
    Say(*run,
        absl::StrFormat("%.0f samples/s",
                        static_cast<double>((step - first_step) * 2 * batch_) / time.count()));
    Say(*run,
        absl::StrFormat("test AUC: %.4f",
                        AreaUnderCurve(data_.Logits(run->model, worker_, data_.train_rows, rows),
                                       Slice(data_.liked, 0, data_.train_rows, rows))));
  }

 private:
  void Step(const Run& run, int64_t step) {
    const weft::Pass pass = worker_.BeginPass();
    const int64_t first = (2 * (step % steps_per_epoch_) + (run.is_first ? 0 : 1)) * batch_;
    Tensor loss;
    try {
      if (run.is_first && step % kStepsPerCheckpoint == 0) Save(run, step);
      if (run.is_first && step == settings_.epochs * steps_per_epoch_ / 2 &&
          std::exchange(settings_.kill_a_shard, false)) {
        Say(run, absl::StrFormat("killing %s at step %d", kShards[1], step));
        worker_.Call(kShards[1], "die");
      }
      loss = BinaryCrossEntropyWithLogits(data_.Logits(run.model, pass, first, first + batch_),
                                          Slice(data_.liked, 0, first, first + batch_));
    } catch (const weft::Error& error) {
      run.replicas.Withdraw(worker_, error.status());
      throw;
    }
    run.replicas.Backward(pass, loss);
    run.replicas.Step(pass, run.state.optimizers[0]);
    if ((step + 1) % steps_per_epoch_ != 0) return;
    Say(run, absl::StrFormat("epoch %d/%d: loss %.4f", (step + 1) / steps_per_epoch_,
                             settings_.epochs, loss.Item()));
  }

  void Save(const Run& run, int64_t step) const {
    if (settings_.checkpoints.empty()) return;
    SaveCheckpoint(worker_, settings_.checkpoints, run.state,
                   {{"step", std::to_string(step)}, {"job", job_}});
  }

  static void Say(const Run& run, const std::string& line) {
    if (run.is_first) std::cout << line << '\n' << std::flush;
  }

  const weft::Worker& worker_;
  const Data data_;
  Settings settings_;
  const int64_t batch_;
  const int64_t steps_per_epoch_;
  // Tells a checkpoint of this job from one of another.
  const std::string job_;
  std::mutex mutex_;
  std::shared_ptr<const Run> run_;
};

// Each event may be the one that brings a shard back.
void AwaitShards(const weft::Worker& worker) {
  const weft::Caller patient = worker.WithTimeout(std::chrono::minutes(1));
  int64_t seen = 0;
  for (const std::string& shard : kShards) {
    while (!worker.CallAsync(shard, "ping").Wait().ok()) seen = patient.NextGroupEvent(seen).number;
  }
}

}  // namespace

void Train(weft::Worker& worker, const Clicks& clicks, const Settings& settings) {
  if (clicks.liked.size() < 10)
    throw std::runtime_error("it takes at least 10 rows to train and test");
  const auto trainer = std::make_shared<Trainer>(worker, clicks, settings);
  worker.Register("snapshot", [trainer] { return trainer->Snapshot(); });
  worker.Start();
  for (int losses = 0;; ++losses) {
    try {
      return trainer->TrainToTheEnd();
    } catch (const weft::Error& error) {
      if (error.code() != weft::Code::kUnavailable || settings.checkpoints.empty() || losses == 3)
        throw;
      std::cout << error.what() << '\n' << std::flush;
    }
    AwaitShards(worker);
  }
}

}  // namespace recommender
