// A worker that serves a function from a thread of its own, and calls it. It is a group of one, so
// it calls itself; any other member would be called in the same way, by its name.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "weft.h"

static void Check(weft_error error) {
  if (error == 0) return;
  char text[512] = {0};
  weft_error_text(error, WEFT_ERROR_DESCRIPTION, text, sizeof text - 1);
  (void)fprintf(stderr, "hello: %s\n", text);
  _Exit(EXIT_FAILURE);
}

// Gives the result, or an error for the caller.
static weft_handle Square(weft_request request, weft_value arguments) {
  weft_value x = 0;
  size_t count = 0;
  Check(weft_container_get(arguments, &x, 1, &count));

  // With the request as its context, an operator takes part in the caller's backward pass.
  const weft_value factors[] = {x, x};
  weft_value product = 0;
  const weft_error error =
      weft_invoke(request, WEFT_TEXT("aten::mul"), factors, 2, 0, WEFT_FOREVER, &product);
  Check(weft_free(x));
  return error != 0 ? error : product;
}

static void* Serve(void* queue) {
  for (;;) {
    int32_t event = 0;
    uint64_t tag = 0;  // Would tell several functions apart.
    weft_request request = 0;
    weft_value arguments = 0;
    Check(weft_queue_next(*(weft_queue*)queue, &event, &tag, &request, &arguments));
    if (event == WEFT_EVENT_CLOSED) return NULL;

    const weft_handle outcome = Square(request, arguments);
    Check(weft_request_reply(request, outcome));
    Check(weft_free_all((weft_handle[]){outcome, arguments, request}, 3));
  }
}

static void CallSquare(weft_worker worker) {
  const int64_t shape[] = {3};
  const float in[3] = {1, 2, 3};
  float out[3];
  weft_value target = 0, x = 0, y = 0;
  Check(weft_string_new(WEFT_TEXT("worker0"), &target));
  Check(weft_tensor_new(WEFT_FLOAT32, shape, 1, in, sizeof in, &x));
  Check(weft_call(worker, target, WEFT_TEXT("square"), &x, 1, 0, WEFT_FOREVER, &y));
  Check(weft_tensor_read(y, out, sizeof out));
  printf("square([%g, %g, %g]) = [%g, %g, %g]\n", in[0], in[1], in[2], out[0], out[1], out[2]);
  Check(weft_free_all((weft_handle[]){target, x, y}, 3));
}

int main(void) {
  weft_worker worker = 0;
  weft_queue queue = 0;
  pthread_t server;
  Check(weft_worker_new(/*options=*/0, &worker));
  Check(weft_queue_new(worker, &queue));
  Check(weft_worker_register(worker, WEFT_TEXT("square(Tensor x) -> Tensor"), queue, /*tag=*/0));
  Check(weft_worker_start(worker));
  if (pthread_create(&server, NULL, Serve, &queue) != 0) return EXIT_FAILURE;

  CallSquare(worker);

  Check(weft_worker_shutdown(worker, /*timeout_ns=*/0));
  Check(weft_queue_close(queue));
  pthread_join(server, NULL);
  Check(weft_free_all((weft_handle[]){queue, worker}, 2));
  printf("%d handles are left\n", (int)weft_live_handles());
  return EXIT_SUCCESS;
}
