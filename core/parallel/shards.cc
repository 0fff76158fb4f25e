#include "core/parallel/shards.h"

#include <algorithm>
#include <numeric>

#include "core/autograd/autograd.h"
#include "core/base/optional.h"
#include "core/base/text.h"
#include "core/function/registry.h"
#include "core/ops/ops.h"
#include "core/parallel/sharded_table.h"
#include "core/tensor/sparse.h"
#include "core/worker/hosted.h"
#include "core/worker/plumbing.h"

namespace weft {
namespace parallel {
namespace {

// Rows are drawn in blocks, each from a seed of its own, so that no shard needs the whole table.
constexpr int64_t kElementsPerBlock = 1 << 16;

Tensor CreateShard(int64_t rows, int64_t columns, DType dtype, double deviation, int64_t seed,
                   int64_t index, int64_t count) {
  if (rows < 1 || columns < 1 || index < 0 || index >= count || count > rows) {
    Throw(
        InvalidArgument("a table of %d by %d has no shard %d of %d", rows, columns, index, count));
  }
  const Tensor shard = Tensor::Empty({Shard{index, count}.RowsOf(rows), columns}, dtype);
  const int64_t block_rows = std::clamp<int64_t>(kElementsPerBlock / columns, 1, rows);
  const Tensor block = Tensor::Empty({block_rows, columns}, dtype);
  Generator seeds(seed);
  for (int64_t first = 0, filled = 0; first < rows; first += block_rows) {
    Generator generator(seeds.Next());
    NormalInPlace(block, 0, deviation, generator);
    const int64_t skipped = (index - first % count + count) % count;
    const Tensor own = Slice(block, 0, skipped, std::min(block_rows, rows - first), count);
    CopyInPlace(Narrow(shard, 0, filled, own.size(0)), own);
    filled += own.size(0);
  }
  return RequireGrad(shard);
}

Tensor AdoptShard(Tensor rows, bool trainable) {
  if (!rows.device().is_cpu()) rows = rows.On(Device());
  rows = rows.is_sole_owner() ? rows.Dense() : rows.DenseCopy();
  return trainable ? RequireGrad(rows) : rows;
}

std::optional<Caller> PassIfHere(const Caller& caller, uint64_t id) {
  try {
    return caller.InPass(id);
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
    return std::nullopt;
  }
}

Tensor Divided(const Tensor& gradient, int64_t divisor) {
  if (!gradient.is_sparse()) return gradient / divisor;
  SparseParts parts = gradient.sparse_parts();
  parts.values = parts.values / divisor;
  return Tensor::FromSparseParts(gradient.shape(), std::move(parts));
}

void PoolGradients(const Request& request, const std::vector<RRef>& shards,
                   const std::vector<uint64_t>& pass_ids) {
  const NoGrad no_grad;
  for (const RRef& reference : shards) {
    const Tensor shard = reference.LocalValue().ToTensor();
    Tensor total;
    for (const uint64_t id : pass_ids) {
      const std::optional<Caller> pass = PassIfHere(request, id);
      const Tensor gradient = pass ? pass->Gradient(shard) : Tensor();
      if (!gradient.defined()) continue;
      total = total.defined() ? total + gradient : gradient;
      pass->SetGradient(shard, {});
    }
    if (total.defined()) request.SetGradient(shard, Divided(total, std::ssize(pass_ids)));
  }
}

}  // namespace

void CopyCommonRows(const Tensor& to, Shard its, const Tensor& from, Shard theirs) {
  if (its.count == 1 && theirs.count == 1) return void(CopyInPlace(to, from));
  const int64_t period = std::lcm(its.count, theirs.count);
  for (int64_t row = its.index; row < period; row += its.count) {
    if (row % theirs.count != theirs.index) continue;
    CopyInPlace(Slice(to, 0, row / its.count, {}, period / its.count),
                Slice(from, 0, row / theirs.count, {}, period / theirs.count));
  }
}

}  // namespace parallel

void HostTables(Worker& worker) {
  UseFeature("parallel");
  if (Plumbing::FunctionsOf(worker)->Contains(hosted::kCreateShard)) return;
  worker.Register(hosted::kCreateShard, parallel::CreateShard);
  worker.Register(hosted::kAdoptShard, parallel::AdoptShard);
  worker.Register(hosted::kPoolGradients, parallel::PoolGradients);
  worker.Register(hosted::kShardGradient, [](const Request& request, const RRef& shard) {
    return ToValue(request.Gradient(shard.LocalValue().ToTensor()));
  });
}

}  // namespace weft
