#include "core/ops/elementwise.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstring>
#include <functional>

#include "core/base/parallel.h"
#include "core/ops/convert.h"
#include "core/ops/host_operators.h"
#include "core/ops/rules.h"
#include "core/ops/timed.h"
#include "core/tensor/device/copy.h"
#include "core/tensor/device/map.h"

namespace weft::ops {
namespace {

// The buffers that an operator uses stay in the first-level cache together.
constexpr size_t kBufferBytes = 8192;
constexpr int64_t kCacheLine = 64;
// An output this large would not stay in the caches beside its inputs, and writing past them saves
// reading it first.
constexpr size_t kBytesToStream = size_t{32} << 20;

constexpr int64_t kElementsWorthAThread = 1 << 16;
constexpr int64_t kElementsWorthTransposing = 1 << 13;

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

// In the order that `out` has in memory, innermost first. Dimensions that every operand walks
// evenly share a loop.
absl::InlinedVector<Loop, 4> PlanLoops(const Tensor& out, absl::Span<const Operand> inputs) {
  absl::InlinedVector<Loop, 4> loops;
  const size_t rank = out.shape().size();
  for (size_t depth = 0; depth < rank; ++depth) {
    Loop loop{out.shape()[rank - 1 - depth], {StepOf(out, depth)}};
    if (loop.count == 1) continue;
    for (size_t i = 0; i < inputs.size(); ++i) loop.steps[i + 1] = StepOf(inputs[i], depth);
    loops.push_back(loop);
  }
  if (loops.empty()) loops.push_back({1, {1, 1, 1, 1}});
  if (!out.is_contiguous()) std::ranges::sort(loops, {}, [](const Loop& x) { return x.steps[0]; });
  size_t last = 0;
  for (size_t i = 1; i < loops.size(); ++i) {
    const auto continues = [&](int64_t outer_step, int64_t inner_step) {
      return outer_step == inner_step * loops[last].count;
    };
    if (std::ranges::equal(loops[i].steps, loops[last].steps, continues)) {
      loops[last].count *= loops[i].count;
    } else {
      loops[++last] = loops[i];
    }
  }
  loops.resize(last + 1);
  // So that there are always rows.
  if (last == 0) loops.push_back({1, {}});
  return loops;
}

// Streams the whole cache lines of the output, if `stream`.
void RunKernel(Kernel::Function& kernel, Run run, bool stream) {
  if (!stream) return kernel(run);
  const auto size = static_cast<int64_t>(ElementSize(run.dtype));
  const auto to_line = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(run.out) % kCacheLine);
  const int64_t head = std::min(run.count, to_line / size);
  const int64_t tail = (run.count - head) * size % kCacheLine / size;
  for (const int64_t count : {head, run.count - head - tail, tail}) {
    if (count == 0) continue;
    run.count = count;
    run.stream = count * size >= kCacheLine;
    kernel(run);
    run.out = static_cast<char*>(run.out) + count * size;
    for (const void*& in : run.in) {
      if (in != nullptr) in = static_cast<const char*>(in) + count * size;
    }
  }
}

class Mapper {
 public:
  Mapper(Kernel::Function& kernel, const Constants& constants, DType compute, const Tensor& out,
         absl::Span<const Operand> inputs, bool stream)
      : kernel_(kernel),
        constants_(constants),
        compute_(compute),
        stream_(stream),
        operand_count_(inputs.size() + 1),
        loops_(PlanLoops(out, inputs)),
        run_limit_(loops_[0].count) {
    assert(inputs.size() <= kMaxInputs);
    const auto capacity = static_cast<int64_t>(kBufferBytes / ElementSize(compute));
    // A call of the kernel costs too much for one short row. Sixteen rows make whole cache lines.
    if (loops_[0].count <= capacity / 8) row_limit_ = capacity / loops_[0].count;
    if (row_limit_ > 16) row_limit_ -= row_limit_ % 16;
    for (size_t i = 0; i < operand_count_; ++i) {
      const Operand& operand = i == 0 ? Operand(out) : inputs[i - 1];
      Cursor& cursor = cursors_[i];
      // A number is only ever an input, so nothing writes to it.
      cursor.data = operand.tensor() != nullptr
                        ? operand.tensor()->raw_data()
                        : const_cast<char*>(inputs[i - 1].number().raw_data());
      cursor.dtype = operand.dtype();
      cursor.element_size = static_cast<int64_t>(ElementSize(cursor.dtype));
      cursor.buffered =
          cursor.dtype != compute || loops_[0].steps[i] != 1 ||
          (row_limit_ > 1 && loops_[1].count > 1 && loops_[1].steps[i] != loops_[0].count);
      cursor.buffered_from = nullptr;
      if (cursor.buffered) run_limit_ = capacity;
    }
  }

