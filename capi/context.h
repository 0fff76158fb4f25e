#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "capi/handles.h"
#include "core/autograd/modes.h"
#include "core/ops/random/random.h"
#include "core/tensor/device/stream.h"
#include "core/worker/worker.h"

namespace weft::capi {

struct GeneratorObject final : Object {
  static constexpr std::string_view kClassName = "Generator";
  std::string_view class_name() const override { return kClassName; }

  explicit GeneratorObject(uint64_t seed) : generator(seed) {}

  Generator generator;
};

// What a weft_context says. Immutable once it has a handle.
struct Setting {
  // Throws if there is no worker.
  const Caller& caller() const;

  std::optional<Caller> worker;
  // The call being served.
  std::optional<Request> request;
  // The latest that was begun on the way to this context.
  std::shared_ptr<const Profile> profile;
  // Null for the process's own.
  Ref<GeneratorObject> generator;
  bool no_grad = false;
  int stream = 0;
};

// Puts a context's stream, gradient mode and generator in force on this thread.
class SettingScope {
 public:
  explicit SettingScope(const Setting& setting) : stream_(setting.stream) {
    if (setting.no_grad) no_grad_.emplace();
    if (setting.generator) generator_.emplace(setting.generator->generator);
  }

 private:
  const StreamScope stream_;
  std::optional<NoGrad> no_grad_;
  std::optional<GeneratorScope> generator_;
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

  RequestResource(const Request& request, std::shared_ptr<const Origin> handler)
      : ContextResource({.worker = request, .request = request, .stream = device::current_stream}),
        handler_(std::move(handler)) {}

  void OnFreed() override {
    if (!answered) Fail(absl::AbortedError("the handler ended without an answer"));
  }

  // An error that does not say where it arose, arose in this handler.
  void Fail(const absl::Status& error) const { answer.Fail(WithOrigin(error, *handler_)); }

  const Promise<Value> answer;
  std::atomic<bool> answered{false};

 private:
  const std::shared_ptr<const Origin> handler_;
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
  // How many calls of Start() are under way. A request that comes meanwhile waits for them, since
  // its handler may use the worker as a context.
  const std::shared_ptr<std::atomic<int>> starts = std::make_shared<std::atomic<int>>(0);

 private:
  std::atomic<bool> started_{false};
  Ref<ContextResource> context_;
};

// Takes 0, a worker, a context or a request.
Ref<ContextResource> FindContext(weft_context handle);

}  // namespace weft::capi
