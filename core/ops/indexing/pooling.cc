#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/indexing/pooling.cc"
#include "core/ops/indexing/pooling.h"

#include <hwy/foreach_target.h>

#include <algorithm>

#include "core/base/parallel.h"
#include "core/ops/device/launch.h"
#include "core/ops/ops.h"
#include "core/ops/rules.h"
#include "core/ops/simd-inl.h"
#include "core/ops/structure/placement.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

// The rows of a table whose columns are adjacent.
template <class T>
struct TableRows {
  TableRows(const Tensor& table, const ops::Bags& bags)
      : data(table.data<T>()),
        stride(table.strides()[0]),
        rows(bags.rows.data<int64_t>()),
        last(bags.rows.numel() - 1) {}

  HWY_INLINE const T* At(int64_t position) const { return data + rows[position] * stride; }

  // Asks for columns of a later row, so that several cache misses overlap.
  HWY_INLINE void LookAhead(int64_t position, int64_t column, int64_t count) const {
    const T* later = At(std::min(position + 16, last)) + column;
#pragma GCC unroll 16
    for (int64_t i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(later + i);
  }

  const T* data;
  int64_t stride;
  const int64_t* rows;
  int64_t last;
};

// Some of the bags, and where their sums go.
template <class T>
struct BagSums {
  HWY_INLINE T Factor(int64_t position) const { return factors != nullptr ? factors[position] : 1; }
  HWY_INLINE T Scale(int64_t bag) const {
    const int64_t size = bounds[bag + 1] - bounds[bag];
    return mean && size > 0 ? 1 / static_cast<T>(size) : 1;
  }

