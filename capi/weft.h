/* Tensorweft's C interface. It only ever grows: see docs/c.md for a tour.
 *
 * These rules hold for every declaration, unless its comment says otherwise:
 *
 * Ownership. Inputs are borrowed for the length of the call. Every handle that a call gives you,
 * an error included, is yours to free with weft_free. A call that fails leaves its outputs alone.
 *
 * Threads. Any thread may call any function at any time. A call holds the objects that it uses
 * until it returns, so even a racing weft_free is safe. The library keeps no state for a thread,
 * and never calls your code: what it has to tell you arrives in a queue.
 *
 * Misuse. A handle that was freed, was never made or is of the wrong kind, and a null pointer, are
 * errors. Nothing aborts, exits or throws.
 *
 * Growth. A later library may give kinds, events and keys of dicts that you do not know: ignore
 * them. A tuple that it gives keeps its length.
 *
 * Text is UTF-8 with a size in bytes, and needs no terminator.
 */
#ifndef TENSORWEFT_WEFT_H_
#define TENSORWEFT_WEFT_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__) && !defined(SWIG)
#define WEFT_API __attribute__((visibility("default")))
#else
#define WEFT_API
#endif

/* The two arguments for a string literal. */
#define WEFT_TEXT(literal) ("" literal), (sizeof(literal) - 1)

/* ---- Versions ---- */

/* Rises with every addition. A library serves programs built for any version up to its own. */
#define WEFT_ABI_VERSION 1

/* Returns the library's version, such as "1.0.0", as a static string with a terminator. Also gives
 * its WEFT_ABI_VERSION, unless `abi_version` is null. */
WEFT_API const char* weft_version(int32_t* abi_version);

/* ---- Handles ---- */

typedef uint64_t weft_handle;
/* An argument or a result: any kind below WEFT_KIND_ERROR. 0 is the value none. */
typedef weft_handle weft_value;
/* 0 means success. */
typedef weft_handle weft_error;
typedef weft_handle weft_worker;
/* What an operation runs in: a worker, a pass, a timeout, a stream, a random generator and whether
 * gradients are recorded. A started worker and a request are contexts too. 0 has no worker, and is
 * for local arithmetic. */
typedef weft_handle weft_context;
/* A call that you are serving. */
typedef weft_handle weft_request;
typedef weft_handle weft_queue;

typedef enum {
  WEFT_KIND_NONE = 0,
  WEFT_KIND_BOOL = 1,
  WEFT_KIND_INT = 2,
  WEFT_KIND_FLOAT = 3,
  WEFT_KIND_STRING = 4,
  WEFT_KIND_BYTES = 5,
  WEFT_KIND_TENSOR = 6,
  WEFT_KIND_LIST = 7,
  WEFT_KIND_TUPLE = 8,
  WEFT_KIND_DICT = 9,
  WEFT_KIND_FUTURE = 10,
  /* One of the library's objects, such as an optimizer. */
  WEFT_KIND_OBJECT = 11,
  WEFT_KIND_RREF = 12,
  /* Made by weft_host_object_new. */
  WEFT_KIND_HOST_OBJECT = 13,
  WEFT_KIND_ERROR = 64,
  WEFT_KIND_WORKER = 65,
  WEFT_KIND_CONTEXT = 66,
  WEFT_KIND_REQUEST = 67,
  WEFT_KIND_QUEUE = 68,
  WEFT_KIND_MAPPING = 69
} weft_kind;

/* A handle's top byte is its kind. Its other bits mean nothing to you. */
#define WEFT_KIND_SHIFT 56
#define WEFT_KIND_OF(handle) ((weft_kind)((handle) >> WEFT_KIND_SHIFT))

/* Gives up a handle; what it names goes with its last use. Freeing 0 does nothing. Freeing a worker
 * stops it, as weft_worker_stop does, and freeing a queue closes it. */
WEFT_API weft_error weft_free(weft_handle handle);

/* Frees each of `handles`, going on past a bad one. Returns the first error. */
WEFT_API weft_error weft_free_all(const weft_handle* handles, size_t count);

/* How many handles exist in the process, for finding leaks. */
WEFT_API uint64_t weft_live_handles(void);

/* ---- Errors ---- */