  // Maps these of the output's elements, counted in the order of the loops.
  void MapRange(int64_t first, int64_t end) {
    Shape position(loops_.size());
    Offsets offsets{};
    for (int64_t level = 0, rest = first; rest > 0; rest /= loops_[level++].count) {
      Advance(offsets, level, position[level] = rest % loops_[level].count);
    }
    for (int64_t left = end - first;;) {
      // After a range's ragged start, runs are aligned again.
      const int64_t room = run_limit_ - (left == end - first ? position[0] % run_limit_ : 0);
      const int64_t count = std::min({room, loops_[0].count - position[0], left});
      const bool several = row_limit_ > 1 && count == loops_[0].count;
      const int64_t rows =
          several ? std::min({row_limit_, loops_[1].count - position[1], left / count}) : 1;
      MapRun(offsets, count, rows);
      left -= count * rows;
      if (left == 0) return;
      size_t level = several ? 1 : 0;
      Advance(offsets, level, several ? rows : count);
      position[level] += several ? rows : count;
      for (; position[level] == loops_[level].count; ++position[++level]) {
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
    Block buffered_block;
    alignas(Storage::kAlignment) char buffer[kBufferBytes];
  };

  void Advance(Offsets& offsets, size_t level, int64_t count) const {
    for (size_t i = 0; i < operand_count_; ++i) offsets[i] += count * loops_[level].steps[i];
  }

  void MapRun(const Offsets& offsets, int64_t count, int64_t rows) {
    const auto block_of = [&](size_t i) {
      return Block{count, loops_[0].steps[i], rows, loops_[1].steps[i]};
    };
    Run run{.dtype = compute_, .count = count * rows, .constants = &constants_};
    for (size_t i = 1; i < operand_count_; ++i) {
      Cursor& in = cursors_[i];
      const char* first = in.data + offsets[i] * in.element_size;
      const Block& held = in.buffered_block;
      // A block serves for any that it starts with.
      if (in.buffered && (first != in.buffered_from || rows > held.rows ||
                          (rows == 1 ? count > held.count : count != held.count))) {
        Gather(first, in.dtype, in.buffered_block = block_of(i), in.buffer, compute_);
        in.buffered_from = first;
      }
      run.in[i - 1] = in.buffered ? in.buffer : first;
    }
    Cursor& out = cursors_[0];
    char* first = out.data + offsets[0] * out.element_size;
    run.out = out.buffered ? out.buffer : first;
    // A line that two runs share must be read after all, which holds up the writes behind it.
    run.stream =
        stream_ && !out.buffered &&
        (reinterpret_cast<uintptr_t>(first) | run.count * out.element_size) % kCacheLine == 0;
    kernel_(run);
    if (out.buffered) Scatter(out.buffer, compute_, first, out.dtype, block_of(0));
  }

  Kernel::Function& kernel_;
  const Constants& constants_;
  const DType compute_;
  const bool stream_;
  const size_t operand_count_;
  const absl::InlinedVector<Loop, 4> loops_;
  int64_t run_limit_;
  int64_t row_limit_ = 1;
  std::array<Cursor, kMaxOperands> cursors_;
};

// Apart, so that plain operands do not pay for a Mapper's large frame.
[[gnu::noinline]] void MapStrided(Kernel::Function& kernel, const Constants& constants,
                                  DType compute, const Tensor& out,
                                  absl::Span<const Operand> inputs, bool stream, int64_t first,
                                  int64_t end) {
  Mapper(kernel, constants, compute, out, inputs, stream).MapRange(first, end);
}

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

// Quicker than ==, whose call of memcmp costs more than a few sizes do.
bool AreEqual(ShapeView a, ShapeView b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return x == y; });
}

// Whether the kernel can run straight over `operand`, beside an output of this shape.
bool IsPlain(const Operand& operand, ShapeView shape, DType compute) {
  const Tensor* x = operand.tensor();
  return x != nullptr && x->is_contiguous() && x->dtype() == compute && AreEqual(x->shape(), shape);
}

void MapInto(Kernel::Function& kernel, const Constants& constants, DType compute, const Tensor& out,
             absl::Span<const Operand> inputs, bool stream) {
  const auto is_plain = [&](const Operand& x) { return IsPlain(x, out.shape(), compute); };
  const bool plain = is_plain(out) && std::ranges::all_of(inputs, is_plain);
  ParallelFor(out.numel(), kElementsWorthAThread, [&](int64_t first, int64_t end) {
    if (plain) {
      const size_t skipped = first * ElementSize(compute);
      Run run{.dtype = compute,
              .count = end - first,
              .out = out.raw_data() + skipped,
              .constants = &constants};
      for (size_t i = 0; i < inputs.size(); ++i) {
        run.in[i] = inputs[i].tensor()->raw_data() + skipped;
      }
      RunKernel(kernel, run, stream);
    } else {
      MapStrided(kernel, constants, compute, out, inputs, stream, first, end);
    }
    if (stream) hwy::FlushStream();
  });
}

// Whether writing an element of `out` could change another that is still to be read from `input`.
bool Endangers(const Tensor& out, const Operand& input) {
  const Tensor* x = input.tensor();
  return x != nullptr && x->storage() == out.storage() &&
         (x->offset() != out.offset() || x->shape() != out.shape() ||
          x->strides() != out.strides());
}

// The dimensions of `x` in the order that memory holds them, outermost first, without those of
// size 1. Nothing if it has gaps or repeats elements.
std::optional<Shape> DenseOrderOf(const Tensor& x) {
  Shape order;
  for (int64_t dim = 0; dim < x.rank(); ++dim) {
    if (x.shape()[dim] != 1) order.push_back(dim);
  }
  std::ranges::sort(order, std::greater(), [&](int64_t dim) { return x.strides()[dim]; });
  int64_t span = x.numel();
  for (const int64_t dim : order) {
    if (span == 0) return std::nullopt;
    span /= x.shape()[dim];
    if (x.strides()[dim] != span) return std::nullopt;
  }
  return order;
}

// Uninitialised, with the strides of `model`, which has no gaps.
Tensor EmptyLike(const Tensor& model, DType dtype) {
  return Tensor::FromStorage(Storage::Allocate(DenseBytes(model.shape(), dtype), model.device()),
                             dtype, model.shape(), model.strides(), 0);
}

Tensor NewOutput(absl::Span<const Operand> inputs, ShapeView shape, DType dtype, Device device) {
  for (const Operand& input : inputs) {
    const Tensor* x = input.tensor();
    if (x == nullptr || !AreEqual(x->shape(), shape)) continue;
    if (!x->is_contiguous() && DenseOrderOf(*x)) return EmptyLike(*x, dtype);
    break;
  }
  return Tensor::Empty(shape, dtype, device);
}

// Copies in the order that `out` has in memory, if it has no gaps. Returns whether it did.
bool CopyDensely(const Tensor& out, const Tensor& source) {
  const std::optional<Shape> order = DenseOrderOf(out);
  if (!order) return false;
  Shape shape;
  Shape strides;
  for (const int64_t dim : *order) {
    shape.push_back(out.shape()[dim]);
    strides.push_back(source.strides()[dim]);
  }
  // A Mapper is quicker at repeating one element.
  if (strides.empty() || strides.back() == 0) return false;
  Pack(source.raw_data(), shape, strides, out.dtype(), out.raw_data());
  return true;
}

// An input with a value for each channel would be spread over a buffer again for each sample. This
// spreads it once, if it then stays in the second-level cache.
Tensor SpreadOverOneSample(const Tensor& x, const Tensor& out) {
  constexpr size_t kMostBytes = size_t{256} << 10;
  constexpr int64_t kFewestSamples = 8;
  if (out.rank() < 3 || out.shape()[0] < kFewestSamples || !out.is_contiguous()) return {};
  const ShapeView sample = out.shape().subspan(1);
  const bool varies_by_sample = x.rank() == out.rank() && x.shape()[0] > 1;
  if (varies_by_sample || x.numel() == 1 || x.shape().back() > 1 || sample.back() == 1 ||
      DenseBytes(sample, x.dtype()) > kMostBytes) {
    return {};
  }
  Tensor spread = Tensor::Empty(sample, x.dtype());
  CopyInto(spread, x);
  return spread;
}

// For a large output. An input that runs across it would use one element of each cache line that it
// reads, so it is first transposed in tiles.
void MapLarge(Kernel::Function& kernel, const Constants& constants, DType compute,
              const Tensor& out, absl::Span<const Operand> inputs, bool stream) {
  std::array<Tensor, kMaxInputs> copies;
  absl::InlinedVector<Operand, kMaxInputs> aligned(inputs.begin(), inputs.end());
  const std::optional<Shape> order = DenseOrderOf(out);
  for (size_t i = 0; order && i < inputs.size(); ++i) {
    const Tensor* x = inputs[i].tensor();
    if (x == nullptr) continue;
    if (x->shape() != out.shape()) {
      if (copies[i] = SpreadOverOneSample(*x, out); copies[i].defined()) aligned[i] = copies[i];
      continue;
    }
    if (x->strides()[order->back()] <= 1) continue;
    if (std::ranges::none_of(*order, [&](int64_t dim) { return x->strides()[dim] == 1; })) continue;
    copies[i] = EmptyLike(out, x->dtype());
    CopyDensely(copies[i], *x);
    aligned[i] = copies[i];
  }
  MapInto(kernel, constants, compute, out, aligned, stream);
}

bool IsOnDevice(const Operand& x) { return x.tensor() != nullptr && OnDevice(*x.tensor()); }

device::Number NumberOf(const Scalar& number) {
  device::Number both{number.ToDouble()};
  Gather(number.raw_data(), number.dtype(), {1, 1, 1, 0}, &both.integer, DType::kInt64);
  return both;
}

// What is not on the device is a number, or a tensor of one.
device::MapInput InputOf(const Operand& x) {
  if (IsOnDevice(x)) return {x.tensor()};
  return {.number = NumberOf(x.tensor() != nullptr ? ScalarOf(*x.tensor()) : x.number())};
}

[[gnu::cold]] void MapOnDevice(std::string_view op, Kernel kernel, const Constants& constants,
                               DType compute, const Tensor& out, absl::Span<const Operand> inputs) {
  if (kernel.formula != device::Formula::kNone) {
    absl::InlinedVector<device::MapInput, kMaxInputs> given;
    for (const Operand& input : inputs) given.push_back(InputOf(input));
    return device::Map(kernel.formula, compute, out, given,
                       {NumberOf(constants[0]), NumberOf(constants[1]), NumberOf(constants[2])});
  }
  std::array<Tensor, kMaxInputs> copies;
  absl::InlinedVector<Operand, kMaxInputs> on_host(inputs.begin(), inputs.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (IsOnDevice(inputs[i])) on_host[i] = copies[i] = OnHost(op, *inputs[i].tensor());
  }
  const Tensor result = Tensor::Empty(out.shape(), out.dtype());
  MapInto(*kernel.run, constants, compute, result, on_host, /*stream=*/false);
  CopyInto(out, result);
}

// Any dtype may be read as a float, but only its own compute type keeps every integer, and keeps a
// tiny number from becoming false.
DType ComputeTypeOfCopy(const Tensor& out, const Operand& source) {
  return ComputeType(IsFloating(out.dtype()) ? out.dtype() : source.dtype());
}

[[gnu::cold]] void CopyWithDevice(const Tensor& out, const Operand& source) {
  const Tensor* x = source.tensor();
  const bool is_number = x == nullptr || (!OnDevice(*x) && x->rank() == 0);
  if (!is_number && x->device() != out.device()) {
    if (!out.is_contiguous() || x->dtype() != out.dtype() || x->numel() != out.numel())
      return CopyInto(out, x->On(out.device()));
    const Tensor dense = x->Dense();
    const size_t size = ElementSize(out.dtype());
    device::Copy({out.storage(), out.offset() * size}, {dense.storage(), dense.offset() * size},
                 out.nbytes());
  } else if (!is_number && x->dtype() == out.dtype()) {
    device::CopyElements(out, *x);
  } else {
    device::Map(device::Formula::kCopy, ComputeTypeOfCopy(out, source), out, {InputOf(source)});
  }
}

}  // namespace

