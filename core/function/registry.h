#pragma once

#include <array>
#include <atomic>
#include <forward_list>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/function/function.h"

namespace weft {

// Functions by name. Thread-safe; since nothing is ever removed, a call takes no lock.
class Registry {
 public:
  // The parent gets the calls that no function here accepts. It is asked for only then, because
  // making the operators' registry takes milliseconds and megabytes that many workers can save.
  using Parent = const Registry& (*)();
  // Gives a better error than "unknown function" for a name that is missing, or OK if it has none.
  using WhyMissing = absl::Status (*)(std::string_view name);
  explicit Registry(Parent parent = nullptr, WhyMissing why_missing = nullptr)
      : parent_(parent), why_missing_(why_missing) {}

  // Throws ALREADY_EXISTS if this registry itself has a function of the same full name.
  const Function& Add(Function function);
  // Says why a selective build has no function of this full name. A call that nothing accepts, and
  // that may have meant it, then fails with `why`.
  void LeaveOut(std::string full_name, absl::Status why);

  // The function with exactly this name and overload, here or in an ancestor, or null. It is for
  // code that binds an operator as it loads, so the tracer counts what is looked up as a root.
  const Function* Find(std::string_view full_name) const;
  // What LeaveOut() was told of `name` or of any of its overloads, or OK.
  absl::Status WhyLeftOut(std::string_view name) const;
  bool Contains(std::string_view name) const;
  // Of every function here and in the ancestors, by full name.
  std::vector<const Schema*> Schemas() const;

  // Binds `arguments` to the function called `name` and runs it; what it throws becomes the
  // status. An operator's name without an overload, such as "aten::add", means the first overload
  // that accepts the arguments, in the order added. An unknown name is NOT_FOUND.
  absl::StatusOr<Value> Call(std::string_view name, CallContext& context,
                             Arguments arguments) const;

 private:
  // A link in a bucket's chain. An overload has one under each of its two names.
  struct Entry {
    Entry(std::string_view name, const Function& function) : name(name), function(function) {}

    const std::string_view name;
    const Function& function;
    std::atomic<Entry*> next{nullptr};
  };
  static constexpr size_t kBucketCount = 1024;

  static size_t BucketOf(std::string_view name);
  const Registry* parent() const { return parent_ != nullptr ? &parent_() : nullptr; }
  // The first function called `name`, here or in an ancestor, for which `wanted` is true.
  template <class Predicate>
  const Function* FindIf(std::string_view name, Predicate wanted) const;
  void Link(std::string_view name, const Function& function);
  absl::Status ExplainRefusal(std::string_view name, const Arguments& arguments) const;

  const Parent parent_;
  const WhyMissing why_missing_;
  std::array<std::atomic<Entry*>, kBucketCount> buckets_{};

  mutable std::mutex add_mutex_;
  std::forward_list<Function> functions_;
  std::forward_list<Entry> entries_;
  std::vector<std::pair<std::string, absl::Status>> left_out_;
};

}  // namespace weft