/* The numbers are those of Abseil and gRPC. */
typedef enum {
  WEFT_OK = 0,
  WEFT_CANCELLED = 1,
  WEFT_UNKNOWN = 2,
  WEFT_INVALID_ARGUMENT = 3,
  WEFT_DEADLINE_EXCEEDED = 4,
  WEFT_NOT_FOUND = 5,
  WEFT_ALREADY_EXISTS = 6,
  WEFT_PERMISSION_DENIED = 7,
  WEFT_RESOURCE_EXHAUSTED = 8,
  WEFT_FAILED_PRECONDITION = 9,
  WEFT_ABORTED = 10,
  WEFT_OUT_OF_RANGE = 11,
  WEFT_UNIMPLEMENTED = 12,
  WEFT_INTERNAL = 13,
  WEFT_UNAVAILABLE = 14,
  WEFT_DATA_LOSS = 15,
  WEFT_UNAUTHENTICATED = 16
} weft_code;

typedef enum {
  /* The message and where it arose, to show to a person. */
  WEFT_ERROR_DESCRIPTION = 0,
  /* Exactly as it was raised. */
  WEFT_ERROR_MESSAGE = 1,
  /* Where a remote failure arose. Both are empty for a failure of the call itself. */
  WEFT_ERROR_WORKER = 2,
  WEFT_ERROR_FUNCTION = 3
} weft_error_part;

/* The weft_code of `error`: WEFT_OK for 0, and WEFT_INVALID_ARGUMENT for a bad handle. */
WEFT_API int32_t weft_error_code(weft_error error);

/* 1 if `error` began, on any worker, as a fault that "weft::inject_faults" asked for; else 0. */
WEFT_API int32_t weft_error_is_injected(weft_error error);

/* 1 if `error` is that of a call which certainly never started, so that it is safe to make again;
 * else 0, and it may have run. */
WEFT_API int32_t weft_error_did_not_run(weft_error error);

/* Returns the size of a weft_error_part, and copies as much of it as fits to `buffer`, followed by
 * a terminator if there is room. For a bad handle, it describes that. */
WEFT_API size_t weft_error_text(weft_error error, int32_t part, char* buffer, size_t capacity);

/* Returns an error for weft_request_reply. `worker` and `function` are empty, unless you are
 * passing on a failure that arose there. Given bad arguments, it returns an error about those. */
WEFT_API weft_error weft_error_new(int32_t code, const char* message, size_t message_size,
                                   const char* worker, size_t worker_size, const char* function,
                                   size_t function_size);

/* ---- Values. Apart from a tensor's elements, a value never changes. ---- */

/* Each makes a value of its kind. Any `flag` but 0 is true. */
WEFT_API weft_error weft_bool_new(int32_t flag, weft_value* out);
WEFT_API weft_error weft_int_new(int64_t number, weft_value* out);
WEFT_API weft_error weft_float_new(double number, weft_value* out);
WEFT_API weft_error weft_string_new(const char* text, size_t text_size, weft_value* out);
WEFT_API weft_error weft_bytes_new(const void* data, size_t data_size, weft_value* out);

/* Makes a WEFT_KIND_LIST, _TUPLE or _DICT that shares `handles`' values. For a dict these alternate
 * keys and values, and keep their order. Containers may nest 64 deep. */
WEFT_API weft_error weft_container_new(int32_t kind, const weft_value* handles, size_t count,
                                       weft_value* out);

/* Makes a list of ints, such as a shape. */
WEFT_API weft_error weft_int_list_new(const int64_t* numbers, size_t count, weft_value* out);

/* Each reads a value of its kind. weft_float_get also takes an int. */
WEFT_API weft_error weft_bool_get(weft_value value, int32_t* flag);
WEFT_API weft_error weft_int_get(weft_value value, int64_t* number);
WEFT_API weft_error weft_float_get(weft_value value, double* number);

/* Gives the size of a string or of bytes, and copies as much as fits to `buffer`, followed by a
 * terminator if there is room. */
WEFT_API weft_error weft_string_get(weft_value value, char* buffer, size_t capacity, size_t* size);

/* Gives the number of items in a container, counting a dict's keys and values alike. Only if that
 * is at most `capacity` does it also write a new handle for each to `items`. */
