// One of a launcher's group. It calls every member, sums through the store, shuts down, and prints
// "ok".

#include <iostream>

#include "tensorweft.h"

namespace weft {
namespace {

void Expect(const char* what, int64_t got, int64_t wanted) {
  if (got != wanted) Throw(Failure(Code::kInternal, "%s is %d, not %d", what, got, wanted));
}

void TakePart() {
  Worker worker({.on_leak = "error"});
  worker.Register("add_rank",
                  [](const Request& request, int x) { return x + request.info().rank; });
  worker.Start();
  const int rank = worker.info().rank;
  const int size = *worker.options().world_size;

  std::vector<Future<Value>> replies;
  replies.reserve(size);
  for (int peer = 0; peer < size; ++peer)
    replies.push_back(worker.CallAsync(peer, "add_rank", rank));
  for (int peer = 0; peer < size; ++peer)
    Expect("a reply", replies[peer].Get().ToInt(), rank + peer);

  const StoreCollectives group(worker.store(), rank, size);
  Expect("the sum", ValueOrThrow(group.AllSum("ranks", rank)), int64_t{size} * (size - 1) / 2);
  worker.Shutdown();
}

}  // namespace
}  // namespace weft

int main() {
  try {
    weft::TakePart();
    std::cout << "ok\n";
  } catch (const weft::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
