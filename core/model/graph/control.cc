#include "core/model/graph/control.h"

#include <algorithm>
#include <memory>

#include "core/autograd/modes.h"
#include "core/base/error.h"
#include "core/model/graph/numbers.h"
#include "core/model/graph/plan.h"
#include "core/ops/structure/structure.h"
#include "core/worker/caller.h"

namespace weft::model {
namespace {

using Items = Value::Items;

// One running of such a node.
struct Control {
  // With these lists as its inputs, one after another.
  Items Run(size_t graph, std::initializer_list<absl::Span<const Value>> lists) const {
    if (context.call && Request(context).cancelled()) {
      Throw(absl::CancelledError("the call was cancelled, or its deadline has passed"));
    }
    Items inputs;
    for (const absl::Span<const Value> list : lists) {
      inputs.insert(inputs.end(), list.begin(), list.end());
    }
    return graphs[graph]->Run(context, absl::MakeSpan(inputs));
  }

  CallContext& context;
  const std::vector<std::shared_ptr<const Plan>>& graphs;
  absl::Span<Value> given;
};

Items Cond(const Control& node) {
  return node.Run(IsTrue(node.given[0]) ? 0 : 1, {node.given[1].items()});
}

Items WhileLoop(const Control& node) {
  Items carried = node.given[0].items();
  const Items& others = node.given[1].items();
  while (IsTrue(node.Run(0, {carried, others}).at(0))) carried = node.Run(1, {carried, others});
  return carried;
}

// The graph takes what is carried and a row of each of `sliced`. It gives what to carry on, and
// then a row of each further result.
Items OverRows(const Control& node, Items carried, const Items& sliced, const Items& others) {
  const int64_t count = sliced.at(0).ToTensor().size(0);
  if (count == 0) Throw(InvalidArgument("there are no rows to go through"));
  std::vector<std::vector<Tensor>> rows;
  for (int64_t row = 0; row < count; ++row) {
    Items slices;
    for (const Value& whole : sliced) slices.emplace_back(Select(whole.ToTensor(), 0, row));
    const Items results = node.Run(0, {carried, slices, others});
    for (size_t i = 0; i < carried.size(); ++i) carried[i] = results.at(i);
    rows.resize(results.size() - carried.size());
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i].push_back(results[carried.size() + i].ToTensor());
  }
  for (const std::vector<Tensor>& result : rows) carried.emplace_back(Stack(result));
  return carried;
}

Items Map(const Control& node) {
  return OverRows(node, {}, node.given[0].items(), node.given[1].items());
}

Items Scan(const Control& node) {
  return OverRows(node, node.given[0].items(), node.given[1].items(), node.given[2].items());
}

Items WithGradMode(const Control& node) {
  using autograd::Mode;
  const autograd::ModeScope mode(IsTrue(node.given[0]) ? Mode::kRecording : Mode::kNotRecording);
  return node.Run(0, {node.given.subspan(1)});
}

// After the device, the dtype, whether it is enabled, and whether it caches.
Items WithoutAutocast(const Control& node) { return node.Run(0, {node.given.subspan(4)}); }

struct Kind {
  std::string_view target;
  size_t graphs;
  size_t least_given;
  Items (*run)(const Control&);
};
constexpr Kind kKinds[] = {
    {"higher_order::cond", 2, 2, Cond},
    {"higher_order::while_loop", 2, 2, WhileLoop},
    {"higher_order::map_impl", 1, 2, Map},
    {"higher_order::scan", 1, 3, Scan},
    {"higher_order::wrap_with_set_grad_enabled", 1, 1, WithGradMode},
    {"higher_order::wrap_with_autocast", 1, 4, WithoutAutocast},
};

}  // namespace

bool IsControl(const std::string& target) {
  return std::ranges::find(kKinds, target, &Kind::target) != std::end(kKinds);
}

Function::Body MakeControl(const Node& node) {
  const Kind& kind = *std::ranges::find(kKinds, node.target, &Kind::target);
  std::vector<std::shared_ptr<const Plan>> graphs;
  for (const auto& [name, input] : node.inputs) {
    if (input.graph) graphs.push_back(std::make_shared<Plan>(*input.graph));
  }
  if (graphs.size() != kind.graphs || node.inputs.size() < kind.graphs + kind.least_given) {
    Throw(InvalidArgument("%s has a wrong number of arguments", node.target));
  }
  if (kind.run == WithoutAutocast && node.inputs[2].second.literal != false) {
    Throw(Failure(Code::kUnimplemented,
                  "it has a torch.autocast block; call run_decompositions() on the program before "
                  "saving it, which makes the casts explicit"));
  }
  return [graphs, run = kind.run](CallContext& context, absl::Span<Value> given) {
    return Value::Tuple(run({context, graphs, given}));
  };
}

}  // namespace weft::model
