#include "core/function/registry.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/usage.h"
#include "core/function/binder.h"

namespace weft {
namespace {

// An operator that is composed of others may fail in one of those, which its caller never named.
absl::Status NamingOperator(const Function* function, const absl::Status& status) {
  if (function == nullptr || !function->schema.name().starts_with("aten::")) return status;
  const std::string prefix = std::string(function->schema.name()) + ":";
  if (std::string(status.message()).starts_with(prefix)) return status;
  return Failure(status.code(), "%s %s", prefix, status.message());
}

[[gnu::cold]] void RecordClasses(const Schema& schema) {
  for (const std::string& name : schema.ClassNames()) usage::Record(usage::Kind::kClass, name);
}

// For a name that `registry` lacks. One with a namespace is an operator's or the runtime's own.
std::string Suggestion(const Registry& registry, std::string_view name) {
  constexpr size_t kListed = 8;
  if (name.find("::") != std::string_view::npos) return "";
  const std::string as_operator = "aten::" + std::string(name);
  std::vector<std::string> registered;
  for (const Schema* schema : registry.Schemas()) {
    if (schema->full_name().find("::") == std::string::npos)
      registered.push_back(schema->full_name());
  }
  return (registered.empty() ? "" : "; this worker serves " + ListSome(registered, kListed)) +
         (registry.Contains(as_operator) ? "; the operator is " + as_operator : "");
}

}  // namespace

size_t Registry::BucketOf(std::string_view name) {
  return std::hash<std::string_view>()(name) % kBucketCount;
}

template <class Predicate>
const Function* Registry::FindIf(std::string_view name, Predicate wanted) const {
  const size_t bucket = BucketOf(name);
  for (const Registry* registry = this; registry != nullptr; registry = registry->parent()) {
    for (const Entry* entry = registry->buckets_[bucket]; entry != nullptr; entry = entry->next) {
      if (entry->name != name) continue;
      if (wanted(entry->function)) return &entry->function;
    }
  }
  return nullptr;
}

const Function& Registry::Add(Function function) {
  const std::string& full_name = function.schema.full_name();
  if (full_name.empty() || !function.body) {
    Throw(InvalidArgument("the function \"%s\" needs both a schema and a body", full_name));
  }
  const std::lock_guard lock(add_mutex_);
  for (const Entry* entry = buckets_[BucketOf(full_name)]; entry != nullptr; entry = entry->next) {
    if (entry->function.schema.full_name() == full_name) {
      Throw(Failure(Code::kAlreadyExists, "a function named \"%s\" is already registered",
                    full_name));
    }
  }
  const Function& added = functions_.emplace_front(std::move(function));
  Link(added.schema.full_name(), added);
  if (added.schema.name() != added.schema.full_name()) Link(added.schema.name(), added);
  return added;
}

void Registry::LeaveOut(std::string full_name, absl::Status why) {
  const std::lock_guard lock(add_mutex_);
  left_out_.emplace_back(std::move(full_name), std::move(why));
}

void Registry::Link(std::string_view name, const Function& function) {
  std::atomic<Entry*>* end = &buckets_[BucketOf(name)];
  while (Entry* entry = *end) end = &entry->next;
  *end = &entries_.emplace_front(name, function);
}

const Function* Registry::Find(std::string_view full_name) const {
  const Function* const found =
      FindIf(full_name, [&](const Function& each) { return each.schema.full_name() == full_name; });
  if (found != nullptr) usage::Note(usage::Kind::kRootOperator, full_name);
  return found;
}

absl::Status Registry::WhyLeftOut(std::string_view name) const {
  const std::string stem = std::string(name) + ".";
  std::vector<std::string> reasons;
  for (const Registry* registry = this; registry != nullptr; registry = registry->parent()) {
    const std::lock_guard lock(registry->add_mutex_);
    for (const auto& [full_name, why] : registry->left_out_) {
      if (full_name == name || full_name.starts_with(stem)) reasons.emplace_back(why.message());
    }
  }
  if (reasons.empty()) return absl::OkStatus();
  return absl::UnimplementedError(absl::StrJoin(reasons, "\n"));
}

bool Registry::Contains(std::string_view name) const {
  return FindIf(name, [](const Function&) { return true; }) != nullptr;
}

std::vector<const Schema*> Registry::Schemas() const {
  std::vector<const Schema*> schemas;
  for (const Registry* registry = this; registry != nullptr; registry = registry->parent()) {
    const std::lock_guard lock(registry->add_mutex_);
    for (const Function& function : registry->functions_) schemas.push_back(&function.schema);
  }
  std::ranges::sort(schemas, {}, &Schema::full_name);
  return schemas;
}

absl::StatusOr<Value> Registry::Call(std::string_view name, CallContext& context,
                                     Arguments arguments) const {
  const Function* function = nullptr;
  try {
    function = FindIf(name, [&](const Function& each) { return TryBind(each.schema, arguments); });
    if (function == nullptr) return ExplainRefusal(name, arguments);
    if (usage::IsRecording()) RecordClasses(function->schema);
    return function->body(context, absl::MakeSpan(arguments.positional));
  } catch (...) {
    return NamingOperator(function, CurrentExceptionStatus());
  }
}

absl::Status Registry::ExplainRefusal(std::string_view name, const Arguments& arguments) const {
  std::vector<std::string> reasons;
  FindIf(name, [&](const Function& each) {
    Arguments attempt = arguments;
    // A function that was added since the call looked may well fit; it is no reason.
    const absl::Status status = Bind(each.schema, attempt);
    if (!status.ok()) reasons.emplace_back(status.message());
    return false;
  });
  if (const absl::Status left_out = WhyLeftOut(name); !left_out.ok()) {
    reasons.emplace_back(left_out.message());
    return absl::UnimplementedError(absl::StrJoin(reasons, "\n"));
  }
  if (reasons.empty()) {
    absl::Status why = why_missing_ != nullptr ? why_missing_(name) : absl::OkStatus();
    if (!why.ok()) return why;
    return Failure(Code::kNotFound, "unknown function \"%s\"%s", name, Suggestion(*this, name));
  }
  if (reasons.size() == 1) return absl::InvalidArgumentError(reasons.front());
  return InvalidArgument("no overload of %s accepts these arguments:\n  %s", name,
                         absl::StrJoin(reasons, "\n  "));
}

}  // namespace weft