WEFT_API weft_error weft_container_get(weft_value value, weft_value* items, size_t capacity,
                                       size_t* size);

/* Gives another handle to the same value, to be freed by itself. */
WEFT_API weft_error weft_value_duplicate(weft_value value, weft_value* out);

/* ---- Tensors ---- */

/* The numbers are also what an operator takes for a ScalarType. A bool is a byte of 0 or 1. */
typedef enum {
  WEFT_UINT8 = 0,
  WEFT_INT8 = 1,
  WEFT_INT16 = 2,
  WEFT_INT32 = 3,
  WEFT_INT64 = 4,
  WEFT_FLOAT16 = 5,
  WEFT_FLOAT32 = 6,
  WEFT_FLOAT64 = 7,
  WEFT_BOOL = 11,
  WEFT_BFLOAT16 = 15
} weft_dtype;

#define WEFT_MAX_RANK 64

/* Makes a tensor from a copy of `data`, which is exactly its elements in row-major order. */
WEFT_API weft_error weft_tensor_new(int32_t dtype, const int64_t* shape, size_t rank,
                                    const void* data, size_t data_size, weft_value* out);

/* The same without a copy: the tensor uses `memory`, which is writable and aligned for the dtype.
 * Keep that valid until `queue` gives WEFT_EVENT_RELEASED with `tag`, which may be after you have
 * freed the handle. If the call fails there is no event. */
WEFT_API weft_error weft_tensor_adopt(int32_t dtype, const int64_t* shape, size_t rank,
                                      void* memory, size_t memory_size, weft_queue queue,
                                      uint64_t tag, weft_value* out);

/* Gives the weft_dtype and the rank, and copies as many of the sizes as fit to `sizes`. */
WEFT_API weft_error weft_tensor_describe(weft_value tensor, int64_t* sizes, size_t capacity,
                                         int32_t* dtype, size_t* rank);

/* Copies the elements in row-major order to `destination`, which has exactly their size. For a
 * tensor on a device it waits for the work that computes them. */
WEFT_API weft_error weft_tensor_read(weft_value tensor, void* destination, size_t destination_size);

/* Gives the address and the size in bytes of a contiguous CPU tensor's elements. They stay valid
 * until `mapping` is freed, even if the tensor is freed first. You order your reads and writes with
 * other uses of the tensor. Set `for_writing` if you will write, so that a backward that needs the
 * old elements fails rather than uses the new. */
WEFT_API weft_error weft_tensor_map(weft_value tensor, int32_t for_writing, void** address,
                                    size_t* size, weft_handle* mapping);

struct DLManagedTensor;

/* Shares the elements through DLPack. They stay valid until you call the result's deleter. */
WEFT_API weft_error weft_tensor_to_dlpack(weft_value tensor, struct DLManagedTensor** managed);

/* Shares the elements of a tensor that has no negative stride. On success it takes `managed`
 * over and, as DLPack asks, calls its deleter, on whichever thread uses the elements last. */
WEFT_API weft_error weft_tensor_from_dlpack(struct DLManagedTensor* managed, weft_value* out);

/* The bytes that the process's tensors take now, not counting adopted memory. */
WEFT_API uint64_t weft_memory_used(void);

/* Makes an allocation that would take weft_memory_used above `bytes` fail with
 * WEFT_RESOURCE_EXHAUSTED. 0 lifts the limit. Returns the limit that it replaces. */
WEFT_API uint64_t weft_memory_set_limit(uint64_t bytes);

/* ---- Workers and contexts ---- */

/* Checks `options`, which is none or a dict with the keys that docs/settings.md lists, and makes a
 * worker that has not started. An unknown key is an error. */
WEFT_API weft_error weft_worker_new(weft_value options, weft_worker* out);

/* Gives the options as a dict, with the defaults filled in. */
WEFT_API weft_error weft_worker_options(weft_worker worker, weft_value* out);

/* Makes each call of a function a WEFT_EVENT_REQUEST with `tag` in `queue`. `schema` declares it,
 * as in "scale(Tensor x, float by=2) -> Tensor", and arguments are matched to that first. A bare
 * name takes any positional arguments. The name "Class.method" makes it a method of the objects of
 * that class, which come as its first argument. Register before starting what peers may call. */