Tensor Map(std::string_view op, Kernel kernel, absl::Span<const Operand> inputs, DType common,
           const MapOptions& options) {
  NoteOperator(op);
  const Timed timed(op, inputs);
  const DType dtype = options.result.value_or(common);
  const auto is_like_first = [&](const Operand& x) {
    return AreEqual(x.shape(), inputs[0].shape());
  };
  Shape broadcast;
  ShapeView shape = inputs[0].shape();
  if (!std::ranges::all_of(inputs.subspan(1), is_like_first)) {
    shape = broadcast = BroadcastShape(op, inputs);
    ExpectValidShape(op, shape, dtype);
  }
  const Tensor* into = options.into;
  if (into != nullptr) ExpectWritable(op, *into, shape, dtype);
  const bool on_device = std::ranges::any_of(inputs, IsOnDevice);
  const Device device = on_device ? CommonDevice(op, inputs) : Device();
  const bool direct =
      into != nullptr && into->dtype() == dtype && into->device() == device &&
      std::ranges::none_of(inputs, [&](const Operand& x) { return Endangers(*into, x); });
  Tensor out = direct ? *into : NewOutput(inputs, shape, dtype, device);
  if (on_device) {
    MapOnDevice(op, kernel, options.constants, ComputeType(common), out, inputs);
    return out;
  }
  const bool stream = !direct && out.nbytes() >= kBytesToStream;
  const auto map = out.numel() < kElementsWorthTransposing ? MapInto : MapLarge;
  map(*kernel.run, options.constants, ComputeType(common), out, inputs, stream);
  return out;
}

void CopyInto(const Tensor& out, const Operand& source) {
  if (OnDevice(out) || IsOnDevice(source)) return CopyWithDevice(out, source);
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
  MapInto(CopyKernel, {0, 0, 0}, ComputeTypeOfCopy(out, source), out, {&source, 1},
          /*stream=*/false);
}

Scalar ScalarOf(const Tensor& x) {
  if (x.defined() && OnDevice(x) && x.numel() == 1) return ScalarOf(x.On(Device()));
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
  Tensor copy = Tensor::Empty(x.shape(), dtype, x.device());
  CopyInto(copy, x);
  return copy;
}

}  // namespace weft::ops
