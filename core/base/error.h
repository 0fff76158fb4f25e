#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace weft {

using Code = absl::StatusCode;

// Where a remote failure happened. Both are empty for a failure of this process.
struct Origin {
  std::string worker;
  std::string function;
};

// Records where `status` arose, unless it already says so: the first origin is the true one.
absl::Status WithOrigin(absl::Status status, const Origin& origin);
Origin OriginOf(const absl::Status& status);

// The message, followed by the origin if there is one.
std::string Describe(const absl::Status& status);

// The one type that tensor arithmetic and blocking calls throw.
class Error : public std::exception {
 public:
  explicit Error(absl::Status status);

  const char* what() const noexcept override { return description_.c_str(); }
  const absl::Status& status() const { return status_; }
  Code code() const { return status_.code(); }
  // The text as its author wrote it, without the origin that what() adds.
  std::string message() const { return std::string(status_.message()); }
  Origin origin() const { return OriginOf(status_); }

 private:
  absl::Status status_;
  std::string description_;
};

template <class... Args>
[[gnu::cold]] absl::Status Failure(Code code, const absl::FormatSpec<Args...>& format,
                                   const Args&... args) {
  return absl::Status(code, absl::StrFormat(format, args...));
}

template <class... Args>
[[gnu::cold]] absl::Status InvalidArgument(const absl::FormatSpec<Args...>& format,
                                           const Args&... args) {
  return absl::Status(Code::kInvalidArgument, absl::StrFormat(format, args...));
}

[[noreturn]] void Throw(absl::Status status);

inline void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) Throw(status);
}

// Unwraps an absl::StatusOr.
template <class StatusOr>
auto ValueOrThrow(StatusOr result) {
  ThrowIfError(result.status());
  return *std::move(result);
}

// The exception being handled, as a status. Call it only inside a catch block.
absl::Status CurrentExceptionStatus();

// "`action`: <the system's text for `error_number`>", with the closest code.
absl::Status SystemFailure(int error_number, std::string_view action);

// Runs `work`, and gives what that throws as a status.
template <class Work>
absl::Status Attempt(Work work) {
  try {
    work();
    return absl::OkStatus();
  } catch (...) {
    return CurrentExceptionStatus();
  }
}

}  // namespace weft
