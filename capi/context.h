#pragma once

#include <atomic>
#include <optional>

#include "capi/handles.h"
#include "core/worker/worker.h"

namespace weft::capi {

// What a weft_context says. Immutable once it has a handle.
struct Setting {
  // Throws if there is no worker.
  const Caller& caller() const;

  std::optional<Caller> worker;
  // The rank that made the call being served.
  std::optional<int> calling_rank;
  bool no_grad = false;
};

class ContextResource : public Resource {
 public:
  static constexpr weft_kind kKind = WEFT_KIND_CONTEXT;
  std::string_view class_name() const override { return "a context"; }

  explicit ContextResource(Setting setting) : setting(std::move(setting)) {}

  const Setting setting;
};

class PassResource final : public ContextResource {
 public:
  PassResource(Setting setting, Pass pass)
      : ContextResource(std::move(setting)), pass_(std::move(pass)) {}

 private:
  const Pass pass_;
};

class RequestResource final : public ContextResource {
 public:
  static constexpr weft_kind kKind = WEFT_KIND_REQUEST;
  std::string_view class_name() const override { return "a request"; }

  explicit RequestResource(const Context& context)
      : ContextResource({.worker = context, .calling_rank = context.caller_rank()}) {}

  void OnFreed() override {
    if (!answered) answer.Fail(absl::AbortedError("the handler ended without an answer"));
  }

  const Promise<Value> answer;
  std::atomic<bool> answered{false};
};

class WorkerResource final : public Resource {
 public:
  static constexpr weft_kind kKind = WEFT_KIND_WORKER;
  std::string_view class_name() const override { return "a worker"; }

  explicit WorkerResource(WorkerOptions options) : worker(std::move(options)) {}

  void OnFreed() override { worker.Stop(); }

  void Start();
  bool started() const { return started_; }
  // Throws until it has started.
  Ref<ContextResource> context() const;

  Worker worker;

 private:
  std::atomic<bool> started_{false};
  Ref<ContextResource> context_;
};

// Takes 0, a worker, a context or a request.
Ref<ContextResource> FindContext(weft_context handle);

}  // namespace weft::capi
