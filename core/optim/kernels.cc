#include "core/optim/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/optim/kernels.cc"
#include <hwy/foreach_target.h>

#include <cmath>

#include "core/ops/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

template <class D>
HWY_INLINE hn::Vec<D> Splat(D d, double value) {
  return hn::Set(d, static_cast<hn::TFromD<D>>(value));
}

// Null if the algorithm's options call for no such state.
template <class D>
hn::TFromD<D>* StateArray(D, const optim::Update& update, size_t index) {
  return index < update.state.size() ? update.state[index].data<hn::TFromD<D>>() : nullptr;
}

// Replaces each window of the parameter with `formula(window, value, gradient)`, where the
// gradient includes the weight decay.
template <class D, class F>
HWY_INLINE void UpdateWindows(D d, const optim::Update& update, double weight_decay, F formula) {
  auto* values = update.parameter.data<hn::TFromD<D>>();
  const auto* gradients = update.gradient.data<hn::TFromD<D>>();
  const auto decay = Splat(d, weight_decay);
  ForEachWindow(d, update.parameter.numel(), [=](auto at) HWY_ATTR {
    const auto value = at.Load(values);
    auto gradient = at.Load(gradients);
    if (weight_decay != 0) gradient = gradient + decay * value;
    at.Store(formula(at, value, gradient), values);
  });
}

void SgdKernel(const Sgd& options, const optim::Update& update) {
  WithFloatTag(update.parameter.dtype(), [&](auto d) HWY_ATTR {
    auto* velocities = StateArray(d, update, 0);
    const auto lr = Splat(d, options.lr);
    const auto momentum = Splat(d, options.momentum);
    // The first gradient becomes the velocity undamped.
    const auto share = Splat(d, update.step == 1 ? 1 : 1 - options.dampening);
    const bool nesterov = options.nesterov;
    UpdateWindows(d, update, options.weight_decay, [=](auto at, auto x, auto dx) HWY_ATTR {
      if (velocities == nullptr) return x - lr * dx;
      const auto velocity = momentum * at.Load(velocities) + share * dx;
      at.Store(velocity, velocities);
      return x - lr * (nesterov ? dx + momentum * velocity : velocity);
    });
  });
}

void AdagradKernel(const Adagrad& options, const optim::Update& update) {
  const auto earlier_steps = static_cast<double>(update.step - 1);
  WithFloatTag(update.parameter.dtype(), [&](auto d) HWY_ATTR {
    auto* sums = StateArray(d, update, 0);
    const auto lr = Splat(d, options.lr / (1 + earlier_steps * options.lr_decay));
    const auto eps = Splat(d, options.eps);
    UpdateWindows(d, update, options.weight_decay, [=](auto at, auto x, auto dx) HWY_ATTR {
      const auto sum = at.Load(sums) + dx * dx;
      at.Store(sum, sums);
      return x - lr * dx / (hn::Sqrt(sum) + eps);
    });
  });
}

void AdamKernel(const Adam& options, double shrink, const optim::Update& update) {
  // The moments start at zero, and these undo the bias that gives them.
  const double first_correction = 1 - std::pow(options.beta1, update.step);
  const double second_correction = 1 - std::pow(options.beta2, update.step);
  WithFloatTag(update.parameter.dtype(), [&](auto d) HWY_ATTR {
    auto* means = StateArray(d, update, 0);
    auto* squares = StateArray(d, update, 1);
    auto* peaks = StateArray(d, update, 2);
    const auto lr = Splat(d, options.lr / first_correction);
    const auto mean_share = Splat(d, 1 - options.beta1);
    const auto beta2 = Splat(d, options.beta2);
    const auto square_share = Splat(d, 1 - options.beta2);
    const auto root_scale = Splat(d, 1 / std::sqrt(second_correction));
    const auto eps = Splat(d, options.eps);
    const auto kept = Splat(d, shrink);
    UpdateWindows(d, update, options.weight_decay, [=](auto at, auto x, auto dx) HWY_ATTR {
      auto mean = at.Load(means);
      mean = mean + mean_share * (dx - mean);
      at.Store(mean, means);
      auto square = beta2 * at.Load(squares) + square_share * dx * dx;
      at.Store(square, squares);
      if (peaks != nullptr) {
        square = hn::Max(at.Load(peaks), square);
        at.Store(square, peaks);
      }
      return kept * x - lr * mean / (hn::Sqrt(square) * root_scale + eps);
    });
  });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(SgdKernel);
void optim::ApplySgd(const Sgd& options, const Update& update) {
  HWY_DYNAMIC_DISPATCH(SgdKernel)(options, update);
}

HWY_EXPORT(AdagradKernel);
void optim::ApplyAdagrad(const Adagrad& options, const Update& update) {
  HWY_DYNAMIC_DISPATCH(AdagradKernel)(options, update);
}

HWY_EXPORT(AdamKernel);
void optim::ApplyAdam(const Adam& options, double shrink, const Update& update) {
  HWY_DYNAMIC_DISPATCH(AdamKernel)(options, shrink, update);
}

}  // namespace weft
#endif
