#include "core/ops/elementwise.h"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "core/ops/convert.h"
#include "core/ops/rules.h"

namespace weft::ops {
namespace {

// The buffers of all operands together stay in the first-level cache.
constexpr size_t kBufferBytes = 4096;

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
  Mapper(Kernel& kernel, DType compute, const Tensor& out, absl::Span<const Operand> inputs)
      : kernel_(kernel),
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

  void MapAll() { Walk(loops_.size() - 1, {}); }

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

  void Walk(size_t level, Offsets offsets) {
    const Loop& loop = loops_[level];
    const int64_t batch = level == 0 ? run_limit_ : 1;
    for (int64_t done = 0; done < loop.count; done += batch) {
      level == 0 ? MapRun(offsets, std::min(batch, loop.count - done)) : Walk(level - 1, offsets);
      for (size_t i = 0; i < operand_count_; ++i) offsets[i] += batch * loop.steps[i];
    }
  }

  void MapRun(const Offsets& offsets, int64_t count) {
    const Offsets& steps = loops_[0].steps;
    Run run{compute_, count};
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

}  // namespace

Tensor Map(std::string_view op, Kernel& kernel, absl::Span<const Operand> inputs, DType common,
           DType result) {
  Tensor out = Tensor::Empty(BroadcastShape(op, inputs), result);
  if (out.numel() > 0) Mapper(kernel, ComputeType(common), out, inputs).MapAll();
  return out;
}

void CopyInto(const Tensor& out, const Operand& source) {
  // Any dtype may be read as a float, but only its own compute type keeps every integer, and
  // keeps a tiny number from becoming false.
  const DType compute = ComputeType(IsFloating(out.dtype()) ? out.dtype() : source.dtype());
  if (out.numel() > 0) Mapper(CopyKernel, compute, out, {&source, 1}).MapAll();
}

Tensor DenseAs(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype && x.is_contiguous()) return x;
  Tensor copy = Tensor::Empty(x.shape(), dtype);
  CopyInto(copy, x);
  return copy;
}

}  // namespace weft::ops
