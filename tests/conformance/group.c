#include "tests/conformance/group.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { kWorkers = 3, kThreads = 5, kMaxLayers = 64 };
static const char* const kNames[kWorkers] = {"a", "b", "c"};
static const int64_t kShutdownNanoseconds = 30000000000;

typedef struct {
  weft_value weight;
  int64_t calls;
} Layer;

typedef struct {
  Group* group;
  weft_worker worker;
  weft_queue queue;
  pthread_t threads[kThreads];
  weft_error outcome;
} Member;

struct Group {
  Member members[kWorkers];
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  int released;
  // Events that no handler has awaited yet.
  int begun;
  int told;
  // An object's tag is its index.
  Layer layers[kMaxLayers];
  size_t layers_made;
  size_t layers_released;
};

typedef struct {
  Scope scope;
  Member* member;
  weft_value arguments[kMaxItems];
  size_t count;
} Call;

static weft_value Echo(Call* call) { return call->arguments[0]; }

static weft_value Pack(Call* call) {
  return MAKE(&call->scope, weft_container_new, WEFT_KIND_LIST, call->arguments, call->count);
}

static weft_value Scale(Call* call) {
  return Invoke(&call->scope, "aten::mul", call->arguments, 2);
}

static weft_value Fail(Call* call) {
  int64_t code = 0;
  char message[kMaxText];
  const size_t size = ReadText(&call->scope, call->arguments[1], message);
  Check(&call->scope, weft_int_get(call->arguments[0], &code));
  Check(&call->scope, weft_error_new((int32_t)code, message, size, NULL, 0, NULL, 0));
  return 0;
}

static weft_value Names(Call* call) {
  Scope* scope = &call->scope;
  const weft_value names[] = {Item(scope, Invoke(scope, "weft::info", NULL, 0), 0),
                              Item(scope, Invoke(scope, "weft::caller", NULL, 0), 0)};
  return MAKE(scope, weft_container_new, WEFT_KIND_LIST, names, 2);
}

static weft_value Relay(Call* call) {
  char function[kMaxText];
  const size_t size = ReadText(&call->scope, call->arguments[1], function);
  return MAKE(&call->scope, weft_call, call->scope.context, call->arguments[0], function, size,
              &call->arguments[2], 1, 0, WEFT_FOREVER);
}

static weft_value Fetch(Call* call) {
  return Invoke(&call->scope, "weft::to_here", call->arguments, 1);
}

static weft_value Hold(Call* call) {
  Group* group = call->member->group;
  pthread_mutex_lock(&group->mutex);
  while (!group->released) pthread_cond_wait(&group->changed, &group->mutex);
  pthread_mutex_unlock(&group->mutex);
  return 0;
}

static void EndHolds(Group* group) {
  pthread_mutex_lock(&group->mutex);
  group->released = 1;
  pthread_cond_broadcast(&group->changed);
  pthread_mutex_unlock(&group->mutex);
}

static weft_value Release(Call* call) {
  EndHolds(call->member->group);
  return 0;
}

static void Post(Group* group, int* events) {
  pthread_mutex_lock(&group->mutex);
  ++*events;
  pthread_cond_broadcast(&group->changed);
  pthread_mutex_unlock(&group->mutex);
}

static weft_value Take(Group* group, int* events) {
  pthread_mutex_lock(&group->mutex);
  while (*events == 0) pthread_cond_wait(&group->changed, &group->mutex);
  --*events;
  pthread_mutex_unlock(&group->mutex);
  return 0;
}

static weft_value AwaitBegun(Call* call) {
  return Take(call->member->group, &call->member->group->begun);
}

static weft_value AwaitTold(Call* call) {
  return Take(call->member->group, &call->member->group->told);
}

static weft_value Linger(Call* call) {
  Scope* scope = &call->scope;
  Group* group = call->member->group;
  int32_t cancelled = 0;
  Post(group, &group->begun);
  Invoke(scope, "weft::when_cancelled", NULL, 0);
  Check(scope, weft_bool_get(Invoke(scope, "weft::cancelled", NULL, 0), &cancelled));
  if (cancelled) Post(group, &group->told);
  Check(scope, weft_error_new(WEFT_CANCELLED, WEFT_TEXT("told to stop"), NULL, 0, NULL, 0));
  return 0;
}

static weft_value HasDeadline(Call* call) {
  const weft_value left = Invoke(&call->scope, "weft::time_left", NULL, 0);
  return MAKE(&call->scope, weft_bool_new, left != 0);
}

