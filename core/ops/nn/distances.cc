// Distances and similarities, and the losses that are made of them.

#include "core/ops/definition.h"
#include "core/ops/nn/precision.h"
#include "core/ops/nn/reduced.h"

namespace weft {
namespace {

using ops::Reduced;

Tensor PairwiseDistance(const Tensor& a, const Tensor& b, double order, double eps, bool keepdim) {
  return LinalgVectorNorm(a - b + eps, order, {-1}, keepdim);
}

// Between all rows, by a matrix product: fast, but imprecise for rows that are close.
Tensor EuclideanDistances(const Tensor& a, const Tensor& b) {
  const Tensor squares = Sum(a * a, {-1}, true) + Unsqueeze(Sum(b * b, {-1}), -2);
  return Sqrt(Clamp(Sub(squares, Matmul(a, Transpose(b, -2, -1)), 2), 0));
}

void ExpectOrder(std::string_view op, double order) {
  if (!(order >= 0)) ops::Reject(op, "p must be 0 or more, not %g", order);
}

// `mode` says when to use a product: 0 for many rows, 1 always and 2 never.
Tensor DistancesBetween(const Tensor& a, const Tensor& b, double order,
                        std::optional<int64_t> mode) {
  constexpr std::string_view kOp = "aten::cdist";
  const ops::Timed timed(kOp, a, b);
  constexpr int64_t kFewRows = 25;
  ops::ExpectFloating(kOp, a);
  ExpectOrder(kOp, order);
  if (a.rank() < 2 || b.rank() < 2 || a.size(-1) != b.size(-1)) {
    ops::Reject(kOp, "%s and %s are no matrices of one width", Describe(a), Describe(b));
  }
  const bool is_large = a.size(-2) > kFewRows || b.size(-2) > kFewRows;
  if (order == 2 && (mode == 1 || (mode != 2 && is_large))) return EuclideanDistances(a, b);
  return LinalgVectorNorm(Unsqueeze(a, -2) - Unsqueeze(b, -3), order, {-1});
}

Tensor DistancesWithin(const Tensor& x, double order) {
  constexpr std::string_view kOp = "aten::pdist";
  const ops::Timed timed(kOp, x);
  ExpectOrder(kOp, order);
  if (x.rank() != 2) ops::Reject(kOp, "%s is no matrix", Describe(x));
  const std::vector<Tensor> pairs =
      Unbind(Nonzero(Triu(Ones({x.size(0), x.size(0)}, DType::kBool), 1)), 1);
  return LinalgVectorNorm(IndexSelect(x, 0, pairs[0]) - IndexSelect(x, 0, pairs[1]), order, {1});
}

Tensor TripletMarginLoss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                         double margin, double order, double eps, bool swap, Reduction reduction) {
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    return PairwiseDistance(a, b, order, eps, /*keepdim=*/false);
  };
  Tensor apart = distance(anchor, negative);
  if (swap) apart = Minimum(apart, distance(positive, negative));
  return Reduced(Relu(distance(anchor, positive) - apart + margin), reduction);
}

Tensor CosineEmbeddingLoss(const Tensor& a, const Tensor& b, const Tensor& target, double margin,
                           Reduction reduction) {
  constexpr double kEps = 1e-12;
  if (target.rank() > 1 || a.rank() != target.rank() + 1 || b.rank() != a.rank()) {
    ops::Reject("aten::cosine_embedding_loss", "inputs %s and %s do not fit target %s", Describe(a),
                Describe(b), Describe(target));
  }
  const Tensor cosines =
      Sum(a * b, {-1}) / Sqrt((Sum(a * a, {-1}) + kEps) * (Sum(b * b, {-1}) + kEps));
  return Reduced(
      Where(Eq(target, 1), 1 - cosines, Where(Eq(target, -1), Relu(cosines - margin), 0)),
      reduction);
}

// Scores are [batch, classes, ...], or [classes].
Tensor NllLossOfAnyRank(const Tensor& x, const Tensor& target, const OptionalTensor& weight,
                        Reduction reduction, int64_t ignore_index) {
  if (x.rank() <= 2) return NllLoss(x, target, weight, reduction, ignore_index);
  const Tensor samples = Movedim(x, 1, -1);
  if (target.shape() != samples.shape().first(x.rank() - 1)) {
    ops::Reject("aten::nll_loss_nd", "target %s does not fit input %s", Describe(target),
                Describe(x));
  }
  const Tensor losses =
      NllLoss(Flatten(samples, 0, -2), Flatten(target), weight, reduction, ignore_index);
  return reduction == Reduction::kNone ? Reshape(losses, target.shape()) : losses;
}

}  // namespace

