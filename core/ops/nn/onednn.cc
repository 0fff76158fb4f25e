#include "core/ops/nn/onednn.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <thread>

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

}  // namespace

OneDnnUse::OneDnnUse(std::initializer_list<int64_t> kind) {
  for (const int64_t part : kind) kind_ = (kind_ + part) * 0x9e3779b97f4a7c15;
  // One that is turned away must not count, or threads that keep computing would hold up the exit.
  allowed_ = !exiting;
  if (!allowed_) return;
  ++users;
  allowed_ = !exiting;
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
