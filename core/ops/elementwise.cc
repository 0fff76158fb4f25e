#include "core/ops/elementwise.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "core/base/parallel.h"
#include "core/ops/convert.h"
#include "core/ops/rules.h"

namespace weft::ops {
namespace {

// The buffers of all operands together stay in the first-level cache.
constexpr size_t kBufferBytes = 4096;

constexpr int64_t kElementsWorthAThread = 1 << 16;

// The output is operand 0.
constexpr size_t kMaxOperands = kMaxInputs + 1;

// One loop of the nest that visits every element: its length, and each operand's stride.
struct Loop {
  int64_t count;
  std::array<int64_t, kMaxOperands> steps;
};

// The stride of `operand` along the dimension that is `depth` from the last, once broadcast.
int64_t StepOf(const Operand& operand, size_t depth) {
  const ShapeView shape = operand.shape();
  if (depth >= shape.size() || shape[shape.size() - 1 - depth] == 1) return 0;
  return operand.tensor()->strides()[shape.size() - 1 - depth];
}

// Innermost first. Dimensions that every operand walks evenly share a loop.
absl::InlinedVector<Loop, 4> PlanLoops(const Tensor& out, absl::Span<const Operand> inputs) {
  absl::InlinedVector<Loop, 4> loops;
  const size_t rank = out.shape().size();
  for (size_t depth = 0; depth < rank; ++depth) {
    Loop loop{out.shape()[rank - 1 - depth], {StepOf(out, depth)}};
    if (loop.count == 1) continue;
    for (size_t i = 0; i < inputs.size(); ++i) loop.steps[i + 1] = StepOf(inputs[i], depth);
    const auto continues = [&](int64_t outer_step, int64_t inner_step) {
      return outer_step == inner_step * loops.back().count;
    };
    if (!loops.empty() && std::ranges::equal(loop.steps, loops.back().steps, continues)) {
      loops.back().count *= loop.count;
    } else {
      loops.push_back(loop);
    }
  }
  if (loops.empty()) loops.push_back({1, {1, 1, 1, 1, 1}});
  return loops;
}

class Mapper {
 public:
  Mapper(Kernel& kernel, const Constants& constants, DType compute, const Tensor& out,
         absl::Span<const Operand> inputs)
      : kernel_(kernel),
        constants_(constants),
        compute_(compute),
        operand_count_(inputs.size() + 1),
        loops_(PlanLoops(out, inputs)),
        run_limit_(loops_[0].count) {
    assert(inputs.size() <= kMaxInputs);
    for (size_t i = 0; i < operand_count_; ++i) {
      const Operand& operand = i == 0 ? Operand(out) : inputs[i - 1];
      Cursor& cursor = cursors_[i];
      // A number is only ever an input, so nothing writes to it.
      cursor.data = operand.tensor() != nullptr
                        ? operand.tensor()->raw_data()
                        : const_cast<char*>(inputs[i - 1].number().raw_data());
      cursor.dtype = operand.dtype();
      cursor.element_size = static_cast<int64_t>(ElementSize(cursor.dtype));
      cursor.buffered = cursor.dtype != compute || loops_[0].steps[i] != 1;
      cursor.buffered_from = nullptr;
      if (cursor.buffered) run_limit_ = static_cast<int64_t>(kBufferBytes / ElementSize(compute));
    }
  }

  // Maps these of the output's elements, counted in row-major order.
  void MapRange(int64_t first, int64_t end) {
    Shape position(loops_.size());
    Offsets offsets{};
    for (int64_t level = 0, rest = first; rest > 0; rest /= loops_[level++].count) {
      Advance(offsets, level, position[level] = rest % loops_[level].count);
    }
    for (int64_t left = end - first;;) {
      const int64_t count = std::min({run_limit_, loops_[0].count - position[0], left});
      MapRun(offsets, count);
      left -= count;
      if (left == 0) return;
      Advance(offsets, 0, count);
      position[0] += count;
      for (size_t level = 0; position[level] == loops_[level].count; ++position[++level]) {
        Advance(offsets, level, -std::exchange(position[level], 0));
        Advance(offsets, level + 1, 1);
      }
    }
  }

