#include "core/parallel/pipeline.h"

#include <functional>

#include "core/autograd/autograd.h"
#include "core/base/optional.h"
#include "core/function/registry.h"
#include "core/ops/ops.h"
#include "core/parallel/shards.h"
#include "core/rpc/unsent.h"
#include "core/worker/hosted.h"
#include "core/worker/plumbing.h"

namespace weft {
namespace {

// On the stage's worker. `given` follows what `previous` holds.
Future<Value> RunStage(const Request& request, const std::optional<RRef>& object,
                       const std::string& function, const std::optional<RRef>& previous,
                       const Value::Items& given) {
  std::vector<Future<Value>> needed;
  if (object) needed.push_back(object->LocalValueAsync());
  if (previous) needed.push_back(request.Fetch(*previous, /*awaited=*/true));
  const Promise<Value> result = request.NewPromise();
  const auto run = [=](const Future<Done>& arrived) {
    try {
      ThrowIfError(arrived.status());
      Arguments arguments;
      std::string name = function;
      if (object) {
        arguments.positional.push_back(needed.front().value());
        name = TypeNameOf(arguments.positional.front()) + "." + name;
      }
      const auto append = [&](absl::Span<const Value> values) {
        arguments.positional.insert(arguments.positional.end(), values.begin(), values.end());
      };
      if (previous) {
        const Value& input = needed.back().value();
        input.kind() == Value::Kind::kTuple ? append(input.items()) : append({&input, 1});
      }
      append(given);
      Value output = Plumbing::RunHere(request, name, std::move(arguments));
      output.kind() == Value::Kind::kFuture ? result.Follow(output.ToFuture())
                                            : void(result.Set(std::move(output)));
    } catch (...) {
      result.Fail(CurrentExceptionStatus());
    }
  };
  const Future<Done> arrived = AllOf(needed);
  arrived.ready() ? run(arrived) : void(arrived.Then(run));
  return result.future();
}

RRef Begin(const Caller& caller, const Stage& stage, const std::optional<RRef>& previous,
           Value::Items given) {
  const bool is_method = RRef::IsIn(stage.where);
  return caller.Remote(caller.InfoOf(stage.where), hosted::kRunStage,
                       is_method ? stage.where : Value(), stage.function, previous,
                       Value::List(std::move(given)));
}

// A batch's tensors, and where to cut them.
class Batch {
 public:
  Batch(const std::vector<Tensor>& inputs, const std::vector<Tensor>& targets, int64_t parts) {
    if (inputs.empty()) Throw(InvalidArgument("a pipeline needs at least one input"));
    for (const std::vector<Tensor>* tensors : {&inputs, &targets}) {
      for (const Tensor& tensor : *tensors) {
        if (!tensor.defined() || tensor.rank() == 0 || tensor.size(0) == 0) {
          Throw(InvalidArgument("%s is no batch: it has no rows", Describe(tensor)));
        }
        if (tensor.size(0) == inputs[0].size(0)) continue;
        Throw(InvalidArgument("%s and %s are batches of different sizes", Describe(inputs[0]),
                              Describe(tensor)));
      }
    }
    rows_ = inputs[0].size(0);
    parts_ = std::min(parts, rows_);
  }

  int64_t parts() const { return parts_; }
  double ShareOf(int64_t part) const {
    return static_cast<double>(StartOf(part + 1) - StartOf(part)) / static_cast<double>(rows_);
  }
  Value::Items Part(const std::vector<Tensor>& tensors, int64_t part) const {
    Value::Items slices;
    slices.reserve(tensors.size());
    for (const Tensor& tensor : tensors)
      slices.emplace_back(Slice(tensor, 0, StartOf(part), StartOf(part + 1)));
    return slices;
  }

 private:
  int64_t StartOf(int64_t part) const {
    return part * (rows_ / parts_) + std::min(part, rows_ % parts_);
  }

