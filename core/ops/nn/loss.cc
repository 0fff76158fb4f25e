// Classification losses.

#include <memory>
#include <vector>

#include "core/autograd/graph.h"
#include "core/ops/definition.h"

namespace weft {
namespace {

// Scores are [batch, classes, ...], or [classes] for one sample.
int64_t ClassDim(const Tensor& scores) { return scores.rank() == 1 ? 0 : 1; }

void CheckScores(std::string_view op, const Tensor& scores, const Tensor& target,
                 const Tensor& weight) {
  ops::ExpectDefined(op, scores, target);
  if (!IsFloating(scores.dtype())) ops::RejectDType(op, scores.dtype());
  if (scores.rank() == 0) ops::Reject(op, "input %s has no class dimension", Describe(scores));
  if (weight.defined() && (weight.rank() != 1 || weight.size(0) != scores.size(ClassDim(scores)))) {
    ops::Reject(op, "weight %s does not fit input %s", Describe(weight), Describe(scores));
  }
}

// The score that each sample's target picks, and what that sample weighs.
struct Picks {
  // An ignored sample picks nothing.
  static constexpr int64_t kIgnored = -1;
  struct Pick {
    // In the dense scores.
    int64_t offset;
    double weight;
  };

  Shape sample_shape;
  std::vector<Pick> samples;
  double total_weight = 0;
};

Picks PickTargets(std::string_view op, const Tensor& scores, const Tensor& target,
                  const Tensor& weight, int64_t ignore_index) {
  const int64_t class_dim = ClassDim(scores);
  Picks picks{.sample_shape = ops::ShapeOf(scores)};
  picks.sample_shape.erase(picks.sample_shape.begin() + class_dim);
  const bool lone_sample = scores.rank() == 1 && target.rank() == 1 && target.numel() == 1;
  if (target.shape() != ShapeView(picks.sample_shape) && !lone_sample) {
    ops::Reject(op, "target %s does not fit input %s", Describe(target), Describe(scores));
  }
  if (target.dtype() != DType::kInt64 && target.dtype() != DType::kUInt8) {
    ops::Reject(op, "class indices must be int64 or uint8, not %s", Describe(target));
  }
  Tensor weights;
  if (weight.defined()) {
    ops::ExpectSameDType(op, scores, weight);
    if (weight.requires_grad() && autograd::IsRecording()) {
      ops::Reject(op, "with class indices as the target, weight cannot have a gradient");
    }
    weights = ops::DenseAs(weight.On(Device()), DType::kFloat64);
  }
  const Tensor dense_target = ops::DenseAs(target.On(Device()), DType::kInt64);
  const int64_t* labels = dense_target.data<int64_t>();
  const ops::Axis axis(scores.shape(), class_dim, class_dim);
  picks.samples.assign(target.numel(), {Picks::kIgnored, 0});
  for (int64_t i = 0; i < target.numel(); ++i) {
    const int64_t label = labels[i];
    if (label == ignore_index) continue;
    if (label < 0 || label >= axis.extent) {
      ops::Reject(op, "target %d of sample %d is out of range for %d classes", label, i,
                  axis.extent);
    }
    picks.samples[i] = {(i / axis.inner * axis.extent + label) * axis.inner + i % axis.inner,
                        weights.defined() ? weights.data<double>()[label] : 1};
    picks.total_weight += picks.samples[i].weight;
  }
  return picks;
}

// A linear map from scores to losses: the negated, weighted scores that were picked.
struct PickedLossMap {
  // The map or its adjoint, each of which is the other's gradient. Losses are held in float64,
  // which for one number a sample costs nothing.
  static Tensor Apply(const std::shared_ptr<const PickedLossMap>& map, const Tensor& x,
                      bool adjoint) {
    const Picks& picks = map->picks;
    const DType compute = ops::ComputeType(x.dtype());
    const bool reduced = map->reduction != Reduction::kNone;
    const double divisor = map->reduction == Reduction::kMean ? picks.total_weight : 1;
    const Tensor scores = adjoint ? Zeros(map->score_shape, compute) : ops::DenseAs(x, compute);
    const Tensor losses = adjoint
                              ? ops::DenseAs(x, DType::kFloat64)
                              : Zeros(reduced ? ShapeView() : picks.sample_shape, DType::kFloat64);
    ops::WithFloatType(compute, [&]<class Element>(Element) {
      auto* score = scores.data<Element>();
      auto* loss = losses.data<double>();
      for (size_t i = 0; i < picks.samples.size(); ++i) {
        const auto [offset, weight] = picks.samples[i];
        if (offset == Picks::kIgnored) continue;
        if (adjoint) {
          score[offset] = static_cast<Element>(-weight * loss[reduced ? 0 : i] / divisor);
        } else {
          loss[reduced ? 0 : i] -= weight * score[offset];
        }
      }
      if (reduced && !adjoint) *loss /= divisor;
    });
    return ops::History(map->op, ops::DenseAs(adjoint ? scores : losses, x.dtype()))
        .Wrt(x, [map, adjoint](const Tensor& dy) { return Apply(map, dy, !adjoint); })
        .Finish();
  }

