#include "capi/boundary.h"
#include "capi/context.h"
#include "capi/queue.h"
#include "core/worker/option_table.h"

namespace weft::capi {
namespace {

Function::Body PostRequests(const WorkerResource& server, const Schema& schema, Ref<Queue> queue,
                            uint64_t tag) {
  auto handler =
      std::make_shared<const Origin>(Origin{server.worker.options().name, schema.full_name()});
  return [starts = server.starts, handler = std::move(handler), queue = std::move(queue), tag](
             CallContext& context, absl::Span<Value> arguments) {
    while (const int under_way = *starts) starts->wait(under_way);
    auto request = MakeRef<RequestResource>(Request(context), handler);
    const Future<Value> answer = request->answer.future();
    queue->Push({.kind = WEFT_EVENT_REQUEST,
                 .tag = tag,
                 .request = std::move(request),
                 .payload = Value::Tuple({std::make_move_iterator(arguments.begin()),
                                          std::make_move_iterator(arguments.end())})},
                /*awaited_here=*/!context.call);
    return answer;
  };
}

}  // namespace

extern "C" {

WEFT_API weft_error weft_worker_new(weft_value options, weft_worker* out) {
  return Produce(
      out, [&] { return NewHandle(MakeRef<WorkerResource>(OptionsFromTable(ValueOf(options)))); });
}

WEFT_API weft_error weft_worker_options(weft_worker worker, weft_value* out) {
  return ProduceValue(
      out, [&] { return TableOfOptions(Find<WorkerResource>(worker)->worker.options()); });
}

WEFT_API weft_error weft_worker_register(weft_worker worker, const char* schema, size_t schema_size,
                                         weft_queue queue, uint64_t tag) {
  return Guard([&] {
    std::string declaration(TextOf(schema, schema_size, "schema"));
    if (declaration.find('(') == std::string::npos) declaration += "(...) -> Any";
    const Ref<WorkerResource> server = Find<WorkerResource>(worker);
    const Schema parsed = ValueOrThrow(Schema::Parse(declaration));
    server->worker.Register({parsed, PostRequests(*server, parsed, Find<Queue>(queue), tag)});
  });
}

WEFT_API weft_error weft_worker_start(weft_worker worker) {
  return Guard([&] { Find<WorkerResource>(worker)->Start(); });
}

WEFT_API weft_error weft_worker_shutdown(weft_worker worker, int64_t timeout_ns) {
  return Guard([&] {
    const Ref<WorkerResource> resource = Find<WorkerResource>(worker);
    resource->context();
    resource->worker.Shutdown(Duration(timeout_ns));
  });
}

WEFT_API weft_error weft_worker_leave(weft_worker worker, int64_t timeout_ns) {
  return Guard([&] {
    const Ref<WorkerResource> resource = Find<WorkerResource>(worker);
    resource->context();
    resource->worker.Leave(Duration(timeout_ns));
  });
}

WEFT_API weft_error weft_worker_stop(weft_worker worker) {
  return Guard([&] { Find<WorkerResource>(worker)->worker.Stop(); });
}

}  // extern "C"
}  // namespace weft::capi