 private:
  // In elements, for each operand.
  using Offsets = std::array<int64_t, kMaxOperands>;

  struct Cursor {
    char* data;
    DType dtype;
    bool buffered;
    int64_t element_size;
    // Where the buffer was last filled from. Broadcast elements are converted only once.
    const char* buffered_from;
    alignas(Storage::kAlignment) char buffer[kBufferBytes];
  };

  void Advance(Offsets& offsets, size_t level, int64_t count) const {
    for (size_t i = 0; i < operand_count_; ++i) offsets[i] += count * loops_[level].steps[i];
  }

  void MapRun(const Offsets& offsets, int64_t count) {
    const Offsets& steps = loops_[0].steps;
    Run run{.dtype = compute_, .count = count, .constants = &constants_};
    for (size_t i = 1; i < operand_count_; ++i) {
      Cursor& in = cursors_[i];
      const char* first = in.data + offsets[i] * in.element_size;
      // The last run of a row is short, and then does not serve the next.
      if (in.buffered && (first != in.buffered_from || count > buffered_count_)) {
        Gather(first, in.dtype, steps[i], in.buffer, compute_, count);
        in.buffered_from = first;
      }
      run.in[i - 1] = in.buffered ? in.buffer : first;
    }
    buffered_count_ = count;
    Cursor& out = cursors_[0];
    char* first = out.data + offsets[0] * out.element_size;
    run.out = out.buffered ? out.buffer : first;
    kernel_(run);
    if (out.buffered) Scatter(out.buffer, compute_, first, out.dtype, steps[0], count);
  }

  Kernel& kernel_;
  const Constants& constants_;
  const DType compute_;
  const size_t operand_count_;
  const absl::InlinedVector<Loop, 4> loops_;
  int64_t run_limit_;
  int64_t buffered_count_ = 0;
  std::array<Cursor, kMaxOperands> cursors_;
};

void CopyKernel(const Run& run) {
  std::memcpy(run.out, run.in[0], run.count * ElementSize(run.dtype));
}

// Whether `number` overflowed on its way into a tensor of `dtype`, where it became `stored`.
bool Overflowed(Scalar number, double stored, DType dtype) {
  const double value = number.ToDouble();
  if (IsFloating(dtype)) return std::isfinite(value) && !std::isfinite(stored);
  // A small negative integer may wrap into uint8, as it does in PyTorch.
  if (dtype == DType::kUInt8)
    return !(value >= (IsFloating(number.dtype()) ? 0 : -255) && value <= 255);
  return dtype != DType::kBool && std::trunc(value) != stored;
}

// Whether the kernel can run straight over `operand`, beside an output of this shape.
bool IsPlain(const Operand& operand, ShapeView shape, DType compute) {
  const Tensor* x = operand.tensor();
  return x != nullptr && x->is_contiguous() && x->dtype() == compute && x->shape() == shape;
}

void MapInto(Kernel& kernel, const Constants& constants, DType compute, const Tensor& out,
             absl::Span<const Operand> inputs) {
  const auto is_plain = [&](const Operand& x) { return IsPlain(x, out.shape(), compute); };
  if (!is_plain(out) || !std::ranges::all_of(inputs, is_plain)) {
    return ParallelFor(out.numel(), kElementsWorthAThread, [&](int64_t first, int64_t end) {
      Mapper(kernel, constants, compute, out, inputs).MapRange(first, end);
    });
  }
  ParallelFor(out.numel(), kElementsWorthAThread, [&](int64_t first, int64_t end) {
    const size_t skipped = first * ElementSize(compute);
    Run run{.dtype = compute,
            .count = end - first,
            .out = out.raw_data() + skipped,
            .constants = &constants};
    for (size_t i = 0; i < inputs.size(); ++i) run.in[i] = inputs[i].tensor()->raw_data() + skipped;
    kernel(run);
  });
}

// Whether writing an element of `out` could change another that is still to be read from `input`.
bool Endangers(const Tensor& out, const Operand& input) {
  const Tensor* x = input.tensor();
  return x != nullptr && x->storage() == out.storage() &&
         (x->offset() != out.offset() || x->shape() != out.shape() ||
          x->strides() != out.strides());
}

// Copies in the order that `out` has in memory, if it has no gaps. Returns whether it did.
bool CopyDensely(const Tensor& out, const Tensor& source) {
  Shape order(out.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](int64_t dim) { return out.strides()[dim]; });
  Shape shape;
  Shape strides;
  int64_t span = out.numel();
  for (const int64_t dim : order) {
    if (out.shape()[dim] == 1) continue;
    span /= out.shape()[dim];
    if (out.strides()[dim] != span) return false;
    shape.push_back(out.shape()[dim]);
    strides.push_back(source.strides()[dim]);
  }
  // A Mapper is quicker at repeating one element.
  if (strides.empty() || strides.back() == 0) return false;
  Pack(source.raw_data(), shape, strides, out.dtype(), out.raw_data());
  return true;
}

}  // namespace

