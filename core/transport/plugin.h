#pragma once

#include <pthread.h>

#include <csignal>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "core/base/error.h"

namespace weft::transport {

// Makes the context of a TensorPipe transport or channel, or says why there can be none.
template <class Context>
absl::StatusOr<std::shared_ptr<Context>> CreatePlugin(
    const std::function<std::shared_ptr<Context>()>& create) {
  // Stock plug-ins write to sockets on threads that they start here, and those inherit this mask.
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  absl::StatusOr<std::shared_ptr<Context>> result =
      absl::FailedPreconditionError("this host lacks its hardware, library or permissions");
  try {
    std::shared_ptr<Context> context = create();
    if (context != nullptr && context->isViable()) result = std::move(context);
  } catch (...) {
    result = CurrentExceptionStatus();
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return result;
}

}  // namespace weft::transport
