#include "core/parallel/data_parallel.h"

#include <algorithm>
#include <map>
#include <set>
#include <shared_mutex>

#include "absl/cleanup/cleanup.h"
#include "core/autograd/autograd.h"
#include "core/base/optional.h"
#include "core/ops/ops.h"
#include "core/optim/clipping.h"
#include "core/parallel/buckets.h"
#include "core/parallel/shards.h"
#include "core/rpc/unsent.h"
#include "core/worker/hosted.h"

namespace weft {
namespace {

Tensor Ints(const std::vector<int64_t>& numbers) {
  return Tensor::FromData<int64_t>(numbers, {std::ssize(numbers)});
}

std::vector<Tensor> Distinct(std::vector<Tensor> parameters) {
  std::set<const void*> seen;
  for (const Tensor& parameter : parameters) {
    if (!parameter.defined() || parameter.is_sparse()) {
      Throw(
          InvalidArgument("a replicated parameter must be dense, unlike %s", Describe(parameter)));
    }
  }
  std::erase_if(parameters,
                [&](const Tensor& each) { return !seen.insert(each.identity()).second; });
  return parameters;
}

// What the hooks, which may outlive everything else, report to.
class Listener {
 public:
  void Set(parallel::Averaging* averaging) {
    const std::unique_lock lock(mutex_);
    averaging_ = averaging;
  }
  void NoteReady(int64_t parameter) {
    const std::shared_lock lock(mutex_);
    if (averaging_ != nullptr) averaging_->NoteReady(parameter);
  }

 private:
  std::shared_mutex mutex_;
  parallel::Averaging* averaging_ = nullptr;
};

}  // namespace

class DataParallel::State final : public Object {
 public:
  static constexpr std::string_view kClassName = "DataParallel";
  std::string_view class_name() const override { return kClassName; }

  explicit State(DataParallelOptions options) : options_(std::move(options)) {}
  ~State() override {
    for (const Hook& hook : hooks_) hook.Remove();
  }

  void Join(const Caller& worker, std::vector<Tensor> given) {
    const Team team = TeamOf(worker);
    const std::vector<Tensor> all = team.OrWithdraw([&] { return Prepare(std::move(given)); });
    const std::vector<int64_t> terms = {worker.info().rank, std::ssize(all), std::ssize(trainable_),
                                        options_.bucket_bytes, std::ssize(options_.shards)};
    const std::vector<int64_t> theirs = team.AllGather(Ints(terms)).ToVector<int64_t>();
    for (size_t i = 0; i < theirs.size(); ++i) {
      if (i % terms.size() == 0 || theirs[i] == theirs[i % terms.size()]) continue;
      constexpr const char* kTerms[] = {"", "parameters", "parameters that need gradients",
                                        "bucket bytes", "shards"};
      Throw(InvalidArgument("the members are no replicas: rank %d has %d %s, and rank %d has %d",
                            theirs[0], theirs[i % terms.size()], kTerms[i % terms.size()],
                            theirs[i - i % terms.size()], theirs[i]));
    }
    is_first_ = theirs[0] == terms[0];

    const NoGrad no_grad;
    std::vector<Future<Value>> values;
    values.reserve(all.size());
    for (const Tensor& parameter : all) {
      values.push_back(team.BroadcastAsync(parameter.Alias(), static_cast<int>(theirs[0])));
    }
    const std::vector<Value> firsts = WaitAll(values);
    for (size_t i = 0; !is_first_ && i < all.size(); ++i) CopyInPlace(all[i], firsts[i].ToTensor());
  }

  bool is_first() const { return is_first_; }

  void Backward(const Caller& pass, const Tensor& loss) {
    Claim();
    const absl::Cleanup release = [this] { is_busy_ = false; };
    const Team team = TeamOf(pass);
    parallel::Averaging averaging(pass, team, trainable_, buckets_);
    listener_->Set(&averaging);
    const absl::Status own = Attempt([&] { pass.Backward(loss); });
    listener_->Set(nullptr);
    averaging.SendRest(own);

    // This tells of a backward that failed after its last bucket had left.
    if (!own.ok()) team.Withdraw(own);
    ThrowIfError(own);
    std::vector<int64_t> report = {static_cast<int64_t>(pass.pass_id().value_or(0))};
    if (!knows_order_)
      report.insert(report.end(), averaging.order().begin(), averaging.order().end());
    const std::vector<int64_t> reports = team.AllGather(Ints(report)).ToVector<int64_t>();

    absl::Status outcome = Attempt([&] { averaging.Finish(); });
    if (!std::exchange(knows_order_, true)) {
      // From now on they leave in the order that the first member's became full.
      parallel::Buckets ordered;
      for (size_t i = 1; i < report.size(); ++i) ordered.push_back(buckets_.at(reports[i]));
      buckets_ = std::move(ordered);
    }
    if (options_.shards.empty()) return ThrowIfError(outcome);
    if (is_first_ && outcome.ok()) {
      std::vector<int64_t> passes;
      for (size_t i = 0; i < reports.size(); i += report.size()) passes.push_back(reports[i]);
      outcome = Attempt([&] { PoolGradients(pass, passes); });
    }
    Agree(team, outcome);
  }

