#include "capi/boundary.h"
#include "capi/queue.h"

namespace weft::capi {
namespace {

class TaggedObject final : public HostObject {
 public:
  explicit TaggedObject(std::string_view class_name) : class_name_(class_name) {}
  std::string_view class_name() const override { return class_name_; }

  ReleaseNotice notice;

 private:
  const std::string class_name_;
};

}  // namespace

extern "C" {

WEFT_API weft_error weft_queue_new(weft_worker worker, weft_queue* out) {
  return Produce(out, [&] {
    return NewHandle(MakeRef<Queue>(worker != 0 ? Find<WorkerResource>(worker) : nullptr));
  });
}

WEFT_API weft_error weft_queue_next(weft_queue queue, int32_t* event, uint64_t* tag,
                                    weft_request* request, weft_handle* payload) {
  return Produce(event, [&] {
    uint64_t& tag_out = Required(tag, "tag");
    weft_request& request_out = Required(request, "request");
    weft_handle& payload_out = Required(payload, "payload");
    Event next = Find<Queue>(queue)->Next();
    PendingHandle new_request(next.request ? NewHandle(std::move(next.request)) : 0);
    payload_out =
        next.failure.ok() ? NewValueHandle(std::move(next.payload)) : NewError(next.failure);
    request_out = new_request.HandOver();
    tag_out = next.tag;
    return next.kind;
  });
}

WEFT_API weft_error weft_queue_close(weft_queue queue) {
  return Guard([&] { Find<Queue>(queue)->Close(); });
}

WEFT_API weft_error weft_future_notify(weft_value future, weft_queue queue, uint64_t tag) {
  return Guard([&] {
    ValueOf(future).ToFuture().OnReady(
        [queue = Find<Queue>(queue), tag](const Future<Value>& done) {
          queue->Push({.kind = WEFT_EVENT_COMPLETED,
                       .tag = tag,
                       .payload = done.status().ok() ? done.value() : Value(),
                       .failure = done.status()});
        });
  });
}

WEFT_API weft_error weft_request_reply(weft_request request, weft_handle outcome) {
  return Guard([&] {
    const Ref<RequestResource> served = Find<RequestResource>(request);
    const bool failed = outcome >> WEFT_KIND_SHIFT == WEFT_KIND_ERROR;
    const absl::Status failure = failed ? StatusIn(outcome) : absl::OkStatus();
    Value result = failed ? Value() : ValueOf(outcome);
    if (served->answered.exchange(true)) {
      Throw(absl::FailedPreconditionError("the request has been answered already"));
    }
    if (failed) {
      served->Fail(failure);
    } else if (result.kind() == Value::Kind::kFuture) {
      result.ToFuture().OnReady([served](const Future<Value>& done) {
        if (!done.status().ok()) return served->Fail(done.status());
        served->answer.Set(done.value());
      });
    } else {
      served->answer.Set(std::move(result));
    }
  });
}

WEFT_API weft_error weft_host_object_new(const char* class_name, size_t class_name_size,
                                         weft_queue queue, uint64_t tag, weft_value* out) {
  return Produce(out, [&] {
    const std::string_view name = TextOf(class_name, class_name_size, "class_name");
    if (name.empty()) Throw(InvalidArgument("an object needs a class name"));
    Ref<Queue> releases = Find<Queue>(queue);
    const auto object = MakeRef<TaggedObject>(name);
    const weft_value handle = NewHandle(object);
    object->notice.Arm(std::move(releases), tag);
    return handle;
  });
}

WEFT_API weft_error weft_host_object_get(weft_value object, weft_queue queue, uint64_t* tag) {
  return Produce(tag, [&] {
    const Ref<TaggedObject> found = Find<TaggedObject>(object);
    if (found->notice.queue() != Find<Queue>(queue)) {
      Throw(InvalidArgument("this %s was made with another queue", found->class_name()));
    }
    return found->notice.tag();
  });
}

}  // extern "C"
}  // namespace weft::capi