WEFT_API weft_error weft_worker_register(weft_worker worker, const char* schema, size_t schema_size,
                                         weft_queue queue, uint64_t tag);

/* Begins to serve. Blocks until every member of a static group has joined, or until the members of
 * a dynamic one know of this worker. */
WEFT_API weft_error weft_worker_start(weft_worker worker);

/* A member of a static group blocks, serving, until every member has called this and no request is
 * unanswered anywhere, then stops. Any other worker finishes its calls and leaves. If a member is
 * lost or `timeout_ns` passes first, it stops all the same and fails. A timeout of 0 is no limit.
 */
WEFT_API weft_error weft_worker_shutdown(weft_worker worker, int64_t timeout_ns);

/* The same, except that even a member of a static group leaves while the rest carry on, as for a
 * restart. */
WEFT_API weft_error weft_worker_leave(weft_worker worker, int64_t timeout_ns);

/* Stops without waiting for any peer or for your handlers. Pending calls fail, and so does a start
 * or a shutdown on another thread. No request comes out of a queue for it afterwards. */
WEFT_API weft_error weft_worker_stop(weft_worker worker);

/* Makes a context like `parent` but in a new pass: tensors that need gradients stay linked to their
 * history as they cross in its calls. Freeing it ends the pass on every worker. */
WEFT_API weft_error weft_context_begin_pass(weft_context parent, weft_context* out);

typedef enum {
  /* The shapes of each operator's tensors, and the bytes that it allocates. */
  WEFT_PROFILE_SHAPES = 1,
  WEFT_PROFILE_MEMORY = 2,
  /* Every request that reaches the worker while the profile is open, whoever sends it. */
  WEFT_PROFILE_SERVING = 4
} weft_profile_flag;

/* Makes a context like `parent` that records its operators and calls, and all that those lead to on
 * any worker. `flags` is a sum of weft_profile_flag. "weft::finish_profile" gives the result. */
WEFT_API weft_error weft_context_begin_profile(weft_context parent, int32_t flags,
                                               weft_context* out);

/* Makes a context like `parent` in which each call has this timeout. 0 is no limit. */
WEFT_API weft_error weft_context_with_timeout(weft_context parent, int64_t timeout_ns,
                                              weft_context* out);

/* Calls made in a request share its deadline and are cancelled with it, until it is answered. This
 * makes a context like `parent` whose calls are not. */
WEFT_API weft_error weft_context_detached(weft_context parent, weft_context* out);

/* Makes a context like `parent` in which no history is recorded. */
WEFT_API weft_error weft_context_without_grad(weft_context parent, weft_context* out);

/* Makes a context like `parent` whose operators and models draw from `generator`, which
 * "weft::generator" gave, and not from the process's own. That does not reach a callee. */
WEFT_API weft_error weft_context_with_generator(weft_context parent, weft_value generator,
                                                weft_context* out);

/* Makes a context like `parent` whose work on devices is queued on `stream`: 0, which is each
 * device's default one, or what "weft::new_stream" gave. Work on another stream that uses the same
 * tensors waits for it by itself. */
WEFT_API weft_error weft_context_with_stream(weft_context parent, int32_t stream,
                                             weft_context* out);

/* Makes a context like `parent` whose calls use `map` in place of the option "device_maps". That is
 * a dict from the caller's devices to the callee's, by names such as "cuda:0" and "cpu". */
WEFT_API weft_error weft_context_with_device_map(weft_context parent, weft_value map,
                                                 weft_context* out);

/* ---- Calls ----
 *
 * `handles` are the positional arguments, and `keywords` is none or a dict from names to values.
 *
 * `patience_ns` is how long to wait. If the outcome has not come by then, `out` is a future of it
 * instead, which no outcome ever is. So WEFT_FOREVER makes a blocking call, 0 an asynchronous one,
 * and a short time suits a language that has a better way to wait. It is not the call's timeout.
 *
 * While a callee has as much of the worker's unanswered as its options allow, a call with no
 * patience first waits for room, as does weft_remote. */

#define WEFT_FOREVER (-1)

/* Runs a local function on this thread: an operator such as "aten::relu", or one of the "weft::"
 * functions that docs/c.md lists. Patience limits only its waiting for other workers. */