static weft_value Detach(Call* call) {
  char function[kMaxText];
  const size_t size = ReadText(&call->scope, call->arguments[1], function);
  const weft_context detached = MAKE(&call->scope, weft_context_detached, call->scope.context);
  return MAKE(&call->scope, weft_call, detached, call->arguments[0], function, size, NULL, 0, 0,
              WEFT_FOREVER);
}

static weft_value MakeLayer(Call* call) {
  Scope* scope = &call->scope;
  Group* group = call->member->group;
  const weft_value copy = Invoke(scope, "aten::clone", call->arguments, 1);
  const weft_value weight = Invoke(scope, "weft::require_grad", &copy, 1);
  pthread_mutex_lock(&group->mutex);
  const size_t tag = group->layers_made++;
  if (tag == kMaxLayers) abort();
  Check(scope, weft_value_duplicate(weight, &group->layers[tag].weight));
  pthread_mutex_unlock(&group->mutex);
  return MAKE(scope, weft_host_object_new, WEFT_TEXT("Layer"), call->member->queue, tag);
}

// Counts `calls` more, and returns a copy of the state.
static Layer Self(Call* call, int calls) {
  Group* group = call->member->group;
  uint64_t tag = 0;
  Check(&call->scope, weft_host_object_get(call->arguments[0], call->member->queue, &tag));
  pthread_mutex_lock(&group->mutex);
  group->layers[tag].calls += calls;
  const Layer layer = group->layers[tag];
  pthread_mutex_unlock(&group->mutex);
  return layer;
}

static weft_value Forward(Call* call) {
  const weft_value factors[] = {call->arguments[1], Self(call, 1).weight};
  return Invoke(&call->scope, "aten::mul", factors, 2);
}

static weft_value Calls(Call* call) {
  return MAKE(&call->scope, weft_int_new, Self(call, 0).calls);
}

static weft_value Weight(Call* call) { return Self(call, 0).weight; }

static weft_value Gradient(Call* call) {
  const weft_value weight = Weight(call);
  return Invoke(&call->scope, "weft::gradient", &weight, 1);
}

static weft_value Reread(Call* call) {
  const weft_value weight = Weight(call);
  weft_value copies[2];
  copies[0] = Invoke(&call->scope, "aten::clone", &weight, 1);
  Post(call->member->group, &call->member->group->begun);
  Hold(call);
  copies[1] = Invoke(&call->scope, "aten::clone", &weight, 1);
  return MAKE(&call->scope, weft_container_new, WEFT_KIND_LIST, copies, 2);
}

// A function's tag is its index.
static const struct {
  const char* schema;
  weft_value (*run)(Call*);
} kHandlers[] = {
    {"echo(Any value) -> Any", Echo},
    {"pack", Pack},
    {"scale(Tensor x, float by=2) -> Tensor", Scale},
    {"fail(int code, str message) -> ()", Fail},
    {"names() -> str[]", Names},
    {"relay(str target, str function, Any value) -> Any", Relay},
    {"fetch(RRef reference) -> Any", Fetch},
    {"hold() -> ()", Hold},
    {"release() -> ()", Release},
    {"linger", Linger},
    {"await_begun() -> ()", AwaitBegun},
    {"await_told() -> ()", AwaitTold},
    {"has_deadline", HasDeadline},
    {"detach(str target, str function) -> Any", Detach},
    {"make_layer(Tensor weight) -> Any", MakeLayer},
    {"Layer.forward(Layer self, Tensor x) -> Tensor", Forward},
    {"Layer.reread(Layer self) -> Tensor[]", Reread},
    {"Layer.calls(Layer self) -> int", Calls},
    {"Layer.weight(Layer self) -> Tensor", Weight},
    {"Layer.gradient(Layer self) -> Tensor?", Gradient},
};

static void ServeRequest(Member* member, uint64_t tag, weft_request request, weft_value payload) {
  Call call = {.scope = {.context = request}, .member = member};
  Own(&call.scope, request);
  call.count = ReadItems(&call.scope, Own(&call.scope, payload), call.arguments);
  const weft_value result = kHandlers[tag].run(&call);
  Check(&call.scope, weft_request_reply(request, call.scope.error ? call.scope.error : result));
  Close(&call.scope);
}

static void ReleaseLayer(Group* group, uint64_t tag) {
  pthread_mutex_lock(&group->mutex);
  weft_free(group->layers[tag].weight);
  ++group->layers_released;
  pthread_cond_broadcast(&group->changed);
  pthread_mutex_unlock(&group->mutex);
}

