#include "core/autograd/compiled_backward.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/autograd/steps.h"

namespace weft {
namespace {

using autograd::Edge;
using autograd::Seeds;

constexpr size_t kMaxPlans = 16;
constexpr uint32_t kNowhere = ~0U;

// For each target of a plan, an edge of the present graph that leads to it.
using Binding = std::vector<const Edge*>;

// All that a plan assumes of one node or leaf, apart from where its inputs lead.
struct Signature {
  explicit Signature(const Edge& edge) {
    if (edge.node) {
      name_hash = std::hash<std::string_view>()(edge.node->name());
      inputs = edge.node->inputs().size();
      outputs = edge.node->output_count();
    } else {
      is_leaf = true;
      needs_gradient = edge.leaf.requires_grad();
      has_gradient = Gradient(edge.leaf).defined();
    }
  }
  bool operator==(const Signature&) const = default;

  size_t name_hash = 0;
  uint32_t inputs = 0;
  uint32_t outputs = 1;
  bool is_leaf = false;
  bool needs_gradient = false;
  bool has_gradient = false;
};

}  // namespace

class CompiledBackward::Plan {
 public:
  Plan(const Seeds& seeds, bool create_graph, Binding& binding) : create_graph_(create_graph) {
    Discover(seeds, binding);
    Schedule();
  }

  // Follows the plan through the graph, and fails at the first difference.
  bool Bind(const Seeds& seeds, bool create_graph, Binding& binding) const {
    if (create_graph != create_graph_ || seeds.size() != root_count_) return false;
    binding.assign(targets_.size(), nullptr);
    // What several edges could lead to.
    std::vector<const void*> shared;
    const Route* route = routes_.data();
    const auto follow = [&](const Edge& edge) {
      const auto [target, output] = *route++;
      if (!edge || target == kNowhere) return !edge && target == kNowhere;
      if (edge.output != output) return false;
      if (binding[target] != nullptr) return IdentityOf(*binding[target]) == IdentityOf(edge);
      binding[target] = &edge;
      if (!edge.node || !edge.node->unique()) shared.push_back(IdentityOf(edge));
      return targets_[target].signature == Signature(edge);
    };
    if (!std::ranges::all_of(seeds, follow, &autograd::Seed::edge)) return false;
    for (const Edge* edge : binding) {
      if (edge->node && !std::ranges::all_of(edge->node->inputs(), follow)) return false;
    }
    std::ranges::sort(shared);
    return std::ranges::adjacent_find(shared) == shared.end();
  }

  void Replay(Seeds& seeds, const Binding& binding, bool retain_graph) const {
    const autograd::ModeScope mode(create_graph_ ? autograd::Mode::kRecording
                                                 : autograd::Mode::kNotRecording);
    std::vector<Tensor> sums(sum_count_);
    const auto deliver = [&](const Route& route, Tensor& gradient) {
      if (route.target == kNowhere) return;
      autograd::Accumulate(sums[targets_[route.target].first_sum + route.output],
                           std::move(gradient));
    };
    size_t next_root = 0;
    for (const uint32_t index : schedule_) {
      if (index == kNowhere) {
        deliver(routes_[next_root], seeds[next_root].gradient);
        ++next_root;
        continue;
      }
      const Target& target = targets_[index];
      const Edge& edge = *binding[index];
      const auto own = std::make_move_iterator(sums.begin() + target.first_sum);
      if (!edge.node) {
        RunAccumulator(edge.leaf, *own, autograd::StoreInLeaves());
        continue;
      }
      autograd::TensorList gradients(own, own + target.signature.outputs);
      RunOutputHooks(*edge.node, absl::MakeSpan(gradients));
      autograd::TensorList results =
          RunNode(*edge.node, std::move(gradients), retain_graph || create_graph_);
      for (size_t i = 0; i < results.size(); ++i)
        deliver(routes_[target.first_route + i], results[i]);
    }
  }

 private:
  // A node or a leaf, in the order in which a breadth-first walk finds them.
  struct Target {
    Signature signature;
    uint32_t first_sum;
    uint32_t first_route = 0;
  };
  // Where one edge leads. The roots' come first, and then each target's inputs'.
  struct Route {
    uint32_t target;
    uint32_t output;
  };

  void Discover(const Seeds& seeds, Binding& binding) {
    binding.clear();
    absl::flat_hash_map<const void*, uint32_t> known;
    const auto follow = [&](const Edge& edge) {
      if (!edge) return routes_.push_back({kNowhere, 0});
      if (edge.node && edge.node->is_boundary()) RefuseBoundary(*edge.node);
      const auto [entry, is_new] = known.try_emplace(IdentityOf(edge), targets_.size());
      if (is_new) {
        binding.push_back(&edge);
        targets_.push_back({Signature(edge), sum_count_});
        sum_count_ += targets_.back().signature.outputs;
      }
      routes_.push_back({entry->second, edge.output});
    };
    root_count_ = seeds.size();
    for (const autograd::Seed& seed : seeds) follow(seed.edge);
    for (size_t i = 0; i < targets_.size(); ++i) {
      targets_[i].first_route = routes_.size();
      if (!binding[i]->node) continue;
      for (const Edge& input : binding[i]->node->inputs()) follow(input);
    }
  }

  // In the eager engine's order, so that sums round alike: leaves first, and the latest first.
  void Schedule() {
    std::vector<uint32_t> awaited(targets_.size());
    for (const Route& route : routes_) {
      if (route.target != kNowhere) ++awaited[route.target];
    }
    std::vector<uint32_t> leaves;
    std::vector<uint32_t> nodes;
    const auto deliver = [&](const Route& route) {
      if (route.target == kNowhere || --awaited[route.target] > 0) return;
      (targets_[route.target].signature.is_leaf ? leaves : nodes).push_back(route.target);
    };
    for (size_t root = 0; root < root_count_; ++root) {
      schedule_.push_back(kNowhere);
      deliver(routes_[root]);
      while (!leaves.empty() || !nodes.empty()) {
        std::vector<uint32_t>& ready = leaves.empty() ? nodes : leaves;
        const Target& target = targets_[schedule_.emplace_back(ready.back())];
        ready.pop_back();
        for (uint32_t i = 0; i < target.signature.inputs; ++i)
          deliver(routes_[target.first_route + i]);
      }
    }
  }

  const bool create_graph_;
  size_t root_count_ = 0;
  uint32_t sum_count_ = 0;
  std::vector<Target> targets_;
  std::vector<Route> routes_;
  // Targets to run. kNowhere stands for delivering the next root's gradient.
  std::vector<uint32_t> schedule_;
};

void CompiledBackward::RunFrom(absl::Span<const Tensor> roots, const BackwardOptions& options) {
  Seeds seeds = autograd::SeedsFor(roots, options.root_gradients);
  Binding binding;
  std::unique_lock lock(mutex_);
  const auto known = std::ranges::find_if(
      plans_, [&](const auto& plan) { return plan->Bind(seeds, options.create_graph, binding); });
  if (known != plans_.end()) {
    std::rotate(plans_.begin(), known, known + 1);
    ++counts_.replayed;
  } else {
    plans_.insert(plans_.begin(), std::make_shared<Plan>(seeds, options.create_graph, binding));
    if (plans_.size() > kMaxPlans) plans_.pop_back();
    ++counts_.compiled;
  }
  const std::shared_ptr<const Plan> plan = plans_.front();
  lock.unlock();
  plan->Replay(seeds, binding, options.retain_graph);
}

CompiledBackward::Counts CompiledBackward::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace weft