  TableRows<T> rows;
  const T* factors;
  const int64_t* bounds;
  bool mean;
  int64_t width;
  int64_t first;
  int64_t end;
  T* out;
};

// For rows of some whole vectors and then `last`, whose sums all fit in registers.
template <class D, bool kWhole, size_t... kVector>
HWY_NOINLINE void SumInRegisters(const BagSums<hn::TFromD<D>> job, Window<D, kWhole> last,
                                 std::index_sequence<kVector...>) {
  const D d;
  constexpr size_t kLanes = hn::MaxLanes(d), kCount = sizeof...(kVector);
  for (int64_t bag = job.first; bag < job.end; ++bag) {
    hn::Vec<D> sums[] = {(void(kVector), hn::Zero(d))..., hn::Zero(d)};
    for (int64_t i = job.bounds[bag]; i < job.bounds[bag + 1]; ++i) {
      job.rows.LookAhead(i, 0, (kCount + 1) * kLanes);
      const auto* row = job.rows.At(i);
      const auto times = hn::Set(d, job.Factor(i));
      ((sums[kVector] = hn::MulAdd(hn::LoadU(d, row + kVector * kLanes), times, sums[kVector])),
       ...);
      sums[kCount] = hn::MulAdd(last.Load(row), times, sums[kCount]);
    }
    const auto scale = hn::Set(d, job.Scale(bag));
    auto* out = job.out + bag * job.width;
    (hn::StoreU(sums[kVector] * scale, d, out + kVector * kLanes), ...);
    last.Store(sums[kCount] * scale, out);
  }
}

// Adds the rows from position `first` on to `out`.
template <class D, size_t... kRow>
HWY_INLINE void AddRows(D d, const BagSums<hn::TFromD<D>>& job, int64_t first, hn::TFromD<D>* out,
                        std::index_sequence<kRow...>) {
  using T = hn::TFromD<D>;
  const T* const rows[] = {job.rows.At(first + kRow)...};
  const T* const later[] = {job.rows.At(std::min<int64_t>(first + kRow + 8, job.rows.last))...};
  const hn::Vec<D> times[] = {hn::Set(d, job.Factor(first + kRow))...};
  ForEachWindow(d, job.width, [&](auto at) HWY_ATTR {
    (Prefetch(at, later[kRow]), ...);
    auto sum = at.Load(out);
    ((sum = hn::MulAdd(at.Load(rows[kRow]), times[kRow], sum)), ...);
    at.Store(sum, out);
  });
}

// Longer rows go four at a time, since memory delivers several streams faster than one.
template <class D>
void SumInMemory(D d, const BagSums<hn::TFromD<D>> job) {
  for (int64_t bag = job.first; bag < job.end; ++bag) {
    auto* out = job.out + bag * job.width;
    std::fill_n(out, job.width, 0);
    int64_t i = job.bounds[bag];
    for (; i + 4 <= job.bounds[bag + 1]; i += 4)
      AddRows(d, job, i, out, std::make_index_sequence<4>());
    for (; i < job.bounds[bag + 1]; ++i) AddRows(d, job, i, out, std::make_index_sequence<1>());
    if (!job.mean) continue;
    const auto scale = hn::Set(d, job.Scale(bag));
    ForEachWindow(d, job.width, [&](auto at) HWY_ATTR { at.Store(at.Load(out) * scale, out); });
  }
}

// For rows that are longer than kVectors vectors.
template <size_t kVectors, class D>
void SumRows(D d, const BagSums<hn::TFromD<D>>& job) {
  constexpr int64_t kLanes = hn::MaxLanes(d);
  // Half of the registers.
  if constexpr (kVectors == (kLanes >= 16 ? 16 : 8)) {
    SumInMemory(d, job);
  } else if (job.width > static_cast<int64_t>(kVectors + 1) * kLanes) {
    SumRows<kVectors + 1>(d, job);
  } else if constexpr (kVectors == 0) {
    SumInRegisters(job, Window<D, false>{0, static_cast<size_t>(job.width)},
                   std::index_sequence<>());
  } else {
    // Overlapping the vector before it is quicker than a mask.
    SumInRegisters(job, Window<D, true>{job.width - kLanes, kLanes},
                   std::make_index_sequence<kVectors>());
  }
}

void SumKernel(const Tensor& table, const ops::Bags& bags, const Tensor& factors, bool mean,
               int64_t first, int64_t end, const Tensor& out) {
  WithFloatTag(table.dtype(), [&](auto d) HWY_ATTR {
    using T = hn::TFromD<decltype(d)>;
    SumRows<0>(d, {.rows = TableRows<T>(table, bags),
                   .factors = factors.defined() ? factors.data<T>() : nullptr,
                   .bounds = bags.bounds.data<int64_t>(),
                   .mean = mean,
                   .width = table.shape()[1],
                   .first = first,
                   .end = end,
                   .out = out.data<T>()});
  });
}

void MaxKernel(const Tensor& table, const ops::Bags& bags, int64_t first, int64_t end,
               const ops::BagMaxima& out) {
  WithFloatTag(table.dtype(), [&](auto d) HWY_ATTR {
    using T = hn::TFromD<decltype(d)>;
    using Position = hwy::MakeSigned<T>;
    const hn::RebindToSigned<decltype(d)> di;
    const TableRows<T> rows(table, bags);
    const int64_t* bounds = bags.bounds.data<int64_t>();
    const int64_t width = table.shape()[1];
    for (int64_t bag = first; bag < end; ++bag) {
      const int64_t start = bounds[bag];
      const int64_t limit = bounds[bag + 1];
      T* values = out.values.data<T>() + bag * width;
      T* positions = reinterpret_cast<T*>(out.positions.raw_data()) + bag * width;
      ForEachWindow(d, width, [&](auto at) HWY_ATTR {
        auto best = hn::Zero(d);
        auto where = best;
        for (int64_t i = start; i < limit; ++i) {
          rows.LookAhead(i, at.first, 1);
          const auto value = at.Load(rows.At(i));
          const auto here = hn::BitCast(d, hn::Set(di, static_cast<Position>(i)));
          const auto wins = value > best;
          where = i == start ? here : hn::IfThenElse(wins, here, where);
          best = i == start ? value : hn::IfThenElse(wins, value, best);
        }
        at.Store(best, values);
        at.Store(where, positions);
      });
    }
  });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(SumKernel);
HWY_EXPORT(MaxKernel);

namespace ops {
namespace {

constexpr std::string_view kOp = "aten::embedding_bag";

// Calls `pool(table, bags, first, end)` on ranges of the bags. If the kernels cannot read `table`
// as it is, they get a copy of just the rows that are used.
template <class Pool>
void ShareBags(Tensor table, Bags bags, Pool pool) {
  constexpr int64_t kElementsWorthAThread = 1 << 16;
  const int64_t width = table.shape()[1];
  if (width == 0 || bags.count() == 0) return;
  const DType compute = ComputeType(table.dtype());
  if (table.dtype() != compute || (width > 1 && table.strides()[1] != 1)) {
    table = DenseAs(IndexSelect(Detach(table), 0, bags.rows), compute);
    bags.rows = Arange(0, bags.rows.numel());
  }
  const int64_t grain = 1 + kElementsWorthAThread / width / (1 + bags.rows.numel() / bags.count());
  ParallelFor(bags.count(), grain,
              [&](int64_t first, int64_t end) { pool(table, bags, first, end); });
}

BagMaxima PoolOnDevice(BagJob::Way way, Tensor table, Bags bags, const Tensor& factors) {
  const DType compute = ComputeType(table.dtype());
  const Device device = table.device();
  if (table.dtype() != compute || !table.is_contiguous()) {
    table = DenseAs(IndexSelect(Detach(table), 0, bags.rows), compute);
    bags.rows = Arange(0, bags.rows.numel());
  }
  const Shape shape = {bags.count(), table.shape()[1]};
  BagMaxima out{Allocate(kOp, shape, compute, device),
                way == BagJob::Way::kMax ? Allocate(kOp, shape, DType::kInt64, device) : Tensor()};
  device::Work work(device);
  work.Launch(BagJob{.threads = out.values.numel(),
                     .dtype = compute,
                     .way = way,
                     .width = shape[1],
                     .table = work.Read(table),
                     .rows = ReadTable(work, bags.rows, device),
                     .bounds = ReadTable(work, bags.bounds, device),
                     .factors = work.Read(factors.defined() ? DenseAs(factors, compute) : factors),
                     .out = work.Write(out.values),
                     .positions = reinterpret_cast<int64_t*>(work.Write(out.positions))});
  return out;
}

}  // namespace

Tensor SumBags(const Tensor& table, const Bags& bags, const Tensor& factors, bool mean) {
  if (OnDevice(table)) {
    return PoolOnDevice(mean ? BagJob::Way::kMean : BagJob::Way::kSum, table, bags, factors).values;
  }
  Tensor out = Allocate(kOp, {bags.count(), table.shape()[1]}, ComputeType(table.dtype()));
  const Tensor dense = factors.defined() ? DenseAs(factors, out.dtype()) : factors;
  ShareBags(table, bags, [&](const Tensor& rows, const Bags& used, int64_t first, int64_t end) {
    HWY_DYNAMIC_DISPATCH(SumKernel)(rows, used, dense, mean, first, end, out);
  });
  return out;
}

BagMaxima MaxBags(const Tensor& table, const Bags& bags) {
  if (OnDevice(table)) {
    const BagMaxima maxima = PoolOnDevice(BagJob::Way::kMax, table, bags, {});
    return {maxima.values, maxima.positions.On(Device())};
  }
  // A position shares a lane with its value.
  const bool wide = table.dtype() == DType::kFloat64;
  if (!wide && !std::in_range<int32_t>(bags.rows.numel())) {
    Reject(kOp, "%d indices are too many for maxima", bags.rows.numel());
  }
  const Shape shape = {bags.count(), table.shape()[1]};
  BagMaxima out{Allocate(kOp, shape, ComputeType(table.dtype())),
                Allocate(kOp, shape, wide ? DType::kInt64 : DType::kInt32)};
  ShareBags(table, bags, [&](const Tensor& rows, const Bags& used, int64_t first, int64_t end) {
    HWY_DYNAMIC_DISPATCH(MaxKernel)(rows, used, first, end, out);
  });
  return out;
}

}  // namespace ops
}  // namespace weft
#endif
