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
  return index < update.state.size() ? update.state[index].data<hn::TFromD<D>>() + update.first
                                     : nullptr;
}

// Replaces each window of the parameter with `formula(window, value, gradient)`, where the
// gradient includes the weight decay.
template <class D, class F>
HWY_INLINE void UpdateWindows(D d, const optim::Update& update, double weight_decay, F formula) {
  auto* values = update.parameter.data<hn::TFromD<D>>() + update.first;
  const auto* gradients = update.gradient.data<hn::TFromD<D>>() + update.first;
  const auto decay = Splat(d, weight_decay);
  ForEachWindow(d, update.count, [=](auto at) HWY_ATTR {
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
    // SparseAdam adds it before the correction rather than after.
    const auto eps = Splat(d, options.eps / (update.sparse ? std::sqrt(second_correction) : 1));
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

// Moves a running mean towards `value`, and returns it.
template <class Window, class V, class Element>
HWY_INLINE V Blend(Window at, Element* means, V share, V value) {
  const V mean = at.Load(means) + share * (value - at.Load(means));
  at.Store(mean, means);
  return mean;
}

void AdamaxKernel(const Adamax& options, const optim::Update& update) {
  WithFloatTag(update.parameter.dtype(), [&](auto d) HWY_ATTR {
    auto* means = StateArray(d, update, 0);
    auto* peaks = StateArray(d, update, 1);
    const auto lr = Splat(d, options.lr / (1 - std::pow(options.beta1, update.step)));
    const auto share = Splat(d, 1 - options.beta1);
    const auto beta2 = Splat(d, options.beta2);
    const auto eps = Splat(d, options.eps);
    UpdateWindows(d, update, options.weight_decay, [=](auto at, auto x, auto dx) HWY_ATTR {
      const auto peak = hn::Max(beta2 * at.Load(peaks), hn::Abs(dx) + eps);
      at.Store(peak, peaks);
      return x - lr * Blend(at, means, share, dx) / peak;
    });
  });
}

void AdadeltaKernel(const Adadelta& options, const optim::Update& update) {
  WithFloatTag(update.parameter.dtype(), [&](auto d) HWY_ATTR {
    auto* squares = StateArray(d, update, 0);
    auto* delta_squares = StateArray(d, update, 1);
    const auto lr = Splat(d, options.lr);
    const auto share = Splat(d, 1 - options.rho);
    const auto eps = Splat(d, options.eps);
    UpdateWindows(d, update, options.weight_decay, [=](auto at, auto x, auto dx) HWY_ATTR {
      const auto square = Blend(at, squares, share, dx * dx);
      const auto delta = hn::Sqrt((at.Load(delta_squares) + eps) / (square + eps)) * dx;
      Blend(at, delta_squares, share, delta * delta);
      return x - lr * delta;
    });
  });
}

void RmsPropKernel(const RmsProp& options, const optim::Update& update) {
  WithFloatTag(update.parameter.dtype(), [&](auto d) HWY_ATTR {
    auto* squares = StateArray(d, update, 0);
    auto* means = options.centered ? StateArray(d, update, 1) : nullptr;
    auto* velocities = StateArray(d, update, options.centered ? 2 : 1);
    const auto lr = Splat(d, options.lr);
    const auto share = Splat(d, 1 - options.alpha);
    const auto eps = Splat(d, options.eps);
    const auto momentum = Splat(d, options.momentum);
    UpdateWindows(d, update, options.weight_decay, [=](auto at, auto x, auto dx) HWY_ATTR {
      auto spread = Blend(at, squares, share, dx * dx);
      if (means != nullptr) {
        const auto mean = Blend(at, means, share, dx);
        // Rounding can take the variance of a steady gradient below zero.
        spread = hn::ZeroIfNegative(spread - mean * mean);
      }
      auto step = dx / (hn::Sqrt(spread) + eps);
      if (velocities != nullptr) {
        step = step + momentum * at.Load(velocities);
        at.Store(step, velocities);
      }
      return x - lr * step;
    });
  });
}

void RpropKernel(const Rprop& options, const optim::Update& update) {
  WithFloatTag(update.parameter.dtype(), [&](auto d) HWY_ATTR {
    auto* earlier = StateArray(d, update, 0);
    auto* sizes = StateArray(d, update, 1);
    const auto zero = hn::Zero(d);
    const auto one = Splat(d, 1);
    const auto shrink = Splat(d, options.eta_minus);
    const auto grow = Splat(d, options.eta_plus);
    const auto least = Splat(d, options.min_step);
    const auto most = Splat(d, options.max_step);
    UpdateWindows(d, update, 0, [=](auto at, auto x, auto dx) HWY_ATTR {
      const auto agreement = dx * at.Load(earlier);
      const auto factor =
          hn::IfThenElse(agreement < zero, shrink, hn::IfThenElse(agreement > zero, grow, one));
      const auto size = hn::Min(hn::Max(at.Load(sizes) * factor, least), most);
      at.Store(size, sizes);
      // After a change of sign it rests for a step.
      dx = hn::IfThenZeroElse(agreement < zero, dx);
      at.Store(dx, earlier);
      return x - hn::IfThenZeroElse(dx == zero, hn::CopySign(size, dx));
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

HWY_EXPORT(AdamaxKernel);
void optim::ApplyAdamax(const Adamax& options, const Update& update) {
  HWY_DYNAMIC_DISPATCH(AdamaxKernel)(options, update);
}

HWY_EXPORT(AdadeltaKernel);
void optim::ApplyAdadelta(const Adadelta& options, const Update& update) {
  HWY_DYNAMIC_DISPATCH(AdadeltaKernel)(options, update);
}

HWY_EXPORT(RmsPropKernel);
void optim::ApplyRmsProp(const RmsProp& options, const Update& update) {
  HWY_DYNAMIC_DISPATCH(RmsPropKernel)(options, update);
}

HWY_EXPORT(RpropKernel);
void optim::ApplyRprop(const Rprop& options, const Update& update) {
  HWY_DYNAMIC_DISPATCH(RpropKernel)(options, update);
}

}  // namespace weft
#endif
