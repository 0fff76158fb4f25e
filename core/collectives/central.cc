#include "core/collectives/central.h"

#include "core/collectives/elements.h"

namespace weft::collectives {
namespace {

Value ByName(const std::vector<WorkerInfo>& members, const std::vector<Value>& inputs) {
  Value::Entries entries;
  entries.reserve(members.size());
  for (size_t i = 0; i < members.size(); ++i) entries.emplace_back(members[i].name, inputs[i]);
  return Value::Dict(std::move(entries));
}

const Tensor& Checked(const Operation& agreed, const Value& input) {
  const Tensor& tensor = input.ToTensor();
  if (tensor.is_sparse() || tensor.dtype() != agreed.dtype ||
      tensor.shape() != ShapeView(agreed.shape)) {
    Throw(absl::DataLossError("a member sent another tensor than it described"));
  }
  return tensor;
}

void Reduce(const Operation& agreed, const std::vector<Tensor>& parts, const Tensor& out) {
  const int members = static_cast<int>(parts.size());
  if (members == 1) return CopyElements(parts[0], out);
  const Tensor running = Tensor::Empty({out.numel()}, PartialDType(out.dtype()));
  for (int i = 1; i < members; ++i) {
    const bool last = i == members - 1;
    Combine(agreed.op, i == 1 ? parts[0] : running, parts[i], last ? out : running,
            last ? agreed.Divisor(members) : 1);
  }
}

void Concatenate(const std::vector<Tensor>& parts, const Tensor& out) {
  int64_t offset = 0;
  for (const Tensor& part : parts) {
    CopyElements(part, Part(out, {offset, part.numel()}));
    offset += part.numel();
  }
}

// The result that is made from that span of every input.
Tensor ResultFrom(const Operation& agreed, const std::vector<Value>& inputs, Span span) {
  std::vector<Tensor> parts;
  parts.reserve(inputs.size());
  for (const Value& input : inputs) parts.push_back(Part(Checked(agreed, input), span));
  Tensor out = Tensor::Empty(agreed.ResultShape(static_cast<int>(inputs.size())), parts[0].dtype());
  agreed.kind == Kind::kAllGather || agreed.kind == Kind::kAllToAll ? Concatenate(parts, out)
                                                                    : Reduce(agreed, parts, out);
  return out;
}

}  // namespace

std::vector<Value> ComputeCentrally(const Operation& agreed, const std::vector<WorkerInfo>& members,
                                    const std::vector<Value>& inputs) {
  std::vector<Value> results(members.size());
  const auto count = std::ssize(members);
  switch (agreed.kind) {
    case Kind::kValues:
      std::ranges::fill(results, ByName(members, inputs));
      break;
    case Kind::kBroadcast:
      std::ranges::fill(results, Value(Checked(agreed, inputs[agreed.root])));
      break;
    case Kind::kAllReduce:
    case Kind::kAllGather:
      std::ranges::fill(results, Value(ResultFrom(agreed, inputs, {0, agreed.numel()})));
      break;
    case Kind::kReduceScatter:
    case Kind::kAllToAll:
      for (int64_t i = 0, share = agreed.numel() / count; i < count; ++i) {
        results[i] = ResultFrom(agreed, inputs, {i * share, share});
      }
      break;
  }
  return results;
}

}  // namespace weft::collectives
