#include "core/autograd/hooks.h"

#include <algorithm>

#include "core/autograd/slot.h"
#include "core/base/error.h"

namespace weft {
namespace autograd {

LazyHooks::~LazyHooks() {
  if (const HookList* list = get()) list->DropRef();
}

HookList& LazyHooks::Make() {
  Ref<HookList> fresh = MakeRef<HookList>();
  HookList* existing = nullptr;
  return list_.compare_exchange_strong(existing, fresh.get()) ? *fresh.Leak() : *existing;
}

uint64_t HookList::Add(Moment moment, uint32_t output, Hook hook) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({++added_, moment, output, std::move(hook)});
  return added_;
}

void HookList::Remove(uint64_t id) {
  Hook freed_after_unlocking;
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find(entries_, id, &Entry::id);
  if (entry == entries_.end()) return;
  freed_after_unlocking = std::move(entry->hook);
  entries_.erase(entry);
}

std::vector<HookList::Hook> HookList::At(Moment moment, uint32_t output) const {
  std::vector<Hook> hooks;
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries_) {
    if (entry.moment == moment && entry.output == output) hooks.push_back(entry.hook);
  }
  return hooks;
}

}  // namespace autograd

namespace {

using autograd::HookList;

Hook Add(autograd::LazyHooks& hooks, HookList::Moment moment, uint32_t output,
         HookList::Hook hook) {
  if (!hook) Throw(InvalidArgument("the hook is empty"));
  HookList& list = hooks.Make();
  return {Ref<HookList>(&list), list.Add(moment, output, std::move(hook))};
}

Ref<autograd::LeafSlot> SlotForHook(const Tensor& leaf) {
  Ref<autograd::LeafSlot> slot = autograd::LeafSlotOf(leaf);
  if (!slot || !leaf.requires_grad()) {
    Throw(InvalidArgument("%s cannot have this hook: it is not a leaf that needs gradients",
                          Describe(leaf)));
  }
  return slot;
}

HookList::Hook WithNoResult(std::function<void(const Tensor&)> hook) {
  if (!hook) return nullptr;
  return [hook = std::move(hook)](const Tensor& leaf) {
    hook(leaf);
    return Tensor();
  };
}

}  // namespace

void Hook::Remove() const { static_cast<HookList&>(*list_).Remove(id_); }

Hook AddGradientHook(const Tensor& tensor, std::function<Tensor(const Tensor&)> hook) {
  const autograd::Edge edge = autograd::SettledEdgeOf(tensor);
  return Add(edge.node ? edge.node->hooks() : SlotForHook(tensor)->hooks,
             HookList::Moment::kGradient, edge.output, std::move(hook));
}

Hook AddPostAccumulationHook(const Tensor& leaf, std::function<void(const Tensor&)> hook) {
  return Add(SlotForHook(leaf)->hooks, HookList::Moment::kAccumulated, 0,
             WithNoResult(std::move(hook)));
}

Hook AddPostHook(const Tensor& leaf, std::function<void(const Tensor&)> hook) {
  return Add(SlotForHook(leaf)->hooks, HookList::Moment::kAccumulatorRan, 0,
             WithNoResult(std::move(hook)));
}

}  // namespace weft
