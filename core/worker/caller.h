#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/function/value_traits.h"
#include "core/rref/rref.h"

namespace weft {

class Runtime;
namespace rpc {
struct CallOptions;
}

// Where a call goes: to a worker, or to the value behind an RRef, whose method it then names. It
// borrows its argument, so use it only as a parameter.
class Target {
 public:
  Target(std::string_view name) : where_(name) {}
  Target(const std::string& name) : where_(name) {}
  Target(const char* name) : where_(name) {}
  Target(int rank) : where_(rank) {}
  Target(const WorkerInfo& worker) : where_(worker.name) {}
  Target(const RRef& rref) : where_(&rref) {}

 private:
  friend class Caller;
  std::variant<std::string_view, int, const RRef*> where_;
};

// The ways to make a call, which a Worker, a Pass and a handler's Context all have. Thread-safe.
//
// Arguments are values of any type that ValueTraits knows, then keywords made with Kw(). They pass
// by value, but a large tensor is sent from its own memory: leave it unchanged until the call has
// been answered. An unknown worker throws at the call.
class Caller {
 public:
  // Waits for the result, or throws Error.
  template <class R = Value, class... A>
  R Call(Target target, std::string_view function, A&&... arguments) const {
    static_assert(!std::is_same_v<R, std::string_view>, "it would outlive the reply");
    const Future<Value> reply =
        Send(target, function, MakeArguments(std::forward<A>(arguments)...), /*awaited=*/true);
    ThrowIfError(reply.Wait());
    if constexpr (!std::is_void_v<R>) return reply.value().As<R>();
  }

  template <class... A>
  Future<Value> CallAsync(Target target, std::string_view function, A&&... arguments) const {
    return Send(target, function, MakeArguments(std::forward<A>(arguments)...), /*awaited=*/false);
  }

  // Returns at once. The result stays on the worker that computes it.
  template <class... A>
  RRef Remote(Target target, std::string_view function, A&&... arguments) const {
    return Create(target, function, MakeArguments(std::forward<A>(arguments)...));
  }

  // The value behind `rref`: a copy, or on its owner the value itself.
  template <class R = Value>
  R ToHere(const RRef& rref) const {
    static_assert(!std::is_same_v<R, std::string_view>, "it would outlive the reply");
    return Fetch(rref, /*awaited=*/true).Get().As<R>();
  }
  Future<Value> ToHereAsync(const RRef& rref) const { return Fetch(rref, /*awaited=*/false); }

  // An RRef to a value of this worker.
  template <class T>
  RRef Share(T&& value) const {
    return Wrap(ToValue(std::forward<T>(value)));
  }

  // The same caller, with this timeout for each call. Zero means no limit.
  Caller WithTimeout(Duration timeout) const;

  WorkerInfo info() const;
  // Of a member, or of an RRef's owner.
  WorkerInfo InfoOf(Target target) const;
  // In rank order.
  std::vector<WorkerInfo> members() const;

 protected:
  Caller() = default;
  Caller(std::shared_ptr<Runtime> runtime, Ref<RefCounted> scope)
      : runtime_(std::move(runtime)), scope_(std::move(scope)) {}

  // Throws unless the worker has been started.
  Runtime& runtime() const;
  Duration timeout() const;
  int RankOf(Target target) const;

  std::shared_ptr<Runtime> runtime_;
  // As in CallContext.
  Ref<RefCounted> scope_;
  std::optional<Duration> timeout_;

 private:
  friend class DistOptimizer;

  rpc::CallOptions Options(bool awaited) const;
  Future<Value> Send(Target target, std::string_view function, Arguments&& arguments,
                     bool awaited) const;
  RRef Create(Target target, std::string_view function, Arguments&& arguments) const;
  Future<Value> Fetch(const RRef& rref, bool awaited) const;
  RRef Wrap(Value value) const;
};

// What a handler gets if its first parameter is a `const Context&`. Calls made through it belong
// to the same pass as the call being served. It may be copied and kept.
class Context : public Caller {
 public:
  explicit Context(const CallContext& context);

  // The worker that made the call.
  WorkerInfo caller() const { return InfoOf(caller_); }
  // As Pass::Gradient, for a leaf of this worker. Throws if the call was made in no pass.
  Tensor Gradient(const Tensor& leaf) const;

 private:
  int caller_;
};

}  // namespace weft