WEFT_API weft_error weft_invoke(weft_context context, const char* function, size_t function_size,
                                const weft_value* handles, size_t count, weft_value keywords,
                                int64_t patience_ns, weft_value* out);

/* Runs a function, at most once, on `target`: a worker's name or rank. If `target` is an RRef, it
 * runs that method of the value, on its owner. Arguments pass by value, but a tensor of more than
 * 64 KiB is sent from its own memory: leave it unchanged until the call has been answered. */
WEFT_API weft_error weft_call(weft_context context, weft_value target, const char* function,
                              size_t function_size, const weft_value* handles, size_t count,
                              weft_value keywords, int64_t patience_ns, weft_value* out);

/* The same, but the result stays where it is computed. Gives an RRef to it at once. */
WEFT_API weft_error weft_remote(weft_context context, weft_value target, const char* function,
                                size_t function_size, const weft_value* handles, size_t count,
                                weft_value keywords, weft_value* out);

/* For a worker whose option "blocks_for_room" is off. If `result` is the future or the RRef of a
 * call that is held for want of room, gives a future of its leaving or ending. Otherwise it gives
 * none. */
WEFT_API weft_error weft_call_when_sent(weft_context context, weft_value result, weft_value* out);

/* Gives the outcome of `future`, or once patience has run out another handle to the future. */
WEFT_API weft_error weft_future_wait(weft_value future, int64_t patience_ns, weft_value* out);

/* Puts one WEFT_EVENT_COMPLETED with `tag` in `queue` when `future` has its outcome, even if that
 * is a cancellation or a shutdown, and even if you have freed the handle. */
WEFT_API weft_error weft_future_notify(weft_value future, weft_queue queue, uint64_t tag);

/* Fails `future` with WEFT_CANCELLED, unless it has an outcome. A call that has not started never
 * will. A running handler can see it with "weft::cancelled", and its own calls are cancelled. */
WEFT_API weft_error weft_future_cancel(weft_value future);

/* ---- Queues: serving calls, and hearing of what has finished ---- */

typedef enum {
  /* The queue is closed and empty. */
  WEFT_EVENT_CLOSED = 0,
  /* `request` is a call to serve, and `payload` is a tuple of its arguments, in schema order. */
  WEFT_EVENT_REQUEST = 1,
  /* `payload` is the future's value, or is of WEFT_KIND_ERROR. */
  WEFT_EVENT_COMPLETED = 2,
  /* The library has finished with an adopted buffer or a host object. */
  WEFT_EVENT_RELEASED = 3
} weft_event;

/* Makes a queue. Unless `worker` is 0, a thread that waits in it reads that worker's network and
 * does its native work meanwhile, so that a request reaches you without waking anybody. */
WEFT_API weft_error weft_queue_new(weft_worker worker, weft_queue* out);

/* Blocks until there is a weft_event, and gives it to this thread alone. `request` and `payload`
 * are 0 where it has none. Any number of threads may wait. One of them may be busy with the
 * worker's native work, which can be long or can itself call a function of yours, so a server
 * should keep two waiting while the others serve requests. An idle queue uses no CPU. */
WEFT_API weft_error weft_queue_next(weft_queue queue, int32_t* event, uint64_t* tag,
                                    weft_request* request, weft_handle* payload);

/* Fails the requests that have not been taken, and all later ones. The other events that are in the
 * queue still come out, and later ones are dropped. Then every wait gives WEFT_EVENT_CLOSED. */
WEFT_API weft_error weft_queue_close(weft_queue queue);

/* Answers a request, once, with a value, a future of one, or an error. Freeing a request that has
 * no answer fails the call. */
WEFT_API weft_error weft_request_reply(weft_request request, weft_handle outcome);

/* Makes a value that stands for an object of yours, to be kept behind an RRef. `queue` gives
 * WEFT_EVENT_RELEASED with `tag` once nothing refers to it. If the call fails there is no event. */
WEFT_API weft_error weft_host_object_new(const char* class_name, size_t class_name_size,
                                         weft_queue queue, uint64_t tag, weft_value* out);

/* Gives the tag of an object that was made with `queue`. */
WEFT_API weft_error weft_host_object_get(weft_value object, weft_queue queue, uint64_t* tag);

#ifdef __cplusplus
}
#endif

#endif /* TENSORWEFT_WEFT_H_ */
