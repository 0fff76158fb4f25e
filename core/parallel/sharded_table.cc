#include "core/parallel/sharded_table.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "core/autograd/modes.h"
#include "core/base/optional.h"
#include "core/ops/ops.h"
#include "core/parallel/shards.h"
#include "core/worker/hosted.h"

namespace weft {
namespace {

using parallel::Shard;

int64_t CountShards(const std::vector<std::string>& workers, int64_t rows, int64_t columns,
                    DType dtype) {
  if (workers.empty()) Throw(InvalidArgument("a sharded table needs at least one worker"));
  if (rows < 1 || columns < 1 || !IsFloating(dtype)) {
    Throw(InvalidArgument("a table is a matrix of floats that is not empty, unlike %s[%d, %d]",
                          DTypeName(dtype), rows, columns));
  }
  return std::min<int64_t>(rows, std::ssize(workers));
}

// Which rows to ask each shard for, and where each index finds its row among all the answers.
struct Picking {
  Picking(const Tensor& indices, int64_t rows, int64_t shards) : wanted(shards), starts(shards) {
    places = To(indices.On(Device()), DType::kInt64).DenseCopy();
    const absl::Span<int64_t> each(places.data<int64_t>(), places.numel());
    std::vector<uint32_t> shard_of(each.size());
    slots.reserve(each.size());
    for (size_t i = 0; i < each.size(); ++i) {
      const int64_t row = each[i];
      if (row < 0 || row >= rows) {
        Throw(Failure(Code::kOutOfRange, "index %d is outside a table of %d rows", row, rows));
      }
      shard_of[i] = static_cast<uint32_t>(row % shards);
      std::vector<int64_t>& own = wanted[shard_of[i]];
      const auto [slot, is_new] = slots.try_emplace(row, std::ssize(own));
      if (is_new) own.push_back(row / shards);
      each[i] = slot->second;
    }
    for (int64_t k = 1; k < shards; ++k) starts[k] = starts[k - 1] + std::ssize(wanted[k - 1]);
    for (size_t i = 0; i < each.size(); ++i) each[i] += starts[shard_of[i]];
  }

  std::optional<int64_t> PlaceOf(int64_t row) const {
    const auto slot = slots.find(row);
    if (slot == slots.end()) return std::nullopt;
    return starts[row % std::ssize(starts)] + slot->second;
  }

