// Losses that compare each element with its target.

#include "core/ops/definition.h"
#include "core/ops/nn/precision.h"
#include "core/ops/nn/reduced.h"

namespace weft {
namespace {

using ops::Widened;

Tensor Reduced(const Tensor& losses, Reduction reduction, DType dtype) {
  return To(ops::Reduced(losses, reduction), dtype);
}

// `of_error` maps x - target to the losses.
Tensor ErrorLoss(std::string_view op, const Tensor& x, const Tensor& target, Reduction reduction,
                 absl::FunctionRef<Tensor(const Tensor&)> of_error) {
  const ops::Timed timed(op, x, target);
  ops::ExpectDefined(op, x, target);
  ops::BroadcastShape(op, {x, target});
  const DType dtype = ops::CommonType(op, {x, target});
  if (!IsFloating(dtype)) ops::RejectDType(op, dtype);
  const DType compute = ops::ComputeType(dtype);
  return Reduced(of_error(To(x, compute) - To(target, compute)), reduction, dtype);
}

void ExpectFits(std::string_view op, std::string_view name, const Tensor& x, const Tensor& target) {
  if (x.defined() && !ops::BroadcastsTo(x.shape(), target.shape())) {
    ops::Reject(op, "%s %s does not fit target %s", name, Describe(x), Describe(target));
  }
}

void ExpectProbabilities(std::string_view op, std::string_view name, const Tensor& x) {
  if (x.numel() == 0) return;
  // Of a tensor on a device, only the extremes have to come to the host.
  const Tensor shown =
      ops::OnDevice(x) ? Stack({Amin(Detach(x)), Amax(Detach(x))}).On(Device()) : x;
  const Tensor dense = ops::DenseAs(shown, ops::ComputeType(x.dtype()));
  ops::WithFloatType(x.dtype(), [&]<class Element>(Element) {
    for (const Element value : absl::MakeSpan(dense.data<Element>(), dense.numel())) {
      if (!(value >= 0 && value <= 1)) ops::Reject(op, "%s holds %g, outside [0, 1]", name, value);
    }
  });
}

Shape WithoutOnes(ShapeView shape) {
  Shape rest;
  for (const int64_t size : shape) {
    if (size != 1) rest.push_back(size);
  }
  return rest;
}

// Logarithms and the gradient's divisor are bounded, so that certainty gives finite numbers.
Tensor BoundedCrossEntropy(std::string_view op, const Tensor& x, const Tensor& target) {
  constexpr double kLeastLog = -100, kLeastVariance = 1e-12;
  const Tensor p = Detach(x), t = Detach(target);
  const auto wrt_x = [=](const Tensor& dy, const Tensor& x, const Tensor& target) {
    return dy * (x - target) / Clamp(x * (1 - x), kLeastVariance);
  };
  const auto wrt_target = [](const Tensor& dy, const Tensor& x) {
    return dy * (Log1p(-x) - Log(x));
  };
  return ops::History(op, (t - 1) * Clamp(Log1p(-p), kLeastLog) - t * Clamp(Log(p), kLeastLog))
      .Wrt(x, wrt_x, x, target)
      .Wrt(target, wrt_target, x)
      .Finish();
}

}  // namespace

Tensor MseLoss(const Tensor& x, const Tensor& target, Reduction reduction) {
  return ErrorLoss("aten::mse_loss", x, target, reduction,
                   [](const Tensor& error) { return error * error; });
}
WEFT_OP(mse_loss, "aten::mse_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", MseLoss);

Tensor HuberLoss(const Tensor& x, const Tensor& target, Reduction reduction, double delta) {
  constexpr std::string_view kOp = "aten::huber_loss";
  const ops::Timed timed(kOp, x, target);
  if (!(delta > 0)) ops::Reject(kOp, "delta is %g, and must be positive", delta);
  return ErrorLoss(kOp, x, target, reduction, [delta](const Tensor& error) {
    const Tensor slope = Clamp(error, -delta, delta);
    return slope * Sub(error, slope, 0.5);
  });
}
WEFT_OP(huber_loss,
        "aten::huber_loss(Tensor self, Tensor target, int reduction=1, float delta=1.) -> Tensor",
        HuberLoss);

Tensor BinaryCrossEntropy(const Tensor& probabilities, const Tensor& target, const Tensor& weight,
                          Reduction reduction) {
  constexpr std::string_view kOp = "aten::binary_cross_entropy";
  const ops::Timed timed(kOp, probabilities, target, weight);
  ops::ExpectFloating(kOp, probabilities);
  ops::ExpectDefined(kOp, target);
  ops::ExpectSameDType(kOp, probabilities, target);
  if (WithoutOnes(probabilities.shape()) != WithoutOnes(target.shape())) {
    ops::Reject(kOp, "target %s does not fit input %s", Describe(target), Describe(probabilities));
  }
  ExpectProbabilities(kOp, "the input", probabilities);
  ExpectProbabilities(kOp, "the target", target);
  const Tensor aligned = Reshape(target, probabilities.shape());
  ExpectFits(kOp, "weight", weight, aligned);
  const Tensor losses = BoundedCrossEntropy(kOp, Widened(probabilities), Widened(aligned));
  return Reduced(weight.defined() ? losses * weight : losses, reduction, target.dtype());
}
WEFT_OP(binary_cross_entropy,
        "aten::binary_cross_entropy(Tensor self, Tensor target, Tensor? weight=None, "
        "int reduction=1) -> Tensor",
        [](const Tensor& x, const Tensor& target, const OptionalTensor& weight,
           Reduction reduction) { return BinaryCrossEntropy(x, target, weight, reduction); });

Tensor BinaryCrossEntropyWithLogits(const Tensor& logits, const Tensor& target,
                                    const Tensor& weight, const Tensor& positive_weight,
                                    Reduction reduction) {
  constexpr std::string_view kOp = "aten::binary_cross_entropy_with_logits";
  const ops::Timed timed(kOp, logits, target, weight);
  ops::ExpectFloating(kOp, logits);
  ops::ExpectFloating(kOp, target);
  ExpectFits(kOp, "input", logits, target);
  ExpectFits(kOp, "weight", weight, target);
  ExpectFits(kOp, "pos_weight", positive_weight, target);
  // Above this, softplus is the identity even in float64.
  constexpr double kLinear = 40;
  const Tensor x = Widened(logits), t = Widened(target);
  Tensor surprise = Softplus(-x, 1, kLinear);
  if (positive_weight.defined()) surprise = surprise * ((Widened(positive_weight) - 1) * t + 1);
  const Tensor losses = (1 - t) * x + surprise;
  return Reduced(weight.defined() ? losses * weight : losses, reduction, target.dtype());
}
WEFT_OP(binary_cross_entropy_with_logits,
        "aten::binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None, "
        "Tensor? pos_weight=None, int reduction=1) -> Tensor",
        [](const Tensor& x, const Tensor& target, const OptionalTensor& weight,
           const OptionalTensor& positive_weight, Reduction reduction) {
          return BinaryCrossEntropyWithLogits(x, target, weight, positive_weight, reduction);
        });

}  // namespace weft