  std::string_view op;
  Shape score_shape;
  Picks picks;
  Reduction reduction;
};

// The same map, made of operators.
Tensor ComposedLoss(const Tensor& scores, const Picks& picks, Reduction reduction) {
  std::vector<int64_t> samples, offsets;
  std::vector<double> factors;
  for (int64_t i = 0; i < std::ssize(picks.samples); ++i) {
    if (picks.samples[i].offset == Picks::kIgnored) continue;
    samples.push_back(i);
    offsets.push_back(picks.samples[i].offset);
    factors.push_back(-picks.samples[i].weight);
  }
  const Shape kept = {std::ssize(samples)};
  const DType compute = ops::ComputeType(scores.dtype());
  const Tensor losses =
      To(IndexSelect(Flatten(scores), 0, Tensor::FromData<int64_t>(offsets, kept)), compute) *
      To(To(Tensor::FromData<double>(factors, kept), compute), scores.device());
  if (reduction != Reduction::kNone) {
    return To(Sum(losses) / (reduction == Reduction::kMean ? picks.total_weight : 1),
              scores.dtype());
  }
  const Tensor all = Zeros({std::ssize(picks.samples)}, compute, scores.device());
  return To(Reshape(IndexAdd(all, 0, Tensor::FromData<int64_t>(samples, kept), losses),
                    picks.sample_shape),
            scores.dtype());
}

Tensor PickedLoss(std::string_view op, const Tensor& scores, Picks picks, Reduction reduction) {
  if (ops::OnDevice(scores)) return ComposedLoss(scores, picks, reduction);
  auto map = std::make_shared<const PickedLossMap>(
      PickedLossMap{op, ops::ShapeOf(scores), std::move(picks), reduction});
  return PickedLossMap::Apply(map, scores, /*adjoint=*/false);
}

// For each sample, the weighted sum of its scores, in a class dimension of size 1.
Tensor SumOverClasses(const Tensor& scores, const Tensor& weight) {
  const int64_t class_dim = ClassDim(scores);
  if (!weight.defined()) return Sum(scores, {class_dim}, /*keepdim=*/true);
  Shape shape(scores.rank(), 1);
  shape[class_dim] = weight.numel();
  return Sum(scores * Reshape(weight, shape), {class_dim}, /*keepdim=*/true);
}

Tensor CrossEntropyOfProbabilities(const Tensor& log_probabilities, const Tensor& target,
                                   const Tensor& weight, Reduction reduction, double smoothing) {
  const int64_t class_dim = ClassDim(target);
  const auto classes = static_cast<double>(target.size(class_dim));
  const Tensor smoothed = smoothing > 0 ? target * (1 - smoothing) + smoothing / classes : target;
  const Tensor losses = -SumOverClasses(log_probabilities * smoothed, weight);
  if (reduction == Reduction::kNone) return Sum(losses, {class_dim});
  return reduction == Reduction::kMean ? Mean(losses) : Sum(losses);
}

// The loss against a uniform target, over the samples that `picks` does not ignore.
Tensor UniformLoss(std::string_view op, const Tensor& log_probabilities, const Tensor& weight,
                   Picks picks, Reduction reduction) {
  const Tensor means = SumOverClasses(log_probabilities, weight) /
                       log_probabilities.size(ClassDim(log_probabilities));
  for (int64_t i = 0; i < std::ssize(picks.samples); ++i) {
    if (picks.samples[i].offset != Picks::kIgnored) picks.samples[i] = {i, 1};
  }
  return PickedLoss(op, means, std::move(picks), reduction);
}

}  // namespace

Tensor NllLoss(const Tensor& log_probabilities, const Tensor& target, const Tensor& weight,
               Reduction reduction, int64_t ignore_index) {
  constexpr std::string_view kOp = "aten::nll_loss";
  const ops::Timed timed(kOp, log_probabilities, target, weight);
  CheckScores(kOp, log_probabilities, target, weight);
  if (log_probabilities.rank() > 2) {
    ops::Reject(kOp, "input %s has more than 2 dimensions", Describe(log_probabilities));
  }
  return PickedLoss(kOp, log_probabilities,
                    PickTargets(kOp, log_probabilities, target, weight, ignore_index), reduction);
}
WEFT_OP(nll_loss,
        "aten::nll_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, "
        "SymInt ignore_index=-100) -> Tensor",
        [](const Tensor& x, const Tensor& target, const std::optional<Tensor>& weight,
           Reduction reduction, int64_t ignore_index) {
          return NllLoss(x, target, weight.value_or(Tensor()), reduction, ignore_index);
        });

Tensor CrossEntropyLoss(const Tensor& logits, const Tensor& target, const Tensor& weight,
                        Reduction reduction, int64_t ignore_index, double label_smoothing) {
  constexpr std::string_view kOp = "aten::cross_entropy_loss";
  const ops::Timed timed(kOp, logits, target, weight);
  CheckScores(kOp, logits, target, weight);
  if (!(label_smoothing >= 0 && label_smoothing <= 1)) {
    ops::Reject(kOp, "label_smoothing is %g, outside [0, 1]", label_smoothing);
  }
  const Tensor log_probabilities = LogSoftmax(logits, ClassDim(logits));
  if (target.shape() == logits.shape()) {
    if (!IsFloating(target.dtype()) || ignore_index >= 0) {
      ops::Reject(kOp,
                  "target %s has the input's shape, so it must hold floating-point probabilities "
                  "and ignore_index (%d) must be negative",
                  Describe(target), ignore_index);
    }
    return CrossEntropyOfProbabilities(log_probabilities, target, weight, reduction,
                                       label_smoothing);
  }
  Picks picks = PickTargets(kOp, logits, target, weight, ignore_index);
  if (label_smoothing == 0) return PickedLoss(kOp, log_probabilities, std::move(picks), reduction);
  const Tensor uniform = UniformLoss(kOp, log_probabilities, weight, picks, reduction);
  const Tensor picked = PickedLoss(kOp, log_probabilities, std::move(picks), reduction);
  return Add(picked * (1 - label_smoothing), uniform, label_smoothing);
}
WEFT_OP(cross_entropy_loss,
        "aten::cross_entropy_loss(Tensor self, Tensor target, Tensor? weight=None, "
        "int reduction=1, SymInt ignore_index=-100, float label_smoothing=0.) -> Tensor",
        [](const Tensor& x, const Tensor& target, const std::optional<Tensor>& weight,
           Reduction reduction, int64_t ignore_index, double label_smoothing) {
          return CrossEntropyLoss(x, target, weight.value_or(Tensor()), reduction, ignore_index,
                                  label_smoothing);
        });

}  // namespace weft
