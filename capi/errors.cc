#include "capi/boundary.h"
#include "core/rpc/faults.h"
#include "core/rpc/unsent.h"
#include "core/worker/version.h"

namespace weft::capi {
namespace {

class ErrorResource final : public Resource {
 public:
  static constexpr weft_kind kKind = WEFT_KIND_ERROR;
  std::string_view class_name() const override { return "an error"; }

  explicit ErrorResource(absl::Status status) : status(std::move(status)) {}

  const absl::Status status;
};

// Stands in for an error that could not be allocated. It is in no table, and freeing it is free.
constexpr weft_error kOutOfMemory = uint64_t{WEFT_KIND_ERROR} << WEFT_KIND_SHIFT;

// A bad handle describes itself.
absl::Status Inspect(weft_error error) {
  try {
    return error == 0 ? absl::OkStatus() : StatusIn(error);
  } catch (const Error& bad_handle) {
    return bad_handle.status();
  }
}

std::string PartOf(const absl::Status& status, int32_t part) {
  switch (part) {
    case WEFT_ERROR_MESSAGE:
      return std::string(status.message());
    case WEFT_ERROR_WORKER:
      return OriginOf(status).worker;
    case WEFT_ERROR_FUNCTION:
      return OriginOf(status).function;
    default:
      return Describe(status);
  }
}

}  // namespace

weft_error NewError(const absl::Status& status) noexcept {
  try {
    return NewHandle(MakeRef<ErrorResource>(status));
  } catch (...) {
    return kOutOfMemory;
  }
}

weft_error CurrentExceptionError() noexcept {
  try {
    return NewError(CurrentExceptionStatus());
  } catch (...) {
    return kOutOfMemory;
  }
}

absl::Status StatusIn(weft_error error) {
  if (error == kOutOfMemory) return absl::ResourceExhaustedError("out of memory");
  return Find<ErrorResource>(error)->status;
}

void ThrowNull(const char* parameter) { Throw(InvalidArgument("%s is a null pointer", parameter)); }

void CopyText(std::string_view text, absl::Span<char> buffer) {
  const size_t copied = buffer.empty() ? 0 : text.copy(buffer.data(), buffer.size());
  if (copied < buffer.size()) buffer[copied] = '\0';
}

extern "C" {

WEFT_API const char* weft_version(int32_t* abi_version) {
  if (abi_version != nullptr) *abi_version = WEFT_ABI_VERSION;
  return weft::Version();
}

WEFT_API weft_error weft_free(weft_handle handle) {
  return handle == kOutOfMemory ? 0 : Guard([&] { FreeHandle(handle); });
}

WEFT_API weft_error weft_free_all(const weft_handle* handles, size_t count) {
  weft_error first = 0;
  const weft_error null = Guard([&] {
    for (const weft_handle handle : SpanOf(handles, count, "handles")) {
      const weft_error error = weft_free(handle);
      if (first == 0) {
        first = error;
      } else {
        weft_free(error);
      }
    }
  });
  return null != 0 ? null : first;
}

WEFT_API uint64_t weft_live_handles(void) { return HandleCount(); }

WEFT_API int32_t weft_error_code(weft_error error) {
  try {
    return static_cast<int32_t>(Inspect(error).code());
  } catch (...) {
    return WEFT_RESOURCE_EXHAUSTED;
  }
}

WEFT_API int32_t weft_error_is_injected(weft_error error) {
  bool injected = false;
  weft_free(Guard([&] { injected = error != 0 && IsInjected(StatusIn(error)); }));
  return injected ? 1 : 0;
}

WEFT_API int32_t weft_error_did_not_run(weft_error error) {
  bool unsent = false;
  weft_free(Guard([&] { unsent = error != 0 && DidNotRun(StatusIn(error)); }));
  return unsent ? 1 : 0;
}

WEFT_API size_t weft_error_text(weft_error error, int32_t part, char* buffer, size_t capacity) {
  std::string text;
  weft_free(Guard([&] { text = PartOf(Inspect(error), part); }));
  if (buffer != nullptr) CopyText(text, {buffer, capacity});
  return text.size();
}

WEFT_API weft_error weft_error_new(int32_t code, const char* message, size_t message_size,
                                   const char* worker, size_t worker_size, const char* function,
                                   size_t function_size) {
  return Guard([&] {
    if (code <= WEFT_OK || code > WEFT_UNAUTHENTICATED) {
      Throw(InvalidArgument("%d is not the code of an error", code));
    }
    const Origin origin{std::string(TextOf(worker, worker_size, "worker")),
                        std::string(TextOf(function, function_size, "function"))};
    const absl::Status status(static_cast<Code>(code),
                              std::string(TextOf(message, message_size, "message")));
    Throw(origin.worker.empty() ? status : WithOrigin(status, origin));
  });
}

}  // extern "C"
}  // namespace weft::capi
