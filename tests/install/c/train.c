// Rank 0 fits w in (2 * w - 6)^2, where rank 1 does the doubling.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

static void Check(weft_error error) {
  if (error == 0) return;
  char text[512] = {0};
  weft_error_text(error, WEFT_ERROR_DESCRIPTION, text, sizeof text - 1);
  (void)fprintf(stderr, "%s\n", text);
  abort();
}

// Gives the output of a call. The program is short, so it leaves its values to the exit.
static weft_handle made;
#define MAKE(function, ...) (Check(function(__VA_ARGS__, &made)), made)

static weft_value Invoke(weft_context context, const char* name, const weft_value* arguments,
                         size_t count) {
  return MAKE(weft_invoke, context, name, strlen(name), arguments, count, 0, WEFT_FOREVER);
}

static weft_value Float(double number) { return MAKE(weft_float_new, number); }
static weft_value String(const char* text) { return MAKE(weft_string_new, text, strlen(text)); }
static weft_value ListOf(weft_value item) {
  return MAKE(weft_container_new, WEFT_KIND_LIST, &item, 1);
}

static void Train(weft_worker worker) {
  const float zero = 0;
  const weft_value w = MAKE(weft_tensor_new, WEFT_FLOAT32, NULL, 0, &zero, sizeof zero);
  Invoke(0, "weft::require_grad", &w, 1);
  const weft_value rate[] = {String("lr"), Float(0.1)};
  const weft_value options = MAKE(weft_container_new, WEFT_KIND_DICT, rate, 2);
  const weft_value parameters = ListOf(Invoke(worker, "weft::share", &w, 1));
  const weft_value optimizer =
      Invoke(worker, "weft::dist_optimizer", (weft_value[]){String("sgd"), options, parameters}, 3);
  const weft_value server = MAKE(weft_int_new, 1);
  for (int step = 0; step < 20; ++step) {
    const weft_context pass = MAKE(weft_context_begin_pass, worker);
    const weft_value factors[] = {w, Float(2)};
    const weft_value twice =
        MAKE(weft_call, pass, server, WEFT_TEXT("aten::mul"), factors, 2, 0, WEFT_FOREVER);
    const weft_value error = Invoke(pass, "aten::sub", (weft_value[]){twice, Float(6)}, 2);
    const weft_value roots = ListOf(Invoke(pass, "aten::mul", (weft_value[]){error, error}, 2));
    Invoke(pass, "weft::backward", &roots, 1);
    Invoke(pass, "weft::dist_step", &optimizer, 1);
    Check(weft_free(pass));
  }
  float fitted = 0;
  Check(weft_tensor_read(w, &fitted, sizeof fitted));
  printf("w = %.3f\n", fitted);
}

int main(void) {
  const weft_worker worker = MAKE(weft_worker_new, 0);
  Check(weft_worker_start(worker));
  weft_value name_and_rank[2];
  size_t size = 0;
  int64_t rank = 0;
  Check(weft_container_get(Invoke(worker, "weft::info", NULL, 0), name_and_rank, 2, &size));
  Check(weft_int_get(name_and_rank[1], &rank));
  if (rank == 0) Train(worker);
  Check(weft_worker_shutdown(worker, 0));
  return 0;
}