Tensor Map(std::string_view op, Kernel& kernel, absl::Span<const Operand> inputs, DType common,
           const MapOptions& options) {
  const DType dtype = options.result.value_or(common);
  const auto is_like_first = [&](const Operand& x) { return x.shape() == inputs[0].shape(); };
  Shape broadcast;
  ShapeView shape = inputs[0].shape();
  if (!std::ranges::all_of(inputs.subspan(1), is_like_first)) {
    shape = broadcast = BroadcastShape(op, inputs);
    ExpectValidShape(op, shape, dtype);
  }
  const Tensor* into = options.into;
  if (into != nullptr) ExpectWritable(op, *into, shape, dtype);
  const bool direct =
      into != nullptr && into->dtype() == dtype &&
      std::ranges::none_of(inputs, [&](const Operand& x) { return Endangers(*into, x); });
  Tensor out = direct ? *into : Tensor::Empty(shape, dtype);
  MapInto(kernel, options.constants, ComputeType(common), out, inputs);
  return out;
}

void CopyInto(const Tensor& out, const Operand& source) {
  if (out.is_contiguous() && IsPlain(source, out.shape(), out.dtype())) {
    return ParallelFor(static_cast<int64_t>(out.nbytes()), 8 * kElementsWorthAThread,
                       [&](int64_t first, int64_t end) {
                         std::memcpy(out.raw_data() + first, source.tensor()->raw_data() + first,
                                     end - first);
                       });
  }
  if (source.tensor() != nullptr && source.dtype() == out.dtype() &&
      source.shape() == out.shape() && (out.numel() == 0 || CopyDensely(out, *source.tensor()))) {
    return;
  }
  // Any dtype may be read as a float, but only its own compute type keeps every integer, and
  // keeps a tiny number from becoming false.
  const DType compute = ComputeType(IsFloating(out.dtype()) ? out.dtype() : source.dtype());
  MapInto(CopyKernel, {0, 0, 0}, compute, out, {&source, 1});
}

Scalar ScalarOf(const Tensor& x) {
  const double number = x.Item();
  if (x.dtype() == DType::kBool) return number != 0;
  return IsFloating(x.dtype()) ? Scalar(number) : *DenseAs(x, DType::kInt64).data<int64_t>();
}

Scalar Fitted(std::string_view op, Scalar number, DType dtype) {
  if (number.dtype() == dtype) return number;
  const Tensor element = Tensor::Empty({}, dtype);
  CopyInto(element, number);
  const double stored = element.Item();
  if (Overflowed(number, stored, dtype)) {
    Reject(op, "%g does not fit in %s", number.ToDouble(), DTypeName(dtype));
  }
  return IsFloating(dtype) ? Scalar(stored) : Scalar(static_cast<int64_t>(stored));
}

Tensor DenseAs(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype && x.is_contiguous()) return x;
  Tensor copy = Tensor::Empty(x.shape(), dtype);
  CopyInto(copy, x);
  return copy;
}

}  // namespace weft::ops
