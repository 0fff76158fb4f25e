#include "core/base/error.h"

#include <new>
#include <stdexcept>

#include "absl/strings/cord.h"

namespace weft {
namespace {

constexpr char kWorkerKey[] = "weft/worker";
constexpr char kFunctionKey[] = "weft/function";

std::string Payload(const absl::Status& status, const char* key) {
  return std::string(status.GetPayload(key).value_or(absl::Cord()));
}

}  // namespace

absl::Status WithOrigin(absl::Status status, const Origin& origin) {
  if (!origin.worker.empty() && !status.GetPayload(kWorkerKey).has_value()) {
    status.SetPayload(kWorkerKey, absl::Cord(origin.worker));
    status.SetPayload(kFunctionKey, absl::Cord(origin.function));
  }
  return status;
}

Origin OriginOf(const absl::Status& status) {
  return {Payload(status, kWorkerKey), Payload(status, kFunctionKey)};
}

std::string Describe(const absl::Status& status) {
  const Origin origin = OriginOf(status);
  if (origin.worker.empty()) return std::string(status.message());
  return absl::StrFormat("%s (in %s on worker \"%s\")", status.message(), origin.function,
                         origin.worker);
}

Error::Error(absl::Status status)
    : status_(status.ok() ? absl::InternalError("an error was raised with an OK status")
                          : std::move(status)),
      description_(Describe(status_)) {}

void Throw(absl::Status status) { throw Error(std::move(status)); }

absl::Status CurrentExceptionStatus() {
  try {
    throw;
  } catch (const Error& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::invalid_argument& error) {
    return absl::InvalidArgumentError(error.what());
  } catch (const std::out_of_range& error) {
    return absl::OutOfRangeError(error.what());
  } catch (const std::exception& error) {
    return absl::UnknownError(error.what());
  } catch (...) {
    return absl::UnknownError("an exception that is not a std::exception");
  }
}

absl::Status SystemFailure(int error_number, std::string_view action) {
  return absl::ErrnoToStatus(error_number, absl::string_view(action.data(), action.size()));
}

}  // namespace weft

#ifdef __SANITIZE_THREAD__
// The prebuilt Abseil lowers a shared Status's count where the thread sanitizer cannot see it, so
// that the last drop looks like a race. This definition is linked in its place.
void absl::Status::UnrefNonInlined(uintptr_t rep) {
  auto* const shared = RepToPointer(rep);
  if (shared->ref.fetch_sub(1, std::memory_order_acq_rel) == 1) delete shared;
}
#endif
