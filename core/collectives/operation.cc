#include "core/collectives/operation.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/rpc/codec.h"

namespace weft::collectives {
namespace {

constexpr std::array kKindNames = {"barrier or all-gather", "all-reduce", "reduce-scatter",
                                   "tensor all-gather",     "broadcast",  "all-to-all"};

using Fields = std::tuple<uint8_t, std::string_view, int, std::optional<DType>, Shape, bool>;

bool Reduces(Kind kind) { return kind == Kind::kAllReduce || kind == Kind::kReduceScatter; }
bool Splits(Kind kind) { return kind == Kind::kReduceScatter || kind == Kind::kAllToAll; }

std::string Describe(const Operation& operation, const std::vector<WorkerInfo>& members) {
  std::string text = KindName(operation.kind);
  if (operation.kind == Kind::kValues) return text + " of values";
  if (Reduces(operation.kind)) absl::StrAppendFormat(&text, " (%s)", ReduceOpName(operation.op));
  if (operation.kind == Kind::kBroadcast) {
    absl::StrAppendFormat(&text, " from \"%s\"", members.at(operation.root).name);
  }
  if (!operation.dtype) return text + (operation.sparse ? " of a sparse tensor" : " of no tensor");
  return absl::StrFormat("%s of %s%s", text, DTypeName(*operation.dtype),
                         ToString(operation.shape));
}

[[noreturn]] void ThrowDisagreement(const std::vector<WorkerInfo>& members,
                                    const std::vector<Operation>& asked) {
  constexpr size_t kListed = 4;
  using Camp = std::pair<Operation, std::vector<WorkerInfo>>;
  std::vector<Camp> camps;
  for (size_t position = 0; position < members.size(); ++position) {
    const auto camp = std::ranges::find(camps, asked[position], &Camp::first);
    if (camp != camps.end()) {
      camp->second.push_back(members[position]);
    } else if (camps.size() < kListed) {
      camps.emplace_back(asked[position], std::vector{members[position]});
    }
  }
  Throw(InvalidArgument("the members of a collective disagree: %s",
                        absl::StrJoin(camps, "; ", [&](std::string* text, const Camp& camp) {
                          *text += ListMembers(camp.second) + " asked for " +
                                   Describe(camp.first, members);
                        })));
}

// Empty if nothing is.
std::string WhatIsWrong(const Operation& operation, int members) {
  if (operation.kind == Kind::kValues) return "";
  if (!operation.dtype) return "it needs a dense tensor";
  if (operation.op == ReduceOp::kMean && !IsFloating(*operation.dtype)) {
    return "a mean needs a floating-point dtype";
  }
  if (Splits(operation.kind) && (operation.shape.empty() || operation.shape[0] % members != 0)) {
    return absl::StrFormat("the first dimension must divide among the %d members", members);
  }
  return "";
}

}  // namespace

const char* KindName(Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

Value Operation::ToValue() const {
  return weft::ToValue(
      Fields(static_cast<uint8_t>(kind), ReduceOpName(op), root, dtype, shape, sparse));
}

Operation Operation::From(const Value& value) {
  auto [kind, op, root, dtype, shape, sparse] = value.As<Fields>();
  if (kind >= kKindNames.size()) Throw(InvalidArgument("%d is no kind of collective", kind));
  if (dtype) DenseBytes(shape, *dtype);
  return {static_cast<Kind>(kind), ReduceOpNamed(op), root, dtype, std::move(shape), sparse};
}

int64_t Operation::numel() const { return static_cast<int64_t>(DenseBytes(shape, DType::kUInt8)); }

Shape Operation::ResultShape(int members) const {
  Shape result = shape;
  if (kind == Kind::kReduceScatter) result[0] /= members;
  if (kind == Kind::kAllGather) {
    if (result.empty()) result.push_back(1);
    if (__builtin_mul_overflow(result[0], members, result.data())) {
      Throw(InvalidArgument("%d tensors of %s are too many to join", members, ToString(shape)));
    }
  }
  return result;
}

bool Operation::IsSmall(int members) const {
  const size_t limit = rpc::kMaxInlineTensorBytes / (kind == Kind::kAllGather ? members : 1);
  return static_cast<size_t>(numel()) <= limit / ElementSize(dtype.value_or(DType::kUInt8));
}

Operation Agree(const std::vector<WorkerInfo>& members, const std::vector<Operation>& asked) {
  const Operation& agreed = asked.at(asked.front().root);
  // Those who only receive may leave it to the root to say what.
  const Operation anything{.kind = Kind::kBroadcast, .root = agreed.root};
  for (const Operation& operation : asked) {
    if (operation != agreed && (agreed.kind != Kind::kBroadcast || operation != anything)) {
      ThrowDisagreement(members, asked);
    }
  }
  if (const std::string wrong = WhatIsWrong(agreed, static_cast<int>(members.size()));
      !wrong.empty()) {
    Throw(InvalidArgument("%s: %s", Describe(agreed, members), wrong));
  }
  return agreed;
}

std::string ListMembers(const std::vector<WorkerInfo>& members) {
  constexpr size_t kListed = 16;
  std::vector<std::string> items;
  items.reserve(members.size());
  for (const WorkerInfo& member : members)
    items.push_back(absl::StrFormat("\"%s\" (rank %d)", member.name, member.rank));
  return ListSome(items, kListed);
}

}  // namespace weft::collectives
