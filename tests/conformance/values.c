#include "tests/conformance/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char* name;
  size_t size;
} kDTypes[] = {
    [WEFT_UINT8] = {"uint8", 1},     [WEFT_INT8] = {"int8", 1},   [WEFT_INT16] = {"int16", 2},
    [WEFT_INT32] = {"int32", 4},     [WEFT_INT64] = {"int64", 8}, [WEFT_FLOAT32] = {"float32", 4},
    [WEFT_FLOAT64] = {"float64", 8}, [WEFT_BOOL] = {"bool", 1},   [WEFT_BFLOAT16] = {NULL, 0},
};

typedef struct {
  int32_t dtype;
  size_t rank;
  int64_t shape[WEFT_MAX_RANK];
  size_t count;
  union {
    int8_t int8[kMaxItems];
    int16_t int16[kMaxItems];
    int32_t int32[kMaxItems];
    int64_t int64[kMaxItems];
    float float32[kMaxItems];
    double float64[kMaxItems];
  } elements;
} Tensor;

static size_t SizeOf(const Tensor* tensor) { return tensor->count * kDTypes[tensor->dtype].size; }

// Reads two hex digits, or as many as there are, and moves past them.
static char TakeByte(const char** hex) {
  char digits[3] = {0};
  for (int i = 0; i < 2 && **hex != '\0'; ++i) digits[i] = *(*hex)++;
  return (char)strtol(digits, NULL, 16);
}

weft_value ParseString(Scope* scope, const char* text) {
  char bytes[kMaxText];
  size_t size = 0;
  for (; *text != '\0' && size < kMaxText; ++size) {
    bytes[size] = *text++;
    if (bytes[size] == '%') bytes[size] = TakeByte(&text);
  }
  return MAKE(scope, weft_string_new, bytes, size);
}

weft_value ParseBytes(Scope* scope, const char* hex) {
  char bytes[kMaxText];
  size_t size = 0;
  while (*hex != '\0' && size < kMaxText) bytes[size++] = TakeByte(&hex);
  return MAKE(scope, weft_bytes_new, bytes, size);
}

static void Append(Tensor* tensor, const char* word) {
  const size_t i = tensor->count++;
  const int64_t integer = strtoll(word, NULL, 10);
  switch (tensor->dtype) {
    case WEFT_FLOAT32:
      tensor->elements.float32[i] = strtof(word, NULL);
      break;
    case WEFT_FLOAT64:
      tensor->elements.float64[i] = strtod(word, NULL);
      break;
    case WEFT_INT64:
      tensor->elements.int64[i] = integer;
      break;
    case WEFT_INT32:
      tensor->elements.int32[i] = (int32_t)integer;
      break;
    case WEFT_INT16:
      tensor->elements.int16[i] = (int16_t)integer;
      break;
    default:
      tensor->elements.int8[i] = (int8_t)integer;
  }
}

weft_value ParseTensor(Scope* scope, const char* const* words, size_t count) {
  Tensor tensor = {0};
  while (!kDTypes[tensor.dtype].name || strcmp(kDTypes[tensor.dtype].name, words[0]) != 0) {
    if (++tensor.dtype == WEFT_BFLOAT16) {
      Fault(scope, "unknown dtype");
      return 0;
    }
  }
  const char* size = strcmp(words[1], "scalar") == 0 ? NULL : words[1];
  while (size != NULL && tensor.rank < WEFT_MAX_RANK) {
    char* end = NULL;
    tensor.shape[tensor.rank++] = strtoll(size, &end, 10);
    size = *end == 'x' ? end + 1 : NULL;
  }
  for (size_t i = 2; i < count; ++i) Append(&tensor, words[i]);
  return MAKE(scope, weft_tensor_new, tensor.dtype, tensor.shape, tensor.rank, &tensor.elements,
              SizeOf(&tensor));
}

static Tensor ReadTensor(Scope* scope, weft_value value) {
  Tensor tensor = {.count = 1};
  Check(scope,
        weft_tensor_describe(value, tensor.shape, WEFT_MAX_RANK, &tensor.dtype, &tensor.rank));
  for (size_t i = 0; i < tensor.rank; ++i) tensor.count *= (size_t)tensor.shape[i];
  if (tensor.count > kMaxItems) tensor.count = 0;
  Check(scope, weft_tensor_read(value, &tensor.elements, SizeOf(&tensor)));
  return tensor;
}

static int SameFloat(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static double FloatAt(const Tensor* tensor, size_t i) {
  return tensor->dtype == WEFT_FLOAT32 ? tensor->elements.float32[i] : tensor->elements.float64[i];
}

static int EqualTensors(Scope* scope, weft_value actual, weft_value expected) {
  const Tensor a = ReadTensor(scope, actual);
  const Tensor b = ReadTensor(scope, expected);
  if (a.dtype != b.dtype || a.rank != b.rank || memcmp(a.shape, b.shape, sizeof a.shape) != 0) {
    return 0;
  }
  if (a.dtype != WEFT_FLOAT32 && a.dtype != WEFT_FLOAT64) {
    return memcmp(a.elements.int64, b.elements.int64, SizeOf(&a)) == 0;
  }
  for (size_t i = 0; i < a.count; ++i) {
    const double x = FloatAt(&a, i);
    const double y = FloatAt(&b, i);
    if (!SameFloat(x, y) && !(isfinite(y) && fabs(x - y) <= 1e-5 * (1 + fabs(y)))) return 0;
  }
  return 1;
}

static int EqualContainers(Scope* scope, weft_value actual, weft_value expected) {
  weft_value a[kMaxItems];
  weft_value b[kMaxItems];
  const size_t count = ReadItems(scope, actual, a);
  if (ReadItems(scope, expected, b) != count) return 0;
  const int is_dict = WEFT_KIND_OF(actual) == WEFT_KIND_DICT;
  for (size_t i = is_dict; i < count; i += 1 + is_dict) {
    size_t j = is_dict ? 1 : i;
    while (is_dict && j < count && !Equal(scope, a[j - 1], b[i - 1])) j += 2;
    if (j >= count || !Equal(scope, a[j], b[i])) return 0;
  }
  return 1;
}

int Equal(Scope* scope, weft_value actual, weft_value expected) {
  if (WEFT_KIND_OF(actual) != WEFT_KIND_OF(expected)) return 0;
  switch (WEFT_KIND_OF(actual)) {
    case WEFT_KIND_NONE:
      return 1;
    case WEFT_KIND_BOOL: {
      int32_t flags[2] = {0};
      Check(scope, weft_bool_get(actual, &flags[0]));
      Check(scope, weft_bool_get(expected, &flags[1]));
      return flags[0] == flags[1];
    }
    case WEFT_KIND_INT: {
      int64_t numbers[2] = {0};
      Check(scope, weft_int_get(actual, &numbers[0]));
      Check(scope, weft_int_get(expected, &numbers[1]));
      return numbers[0] == numbers[1];
    }
    case WEFT_KIND_FLOAT: {
      double numbers[2] = {0};
      Check(scope, weft_float_get(actual, &numbers[0]));
      Check(scope, weft_float_get(expected, &numbers[1]));
      return SameFloat(numbers[0], numbers[1]);
    }
    case WEFT_KIND_STRING:
    case WEFT_KIND_BYTES: {
      char texts[2][kMaxText];
      const size_t size = ReadText(scope, actual, texts[0]);
      return ReadText(scope, expected, texts[1]) == size && memcmp(texts[0], texts[1], size) == 0;
    }
    case WEFT_KIND_TENSOR:
      return EqualTensors(scope, actual, expected);
    default:
      return EqualContainers(scope, actual, expected);
  }
}