static void* Serve(void* argument) {
  Member* member = argument;
  for (;;) {
    int32_t event = WEFT_EVENT_CLOSED;
    uint64_t tag = 0;
    weft_request request = 0;
    weft_handle payload = 0;
    weft_free(weft_queue_next(member->queue, &event, &tag, &request, &payload));
    if (event == WEFT_EVENT_CLOSED) return NULL;
    if (event == WEFT_EVENT_REQUEST) ServeRequest(member, tag, request, payload);
    if (event == WEFT_EVENT_RELEASED) ReleaseLayer(member->group, tag);
  }
}

static void* Start(void* argument) {
  Member* member = argument;
  member->outcome = weft_worker_start(member->worker);
  return NULL;
}

static void* ShutDown(void* argument) {
  Member* member = argument;
  member->outcome = weft_worker_shutdown(member->worker, kShutdownNanoseconds);
  return NULL;
}

static void OnEveryMember(Scope* scope, Group* group, void* (*run)(void*)) {
  pthread_t threads[kWorkers];
  for (int rank = 0; rank < kWorkers; ++rank) {
    if (pthread_create(&threads[rank], NULL, run, &group->members[rank]) != 0) abort();
  }
  for (int rank = 0; rank < kWorkers; ++rank) {
    pthread_join(threads[rank], NULL);
    Check(scope, group->members[rank].outcome);
  }
}

static void Prepare(Scope* scope, Member* member, int rank, weft_value port) {
  const weft_value own_rank = MAKE(scope, weft_int_new, rank);
  const weft_value world_size = MAKE(scope, weft_int_new, kWorkers);
  const weft_value no = MAKE(scope, weft_bool_new, 0);
  const weft_value entries[][2] = {
      {String(scope, "name"), String(scope, kNames[rank])},
      {String(scope, "rank"), own_rank},
      {String(scope, "world_size"), world_size},
      {String(scope, "store_host"), String(scope, "127.0.0.1")},
      {String(scope, "store_port"), port},
      {String(scope, "hosts_store"), no},
  };
  const weft_value options = MAKE(scope, weft_container_new, WEFT_KIND_DICT, entries[0],
                                  sizeof entries / sizeof(weft_value));
  member->worker = MAKE(scope, weft_worker_new, options);
  member->queue = MAKE(scope, weft_queue_new, member->worker);
  for (size_t tag = 0; tag < sizeof kHandlers / sizeof *kHandlers; ++tag) {
    const char* schema = kHandlers[tag].schema;
    Check(scope, weft_worker_register(member->worker, schema, strlen(schema), member->queue, tag));
  }
  for (int i = 0; i < kThreads; ++i) {
    if (pthread_create(&member->threads[i], NULL, Serve, member) != 0) abort();
  }
}

Group* StartGroup(Scope* scope) {
  Group* group = calloc(1, sizeof *group);
  if (group == NULL) abort();
  pthread_mutex_init(&group->mutex, NULL);
  pthread_cond_init(&group->changed, NULL);
  const weft_value any_port = MAKE(scope, weft_int_new, 0);
  const weft_value address[] = {String(scope, "127.0.0.1"), any_port};
  const weft_value port = Item(scope, Invoke(scope, "weft::start_store", address, 2), 1);
  for (int rank = 0; rank < kWorkers; ++rank) {
    group->members[rank].group = group;
    Prepare(scope, &group->members[rank], rank, port);
  }
  OnEveryMember(scope, group, Start);
  return group;
}

weft_worker WorkerNamed(const Group* group, const char* name) {
  for (int rank = 0; rank < kWorkers; ++rank) {
    if (strcmp(name, kNames[rank]) == 0) return group->members[rank].worker;
  }
  return 0;
}

void EndGroup(Scope* scope, Group* group) {
  EndHolds(group);
  OnEveryMember(scope, group, ShutDown);
  // A handler that has answered may still hold its object, whose release a closed queue would drop.
  pthread_mutex_lock(&group->mutex);
  while (group->layers_released < group->layers_made) {
    pthread_cond_wait(&group->changed, &group->mutex);
  }
  pthread_mutex_unlock(&group->mutex);
  for (int rank = 0; rank < kWorkers; ++rank) {
    Member* member = &group->members[rank];
    Check(scope, weft_queue_close(member->queue));
    for (int i = 0; i < kThreads; ++i) pthread_join(member->threads[i], NULL);
  }
  pthread_cond_destroy(&group->changed);
  pthread_mutex_destroy(&group->mutex);
  free(group);
}
