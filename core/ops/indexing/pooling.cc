#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/indexing/pooling.cc"
#include "core/ops/indexing/pooling.h"

#include <hwy/foreach_target.h>

#include <algorithm>

#include "core/base/parallel.h"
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
    for (int64_t i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(later + i);
  }

  const T* data;
  int64_t stride;
  const int64_t* rows;
  int64_t last;
};

void SumKernel(const Tensor& table, const ops::Bags& bags, const Tensor& factors, bool mean,
               int64_t first, int64_t end, const Tensor& out) {
  WithFloatTag(table.dtype(), [&](auto d) HWY_ATTR {
    using T = hn::TFromD<decltype(d)>;
    const TableRows<T> rows(table, bags);
    const T* factor = factors.defined() ? factors.data<T>() : nullptr;
    const int64_t* bounds = bags.bounds.data<int64_t>();
    const int64_t width = table.shape()[1];
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    T* sums = out.data<T>() + first * width;
    for (int64_t bag = first; bag < end; ++bag, sums += width) {
      const int64_t start = bounds[bag];
      const int64_t limit = bounds[bag + 1];
      const auto scale = hn::Set(d, mean && limit > start ? 1 / static_cast<T>(limit - start) : 1);
      int64_t column = 0;
      for (; column + 4 * lanes <= width; column += 4 * lanes) {
        auto sum0 = hn::Zero(d), sum1 = sum0, sum2 = sum0, sum3 = sum0;
        for (int64_t i = start; i < limit; ++i) {
          rows.LookAhead(i, column, 4 * lanes);
          const T* row = rows.At(i) + column;
          const auto times = hn::Set(d, factor != nullptr ? factor[i] : 1);
          sum0 = hn::MulAdd(hn::LoadU(d, row), times, sum0);
          sum1 = hn::MulAdd(hn::LoadU(d, row + lanes), times, sum1);
          sum2 = hn::MulAdd(hn::LoadU(d, row + 2 * lanes), times, sum2);
          sum3 = hn::MulAdd(hn::LoadU(d, row + 3 * lanes), times, sum3);
        }
        hn::StoreU(sum0 * scale, d, sums + column);
        hn::StoreU(sum1 * scale, d, sums + column + lanes);
        hn::StoreU(sum2 * scale, d, sums + column + 2 * lanes);
        hn::StoreU(sum3 * scale, d, sums + column + 3 * lanes);
      }
      ForEachWindow(d, width - column, [&](auto at) HWY_ATTR {
        auto sum = hn::Zero(d);
        for (int64_t i = start; i < limit; ++i) {
          rows.LookAhead(i, column + at.first, 1);
          sum = hn::MulAdd(at.Load(rows.At(i) + column),
                           hn::Set(d, factor != nullptr ? factor[i] : 1), sum);
        }
        at.Store(sum * scale, sums + column);
      });
    }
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

}  // namespace

Tensor SumBags(const Tensor& table, const Bags& bags, const Tensor& factors, bool mean) {
  Tensor out = Allocate(kOp, {bags.count(), table.shape()[1]}, ComputeType(table.dtype()));
  const Tensor dense = factors.defined() ? DenseAs(factors, out.dtype()) : factors;
  ShareBags(table, bags, [&](const Tensor& rows, const Bags& used, int64_t first, int64_t end) {
    HWY_DYNAMIC_DISPATCH(SumKernel)(rows, used, dense, mean, first, end, out);
  });
  return out;
}

BagMaxima MaxBags(const Tensor& table, const Bags& bags) {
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
