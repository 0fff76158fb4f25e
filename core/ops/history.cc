#include "core/ops/history.h"

#include "core/ops/elementwise.h"
#include "core/ops/ops.h"
#include "core/ops/rules.h"

namespace weft::ops {

class History::Node final : public autograd::Node {
 public:
  explicit Node(std::string_view op) : autograd::Node({}), op_(op) {}

  std::string_view name() const override { return op_; }

  void Add(std::initializer_list<const Tensor*> inputs, std::unique_ptr<Partial> partial) {
    partial->first_input = forms_.size();
    for (const Tensor* input : inputs) {
      const bool needed = input->requires_grad();
      partial->needed[forms_.size() - partial->first_input] = needed;
      needed ? forms_.emplace_back(ShapeOf(*input), input->dtype()) : forms_.emplace_back();
      AddInput(autograd::EdgeOf(*input));
    }
    partials_.push_back(std::move(partial));
  }

  void Apply(absl::Span<Tensor> output_gradients, absl::Span<Tensor> input_gradients) override {
    const Tensor dy = Densified(std::move(output_gradients[0]));
    for (const auto& partial : partials_) {
      partial->Apply(*this, dy, &input_gradients[partial->first_input]);
    }
    for (size_t i = 0; i < input_gradients.size(); ++i) {
      Tensor& gradient = input_gradients[i];
      if (!gradient.defined() || !inputs()[i]) continue;
      const auto& [shape, dtype] = forms_[i];
      if (gradient.shape() != ShapeView(shape)) gradient = SumToShape(std::move(gradient), shape);
      if (gradient.dtype() != dtype) gradient = To(gradient, dtype);
    }
  }

  void ReleaseSaved() override {
    for (const auto& partial : partials_) partial->Release();
  }

 private:
  // Formulas need not know of sparse gradients, which stay sparse only on their way into a leaf.
  static Tensor Densified(Tensor dy) { return dy.is_sparse() ? ToDense(dy) : std::move(dy); }

  const std::string_view op_;
  absl::InlinedVector<std::pair<Shape, DType>, 2> forms_;
  absl::InlinedVector<std::unique_ptr<Partial>, 2> partials_;
};

History::Saved::Saved(const Operand& operand, const Tensor& result)
    : tensor(operand.tensor() == nullptr ? autograd::SavedTensor()
             : operand.tensor()->identity() == result.identity()
                 ? autograd::SavedTensor(result, /*output=*/0)
                 : autograd::SavedTensor(*operand.tensor())),
      number(operand.number()) {}

void History::Add(std::initializer_list<const Tensor*> inputs, std::unique_ptr<Partial> partial) {
  if (!node_) node_ = MakeRef<Node>(op_);
  static_cast<Node&>(*node_).Add(inputs, std::move(partial));
}

Tensor History::Attach() {
  autograd::SetHistory(result_, std::move(node_));
  return std::move(result_);
}

Tensor Zero(const Tensor& dy) { return Zeros(dy.shape(), dy.dtype()); }

Tensor TensorOf(const Operand& x, DType dtype) {
  if (x.tensor() != nullptr) return To(*x.tensor(), dtype);
  Tensor element = Tensor::Empty({}, dtype);
  CopyInto(element, x);
  return element;
}

Tensor Scaled(const Tensor& dy, double factor) { return factor == 1 ? dy : dy * factor; }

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

}  // namespace weft::ops
