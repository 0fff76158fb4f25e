#include "core/ops/history.h"

#include "core/ops/ops.h"
#include "core/ops/rules.h"

namespace weft::ops {
namespace {

// Undoes the broadcasting of a tensor of `shape`.
Tensor SumToShape(Tensor gradient, ShapeView shape) {
  if (gradient.shape() == shape) return gradient;
  const int64_t added = gradient.rank() - std::ssize(shape);
  Shape dims;
  for (int64_t dim = 0; dim < gradient.rank(); ++dim) {
    if (dim < added || shape[dim - added] != gradient.shape()[dim]) dims.push_back(dim);
  }
  Tensor sums = Sum(gradient, dims);
  return sums.shape() == shape ? sums : Reshape(sums, shape);
}

}  // namespace

class History::Node final : public autograd::Node {
 public:
  explicit Node(History& history)
      : autograd::Node(std::move(history.edges_)),
        op_(history.op_),
        partials_(std::move(history.partials_)) {}

  std::string_view name() const override { return op_; }

  void Apply(absl::Span<Tensor> output_gradients, absl::Span<Tensor> input_gradients) override {
    for (size_t i = 0; i < partials_.size(); ++i) {
      const Partial& partial = *partials_[i];
      input_gradients[i] =
          To(SumToShape(partial.Apply(op_, output_gradients[0]), partial.input_shape),
             partial.input_dtype);
    }
  }

  void ReleaseSaved() override {
    for (const auto& partial : partials_) partial->Release();
  }

 private:
  const std::string_view op_;
  const decltype(History::partials_) partials_;
};

History::Saved::Saved(const Operand& operand)
    : tensor(operand.tensor() != nullptr ? *operand.tensor() : Tensor()),
      number(operand.number()) {}

void History::Add(const Tensor& input, std::unique_ptr<Partial> partial) {
  partial->input_shape = ShapeOf(input);
  partial->input_dtype = input.dtype();
  edges_.push_back(autograd::EdgeOf(input));
  partials_.push_back(std::move(partial));
}

Tensor History::Finish() {
  if (!partials_.empty()) autograd::SetHistory(result_, MakeRef<Node>(*this));
  return std::move(result_);
}

Tensor Scaled(const Tensor& dy, double factor) { return factor == 1 ? dy : dy * factor; }

}  // namespace weft::ops