  int64_t rows_;
  int64_t parts_;
};

// Starts each part, with at most `window` under way, and returns their results. After a failure it
// starts no more, but waits for the rest.
std::vector<Value> InWindow(int64_t parts, size_t window,
                            const std::function<Future<Value>(int64_t)>& start) {
  std::vector<Future<Value>> started;
  for (size_t part = 0; std::cmp_less(part, parts); ++part) {
    if (part >= window && !started[part - window].Wait().ok()) break;
    try {
      started.push_back(start(static_cast<int64_t>(part)));
    } catch (...) {
      started.push_back(Future<Value>::Failed(CurrentExceptionStatus()));
      break;
    }
  }
  ThrowIfError(rpc::MayHaveRun(AllOf(started).Wait()));
  return WaitAll(started);
}

// A backward frees what it passes through, so the history that micro-batches share is cut off, and
// gets one backward of its own at the end.
class SharedHistory {
 public:
  std::vector<Tensor> CutFrom(std::vector<Tensor> tensors) {
    for (Tensor& tensor : tensors) {
      if (!tensor.requires_grad()) continue;
      cuts_.emplace_back(tensor, RequireGrad(tensor.Alias()));
      tensor = cuts_.back().second;
    }
    return tensors;
  }

  void Backward(const Caller& pass) const {
    std::vector<Tensor> roots;
    for (const auto& [original, leaf] : cuts_) {
      const Tensor gradient = pass.Gradient(leaf);
      if (gradient.defined()) roots.push_back(Sum(original * ToDense(gradient)));
      pass.SetGradient(leaf, {});
    }
    if (!roots.empty()) pass.Backward(roots);
  }

 private:
  std::vector<std::pair<Tensor, Tensor>> cuts_;
};

}  // namespace

void HostStages(Worker& worker) {
  if (!Plumbing::FunctionsOf(worker)->Contains(hosted::kRunStage))
    worker.Register(hosted::kRunStage, RunStage);
}

Pipeline::Pipeline(std::vector<Stage> stages, int64_t micro_batches)
    : stages_(std::move(stages)), micro_batches_(micro_batches) {
  if (stages_.empty() || micro_batches < 1) {
    Throw(InvalidArgument("%d stages and %d micro-batches make no pipeline", stages_.size(),
                          micro_batches));
  }
}

RRef Pipeline::Start(const Caller& caller, Value::Items inputs) const {
  RRef output = Begin(caller, stages_[0], std::nullopt, std::move(inputs));
  for (size_t i = 1; i < stages_.size(); ++i) output = Begin(caller, stages_[i], output, {});
  return output;
}

Tensor Pipeline::Forward(const Caller& caller, const std::vector<Tensor>& inputs) const {
  UseFeature("parallel");
  const Batch batch(inputs, {}, micro_batches_);
  std::vector<Tensor> outputs;
  for (const Value& output : InWindow(batch.parts(), stages_.size() + 1, [&](int64_t part) {
         return caller.Fetch(Start(caller, batch.Part(inputs, part)), /*awaited=*/true);
       })) {
    if (output.kind() != Value::Kind::kTensor)
      ThrowWrongType("a Tensor from the last stage", output);
    outputs.push_back(output.ToTensor());
  }
  return Cat(outputs);
}

double Pipeline::Train(const Caller& pass, const std::vector<Tensor>& inputs, const Stage& loss,
                       const std::vector<Tensor>& targets) const {
  UseFeature("parallel");
  if (!pass.pass_id()) Throw(absl::FailedPreconditionError("a pipeline trains only in a pass"));
  const Batch batch(inputs, targets, micro_batches_);
  const EnableGrad recording;
  SharedHistory history;
  const std::vector<Tensor> cut_inputs = history.CutFrom(inputs);
  const std::vector<Tensor> cut_targets = history.CutFrom(targets);
  const std::vector<Value> losses = InWindow(batch.parts(), stages_.size(), [&](int64_t part) {
    const RRef mean =
        Begin(pass, loss, Start(pass, batch.Part(cut_inputs, part)), batch.Part(cut_targets, part));
    const RRef share = pass.Remote(mean, "mul", batch.ShareOf(part));
    const Future<Value> value = pass.ToHereAsync(share);
    const Promise<Value> done = pass.NewPromise();
    pass.BackwardFromAsync(share).OnReady([done, value](const Future<Done>& backward) {
      backward.status().ok() ? done.Follow(value) : void(done.Fail(backward.status()));
    });
    return done.future();
  });
  history.Backward(pass);
  double total = 0;
  for (const Value& share : losses) total += share.ToTensor().Item();
  return total;
}

Stage ValueTraits<Stage>::From(const Value& value) {
  const auto [where, function] = value.As<std::tuple<Value, std::string>>();
  if (RRef::IsIn(where)) return {RRef(where), function};
  if (where.kind() != Value::Kind::kString) ThrowWrongType("a worker's name or an RRef", where);
  return {where.ToString(), function};
}

}  // namespace weft
