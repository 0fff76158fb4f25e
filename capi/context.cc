#include "capi/context.h"

#include "absl/cleanup/cleanup.h"
#include "capi/boundary.h"

namespace weft::capi {
namespace {

template <class Change>
weft_error Derive(weft_context parent, weft_context* out, Change change) {
  return Produce(out, [&] {
    Setting setting = FindContext(parent)->setting;
    change(setting);
    return NewHandle(MakeRef<ContextResource>(std::move(setting)));
  });
}

}  // namespace

const Caller& Setting::caller() const {
  if (!worker) {
    Throw(
        absl::FailedPreconditionError("this needs a worker, but the context has none; use a scope "
                                      "or a context that was made from a worker"));
  }
  return *worker;
}

void WorkerResource::Start() {
  ++*starts;
  const absl::Cleanup ended = [this] {
    --*starts;
    starts->notify_all();
  };
  worker.Start();
  context_ = MakeRef<ContextResource>(Setting{.worker = worker});
  started_ = true;
}

Ref<ContextResource> WorkerResource::context() const {
  if (!started_) Throw(absl::FailedPreconditionError("the worker has not been started"));
  return context_;
}

Ref<ContextResource> FindContext(weft_context handle) {
  static auto* const no_worker = new ContextResource({});
  if (handle == 0) return Ref<ContextResource>(no_worker);
  switch (handle >> WEFT_KIND_SHIFT) {
    case WEFT_KIND_WORKER:
      return Find<WorkerResource>(handle)->context();
    case WEFT_KIND_REQUEST:
      return Find<RequestResource>(handle);
    default:
      return Find<ContextResource>(handle);
  }
}

extern "C" {

WEFT_API weft_error weft_context_begin_pass(weft_context parent, weft_context* out) {
  return Produce(out, [&] {
    Setting setting = FindContext(parent)->setting;
    Pass pass = setting.caller().BeginPass();
    setting.worker = pass;
    return NewHandle(MakeRef<PassResource>(std::move(setting), std::move(pass)));
  });
}

WEFT_API weft_error weft_context_begin_profile(weft_context parent, int32_t flags,
                                               weft_context* out) {
  return Derive(parent, out, [&](Setting& setting) {
    if ((flags & ~(WEFT_PROFILE_SHAPES | WEFT_PROFILE_MEMORY | WEFT_PROFILE_SERVING)) != 0) {
      Throw(InvalidArgument("%d is not a sum of weft_profile_flag", flags));
    }
    setting.profile = std::make_shared<Profile>(
        setting.caller().BeginProfile({.shapes = (flags & WEFT_PROFILE_SHAPES) != 0,
                                       .memory = (flags & WEFT_PROFILE_MEMORY) != 0,
                                       .serving = (flags & WEFT_PROFILE_SERVING) != 0}));
    setting.worker = *setting.profile;
  });
}

WEFT_API weft_error weft_context_with_timeout(weft_context parent, int64_t timeout_ns,
                                              weft_context* out) {
  return Derive(parent, out, [&](Setting& setting) {
    setting.worker = setting.caller().WithTimeout(Duration(timeout_ns));
  });
}

WEFT_API weft_error weft_context_detached(weft_context parent, weft_context* out) {
  return Derive(parent, out,
                [](Setting& setting) { setting.worker = setting.caller().Detached(); });
}

WEFT_API weft_error weft_context_without_grad(weft_context parent, weft_context* out) {
  return Derive(parent, out, [](Setting& setting) { setting.no_grad = true; });
}

WEFT_API weft_error weft_context_with_generator(weft_context parent, weft_value generator,
                                                weft_context* out) {
  return Derive(parent, out, [&](Setting& setting) {
    setting.generator = Ref<GeneratorObject>(&ObjectAs<GeneratorObject>(ValueOf(generator)));
  });
}

WEFT_API weft_error weft_context_with_stream(weft_context parent, int32_t stream,
                                             weft_context* out) {
  return Derive(parent, out, [&](Setting& setting) {
    if (stream < 0 || stream >= device::kStreamCount) {
      Throw(InvalidArgument("there is no stream %d; they are 0 to %d", stream,
                            device::kStreamCount - 1));
    }
    setting.stream = stream;
  });
}

WEFT_API weft_error weft_context_with_device_map(weft_context parent, weft_value map,
                                                 weft_context* out) {
  return Derive(parent, out, [&](Setting& setting) {
    setting.worker = setting.caller().WithDeviceMap(ValueOf(map).As<DeviceMap>());
  });
}

}  // extern "C"
}  // namespace weft::capi