Tensor CosineSimilarity(const Tensor& a, const Tensor& b, int64_t dim, double eps) {
  constexpr std::string_view kOp = "aten::cosine_similarity";
  const ops::Timed timed(kOp, a, b);
  const DType dtype = ops::CommonType(kOp, {a, b});
  const Shape shape = ops::BroadcastShape(kOp, {a, b});
  const auto unit = [&](const Tensor& x) {
    const Tensor whole = Expand(To(x, dtype), shape);
    return whole / Clamp(LinalgVectorNorm(whole, 2, {dim}, /*keepdim=*/true), eps);
  };
  return Sum(unit(a) * unit(b), {dim});
}
WEFT_OP(cosine_similarity,
        "aten::cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor",
        CosineSimilarity);
WEFT_OP(pairwise_distance,
        "aten::pairwise_distance(Tensor x1, Tensor x2, float p=2., float "
        "eps=9.9999999999999995e-07, bool keepdim=False) -> Tensor",
        PairwiseDistance);
WEFT_OP(cdist, "aten::cdist(Tensor x1, Tensor x2, float p=2., int? compute_mode=None) -> Tensor",
        DistancesBetween);
WEFT_OP(raw_cdist_forward,
        "aten::_cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) -> Tensor",
        DistancesBetween);
WEFT_OP(raw_euclidean_dist, "aten::_euclidean_dist(Tensor x1, Tensor x2) -> Tensor",
        EuclideanDistances);
WEFT_OP(pdist, "aten::pdist(Tensor self, float p=2.) -> Tensor", DistancesWithin);
WEFT_OP(raw_pdist_forward, "aten::_pdist_forward(Tensor self, float p=2.) -> Tensor",
        DistancesWithin);

Tensor L1Loss(const Tensor& x, const Tensor& target, Reduction reduction) {
  return Reduced(Abs(x - target), reduction);
}
WEFT_OP(l1_loss, "aten::l1_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", L1Loss);

Tensor SmoothL1Loss(const Tensor& x, const Tensor& target, Reduction reduction, double beta) {
  if (!(beta >= 0)) ops::Reject("aten::smooth_l1_loss", "beta must be 0 or more, not %g", beta);
  return beta == 0 ? L1Loss(x, target, reduction) : HuberLoss(x, target, reduction, beta) / beta;
}
WEFT_OP(
    smooth_l1_loss,
    "aten::smooth_l1_loss(Tensor self, Tensor target, int reduction=1, float beta=1.) -> Tensor",
    SmoothL1Loss);

Tensor KlDiv(const Tensor& log_probabilities, const Tensor& target, Reduction reduction,
             bool log_target) {
  return Reduced(log_target ? Exp(target) * (target - log_probabilities)
                            : Xlogy(target, target) - target * log_probabilities,
                 reduction);
}
WEFT_OP(
    kl_div,
    "aten::kl_div(Tensor self, Tensor target, int reduction=1, *, bool log_target=False) -> Tensor",
    KlDiv);
WEFT_OP(
    margin_ranking_loss,
    "aten::margin_ranking_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int "
    "reduction=1) -> Tensor",
    +[](const Tensor& a, const Tensor& b, const Tensor& target, double margin,
        Reduction reduction) { return Reduced(Relu(margin - target * (a - b)), reduction); });
WEFT_OP(cosine_embedding_loss,
        "aten::cosine_embedding_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., "
        "int reduction=1) -> Tensor",
        CosineEmbeddingLoss);
WEFT_OP(
    triplet_margin_loss,
    "aten::triplet_margin_loss(Tensor anchor, Tensor positive, Tensor negative, float margin=1., "
    "float p=2., float eps=9.9999999999999995e-07, bool swap=False, int reduction=1) -> Tensor",
    TripletMarginLoss);
WEFT_OP(nll_loss_nd,
        "aten::nll_loss_nd(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, "
        "SymInt ignore_index=-100) -> Tensor",
        NllLossOfAnyRank);

}  // namespace weft
