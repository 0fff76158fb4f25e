#include "core/base/log.h"

#include <cstdio>
#include <memory>
#include <mutex>

#include "core/base/text.h"

namespace weft {
namespace {

struct Destination {
  std::mutex mutex;
  std::shared_ptr<const Logger> sink;
};

// Never destroyed, since threads may log while the process exits.
Destination& TheDestination() {
  static auto* const destination = new Destination;
  return *destination;
}

}  // namespace

void Log(LogLevel level, std::string_view raw_message) {
  const std::string message = Printable(raw_message);
  std::unique_lock lock(TheDestination().mutex);
  const std::shared_ptr<const Logger> sink = TheDestination().sink;
  lock.unlock();
  if (sink) return (*sink)(level, message);
  std::fprintf(stderr, "tensorweft: %s: %s\n", level == LogLevel::kError ? "error" : "warning",
               message.c_str());
}

void SetLogger(Logger sink) {
  auto shared = sink ? std::make_shared<const Logger>(std::move(sink)) : nullptr;
  const std::lock_guard lock(TheDestination().mutex);
  TheDestination().sink.swap(shared);
}

}  // namespace weft