  void Withdraw(const Caller& caller, const absl::Status& why) {
    Claim();
    const absl::Cleanup release = [this] { is_busy_ = false; };
    // A turn for each bucket, and one for the reports.
    for (size_t turn = 0; turn <= buckets_.size(); ++turn) TeamOf(caller).Withdraw(why);
  }

  double ClipGradNorm(const Caller& pass, const DistOptimizer& optimizer, double max_norm) const {
    const Team team = TeamOf(pass);
    const Tensor own = team.OrWithdraw([&] {
      const double norm = is_first_ ? optimizer.ClipGradNorm(pass, max_norm) : 0;
      return Tensor::FromData<double>({norm, optim::ClippingFactor(norm, max_norm)}, {2});
    });
    const std::vector<double> firsts = team.AllGather(own).ToVector<double>();
    if (!is_first_ && firsts[1] != 1) {
      std::vector<Tensor> gradients;
      gradients.reserve(trainable_.size());
      for (const Tensor& parameter : trainable_) gradients.push_back(pass.Gradient(parameter));
      optim::Scale(gradients, firsts[1]);
    }
    return firsts[0];
  }

  void Step(const Caller& pass, const DistOptimizer& optimizer) const {
    Agree(TeamOf(pass), Attempt([&] { optimizer.Step(pass); }));
  }

 private:
  Team TeamOf(const Caller& caller) const { return Team(caller, options_.members, options_.tag); }

  void Claim() {
    if (!is_busy_.exchange(true)) return;
    Throw(absl::FailedPreconditionError("another backward of these replicas is still running"));
  }

  static void Agree(const Team& team, const absl::Status& own) {
    own.ok() ? team.Barrier() : team.Withdraw(own);
    ThrowIfError(own);
  }

  std::vector<Tensor> Prepare(std::vector<Tensor> given) {
    if (options_.bucket_bytes < 1)
      Throw(InvalidArgument("a bucket cannot have %d bytes", options_.bucket_bytes));
    std::vector<Tensor> all = Distinct(std::move(given));
    for (const Tensor& parameter : all) {
      if (!parameter.requires_grad()) continue;
      hooks_.push_back(AddPostHook(
          parameter, [listener = listener_, index = std::ssize(trainable_)](const Tensor&) {
            listener->NoteReady(index);
          }));
      trainable_.push_back(parameter);
    }
    buckets_ = parallel::FillBuckets(trainable_, options_.bucket_bytes);
    std::set<uint64_t> seen;
    for (const RRef& shard : options_.shards) {
      if (seen.insert(shard.id()).second) shards_by_owner_[shard.owner().name].push_back(shard);
    }
    return all;
  }

  void PoolGradients(const Caller& pass, const std::vector<int64_t>& passes) const {
    std::vector<Future<Value>> answers;
    answers.reserve(shards_by_owner_.size());
    for (const auto& [owner, shards] : shards_by_owner_) {
      answers.push_back(pass.CallAsync(owner, hosted::kPoolGradients, shards, passes));
    }
    ThrowIfError(rpc::MayHaveRun(AllOf(answers).Wait()));
  }

  const DataParallelOptions options_;
  const std::shared_ptr<Listener> listener_ = std::make_shared<Listener>();
  std::vector<Tensor> trainable_;
  std::vector<Hook> hooks_;
  std::map<std::string, std::vector<RRef>> shards_by_owner_;
  bool is_first_ = false;

  // Whoever has set it may use the two below.
  std::atomic<bool> is_busy_{false};
  parallel::Buckets buckets_;
  bool knows_order_ = false;
};

DataParallel::DataParallel(const Caller& worker, std::vector<Tensor> parameters,
                           DataParallelOptions options) {
  UseFeature("parallel");
  state_ = MakeRef<State>(std::move(options));
  state().Join(worker, std::move(parameters));
}

DataParallel::State& DataParallel::state() const {
  UseFeature("parallel");
  return static_cast<State&>(*state_);
}

bool DataParallel::is_first() const { return state().is_first(); }

void DataParallel::Backward(const Caller& pass, const Tensor& loss) const {
  state().Backward(pass, loss);
}

void DataParallel::Withdraw(const Caller& caller, const absl::Status& why) const {
  state().Withdraw(caller, why);
}

double DataParallel::ClipGradNorm(const Caller& pass, const DistOptimizer& optimizer,
                                  double max_norm) const {
  return state().ClipGradNorm(pass, optimizer, max_norm);
}

void DataParallel::Step(const Caller& pass, const DistOptimizer& optimizer) const {
  state().Step(pass, optimizer);
}

DataParallel ValueTraits<DataParallel>::From(const Value& value) {
  UseFeature("parallel");
  return DataParallel(Ref<Object>(&ObjectAs<DataParallel::State>(value)));
}

}  // namespace weft
