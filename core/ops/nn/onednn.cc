#include "core/ops/nn/onednn.h"

#include <dlfcn.h>
#include <dnnl_version.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "core/base/error.h"
#include "core/base/log.h"

namespace weft::ops {
namespace {

constexpr int kKindBits = 12;

constinit std::atomic<int> users{0};
constinit std::atomic<bool> exiting{false};
constinit std::array<std::atomic<bool>, 1 << kKindBits> kinds_seen{};

void WaitForUsers() {
  exiting = true;
  while (users > 0) std::this_thread::yield();
}

// The bundle rule looks for this name in a program, to take the library along.
constexpr char kLibrary[] = "libdnnl.so.2";
static_assert(DNNL_VERSION_MAJOR == 2);

void* Library() {
  static void* const library = [] {
    void* const loaded = dlopen(kLibrary, RTLD_LAZY | RTLD_LOCAL);
    if (loaded == nullptr) {
      Log(LogLevel::kWarning,
          absl::StrFormat("large products and convolutions will be slower, without oneDNN: %s",
                          dlerror()));  // NOLINT(concurrency-mt-unsafe): glibc's is.
    }
    return loaded;
  }();
  return library;
}

// oneDNN uses the host program's OpenMP, if that has one.
template <class Function>
Function* FindInOpenMp(const char* name) {
  void* const hosts = dlsym(RTLD_DEFAULT, name);
  return reinterpret_cast<Function*>(hosts != nullptr ? hosts : FindInOneDnn(name));
}

void SetOpenMpThreads(int count) {
  static auto* const set_count = FindInOpenMp<void(int)>("omp_set_num_threads");
  set_count(count);
}

}  // namespace

void* FindInOneDnn(const char* name) {
  void* const function = dlsym(Library(), name);
  if (function == nullptr) Throw(Failure(Code::kFailedPrecondition, "%s lacks %s", kLibrary, name));
  return function;
}

SingleThreaded::SingleThreaded() {
  static auto* const get_count = FindInOpenMp<int()>("omp_get_max_threads");
  callers_count_ = get_count();
  SetOpenMpThreads(1);
}

SingleThreaded::~SingleThreaded() { SetOpenMpThreads(callers_count_); }

OneDnnUse::OneDnnUse(std::initializer_list<int64_t> kind) {
  for (const int64_t part : kind) kind_ = (kind_ + part) * 0x9e3779b97f4a7c15;
  // One that is turned away must not count, or threads that keep computing would hold up the exit.
  allowed_ = !exiting;
  if (!allowed_) return;
  ++users;
  allowed_ = !exiting && Library() != nullptr;
  if (!allowed_) --users;
}

// The newest exit handler runs first, and a new kind of use may have made oneDNN add one.
OneDnnUse::~OneDnnUse() {
  if (!allowed_) return;
  std::atomic<bool>& seen = kinds_seen[kind_ >> (64 - kKindBits)];
  if (!seen && !seen.exchange(true)) seen = std::atexit(WaitForUsers) == 0;
  --users;
}

}  // namespace weft::ops