  std::vector<std::vector<int64_t>> wanted;
  std::vector<int64_t> starts;
  // By row, its place in its shard's answer.
  absl::flat_hash_map<int64_t, int64_t> slots;
  Tensor places;
};

Tensor Joined(const std::vector<Future<Value>>& answers) {
  std::vector<Tensor> parts;
  parts.reserve(answers.size());
  for (const Value& answer : WaitAll(answers)) parts.push_back(answer.ToTensor());
  return parts.size() == 1 ? parts[0] : Cat(parts);
}

}  // namespace

ShardedTable::ShardedTable(int64_t rows, int64_t columns, DType dtype, std::vector<RRef> shards)
    : rows_(rows), columns_(columns), dtype_(dtype), shards_(std::move(shards)) {}

ShardedTable ShardedTable::Create(const Caller& caller, const std::vector<std::string>& workers,
                                  int64_t rows, int64_t columns, const TableOptions& options) {
  UseFeature("parallel");
  const int64_t count = CountShards(workers, rows, columns, options.dtype);
  if (!(options.deviation >= 0 && std::isfinite(options.deviation))) {
    Throw(InvalidArgument("%g is not a deviation", options.deviation));
  }
  std::vector<RRef> shards;
  shards.reserve(count);
  for (int64_t k = 0; k < count; ++k) {
    shards.push_back(caller.Remote(workers[k], hosted::kCreateShard, rows, columns, options.dtype,
                                   options.deviation, options.seed, k, count));
  }
  for (const RRef& shard : shards) shard.Created().Get();
  return {rows, columns, options.dtype, std::move(shards)};
}

ShardedTable ShardedTable::From(const Caller& caller, const std::vector<std::string>& workers,
                                const Tensor& weights, bool trainable) {
  UseFeature("parallel");
  if (!weights.defined() || weights.is_sparse() || weights.rank() != 2) {
    Throw(InvalidArgument("a table is a dense matrix, unlike %s", Describe(weights)));
  }
  const int64_t count = CountShards(workers, weights.size(0), weights.size(1), weights.dtype());
  const ParameterScope one_version = caller.UseParameters();
  const Tensor whole = weights.On(Device());
  std::vector<RRef> shards;
  shards.reserve(count);
  // One at a time, since each is first copied here.
  for (int64_t k = 0; k < count; ++k) {
    shards.push_back(caller.Remote(workers[k], hosted::kAdoptShard,
                                   Slice(whole, 0, k, {}, count).DenseCopy(), trainable));
    shards.back().Created().Get();
  }
  return {weights.size(0), weights.size(1), weights.dtype(), std::move(shards)};
}

PendingRows ShardedTable::Request(const Caller& caller, const Tensor& indices,
                                  std::optional<int64_t> padding_index) const {
  UseFeature("parallel");
  if (!indices.defined() ||
      (indices.dtype() != DType::kInt64 && indices.dtype() != DType::kInt32)) {
    Throw(InvalidArgument("indices are int64 or int32, unlike %s", Describe(indices)));
  }
  if (padding_index && (*padding_index < -rows_ || *padding_index >= rows_)) {
    Throw(Failure(Code::kOutOfRange, "the padding index %d is outside a table of %d rows",
                  *padding_index, rows_));
  }
  const Picking picking(indices, rows_, std::ssize(shards_));
  std::vector<Future<Value>> answers;
  answers.reserve(shards_.size());
  // Even a shard that has none of the rows is asked, so that all count the same steps.
  for (size_t k = 0; k < shards_.size(); ++k) {
    const std::vector<int64_t>& own = picking.wanted[k];
    answers.push_back(caller.Send(shards_[k], "embedding",
                                  MakeArguments(Tensor::FromData<int64_t>(own, {std::ssize(own)}),
                                                /*padding_idx=*/-1, /*scale_grad_by_freq=*/false,
                                                /*sparse=*/true),
                                  /*awaited=*/true));
  }
  const std::optional<int64_t> padding_place =
      padding_index ? picking.PlaceOf(*padding_index + (*padding_index < 0 ? rows_ : 0))
                    : std::nullopt;
  return {AllOf(answers),
          [answers, padding_place, places = picking.places, device = indices.device()] {
            return PickedRows{To(Joined(answers), device), To(places, device), padding_place};
          }};
}

Tensor Embedding(const PickedRows& picked, EmbeddingOptions options) {
  UseFeature("parallel");
  options.padding_index = picked.padding_place;
  options.sparse = false;
  return Embedding(picked.rows, picked.places, options);
}

Tensor EmbeddingBag(const PickedRows& picked, const Tensor& offsets, BagOptions options) {
  UseFeature("parallel");
  options.embedding.padding_index = picked.padding_place;
  options.embedding.sparse = false;
  return EmbeddingBag(picked.rows, picked.places, offsets, options);
}

Tensor ShardedTable::Lookup(const Caller& caller, const Tensor& indices,
                            const EmbeddingOptions& options) const {
  return Embedding(Request(caller, indices, options.padding_index).take(), options);
}

Tensor ShardedTable::LookupBags(const Caller& caller, const Tensor& indices, const Tensor& offsets,
                                const BagOptions& options) const {
  return EmbeddingBag(Request(caller, indices, options.embedding.padding_index).take(), offsets,
                      options);
}

Tensor ShardedTable::Gather(const Caller& caller) const {
  UseFeature("parallel");
  const NoGrad no_grad;
  Tensor whole = Tensor::Empty({rows_, columns_}, dtype_);
  const int64_t count = std::ssize(shards_);
  for (int64_t k = 0; k < count; ++k) {
    // By rows, since a step would have to copy a shard that is being read whole.
    const Tensor own =
        caller.Call<Tensor>(shards_[k], "embedding", Arange(0, Shard{k, count}.RowsOf(rows_)));
    parallel::CopyCommonRows(whole, {}, own, {k, count});
  }
  return whole;
}

Tensor ShardedTable::Gradient(const Caller& pass) const {
  UseFeature("parallel");
  const NoGrad no_grad;
  std::vector<Tensor> rows, values;
  const int64_t count = std::ssize(shards_);
  for (int64_t k = 0; k < count; ++k) {
    const Value answer = pass.Call(shards_[k].owner(), hosted::kShardGradient, shards_[k]);
    if (answer.is_none()) continue;
    const Tensor& own = answer.ToTensor();
    const Tensor coalesced = own.is_sparse() ? Coalesce(own) : own;
    rows.push_back(
        (own.is_sparse() ? SparseIndices(coalesced) : Unsqueeze(Arange(0, own.size(0)), 0)) *
            count +
        k);
    values.push_back(own.is_sparse() ? SparseValues(coalesced) : own);
  }
  if (rows.empty()) return {};
  return Coalesce(SparseCooTensor(Cat(rows, 1), Cat(values), {rows_, columns_}));
}

ShardedTable ValueTraits<ShardedTable>::From(const Value& value) {
  UseFeature("parallel");
  auto [rows, columns, dtype, shards] =
      value.As<std::tuple<int64_t, int64_t, DType, std::vector<RRef>>>();
  if (shards.empty() || rows < std::ssize(shards) || columns < 1) {
    Throw(InvalidArgument("%d shards make no table of %d by %d", shards.size(), rows, columns));
  }
  return {rows, columns, dtype, std::move(shards)};
}

Value ValueTraits<ShardedTable>::To(const ShardedTable& table) {
  return Value::Tuple({table.rows_, table.columns_, ToValue(table.dtype_), ToValue(table.shards_)});
}

}  // namespace weft
