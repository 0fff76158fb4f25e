#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/autograd/graph.h"
#include "core/autograd/saved_tensor.h"
#include "core/ops/operand.h"

namespace weft::ops {

// Attaches gradient formulas to the result of an operator:
//
//   return History(kOp, product).Wrt(a, Mul, b).Wrt(b, Mul, a).Finish();
//
// Nothing is kept for an input that needs no gradient.
class History {
 public:
  // `op` must be a literal, and nobody else may have seen `result` yet.
  History(std::string_view op, Tensor result) : op_(op), result_(std::move(result)) {}

  // The gradient of `input` is `formula(dy, kept...)`, which is then summed over the dimensions
  // that `input` was broadcast along and converted to its dtype. A formula must not capture
  // tensors: those in `kept` are checked for changes, and freed after backward.
  template <class Formula, class... Kept>
  History& Wrt(const Operand& input, Formula formula, const Kept&... kept) {
    if (input.tensor() != nullptr && input.tensor()->requires_grad() && IsRecorded()) {
      Add(*input.tensor(),
          std::make_unique<BoundFormula<Formula, sizeof...(Kept)>>(std::move(formula), kept...));
    }
    return *this;
  }

  // The result, with its history.
  Tensor Finish();

 private:
  class Node;

  // The gradient of one input.
  struct Partial {
    virtual ~Partial() = default;
    virtual Tensor Apply(std::string_view op, const Tensor& dy) const = 0;
    virtual void Release() = 0;

    Shape input_shape;
    DType input_dtype = DType::kFloat32;
  };

  // A kept operand as a formula receives it.
  struct Restored {
    operator const Tensor&() const { return tensor; }
    operator Operand() const { return tensor.defined() ? Operand(tensor) : Operand(number); }

    Tensor tensor;
    Scalar number;
  };

  struct Saved {
    explicit Saved(const Operand& operand);
    Restored Restore(std::string_view op) const { return {tensor.Get(op), number}; }

    autograd::SavedTensor tensor;
    Scalar number;
  };

  template <class Formula, size_t kCount>
  struct BoundFormula final : Partial {
    explicit BoundFormula(Formula formula, const auto&... kept)
        : formula(std::move(formula)), saved{Saved(kept)...} {}

    Tensor Apply(std::string_view op, const Tensor& dy) const override {
      return std::apply([&](const auto&... each) { return formula(dy, each.Restore(op)...); },
                        saved);
    }
    void Release() override {
      for (Saved& each : saved) each.tensor.Release();
    }

    Formula formula;
    std::array<Saved, kCount> saved;
  };

  bool IsRecorded() const { return autograd::IsRecording() && IsFloating(result_.dtype()); }
  void Add(const Tensor& input, std::unique_ptr<Partial> partial);

  std::string_view op_;
  Tensor result_;
  absl::InlinedVector<autograd::Edge, 3> edges_;
  absl::InlinedVector<std::unique_ptr<Partial>, 3> partials_;
};

// The formula of an operator that only copies, converts or repeats its input.
inline Tensor Unchanged(const Tensor& dy) { return dy; }

// dy * factor, at no cost if that is 1.
Tensor Scaled(const Tensor& dy, double factor);

}  // namespace weft::ops
