#pragma once

#include <cstdint>
#include <initializer_list>

// Declared here because clang-tidy does not find GCC's omp.h.
extern "C" int omp_get_max_threads() noexcept;
extern "C" void omp_set_num_threads(int count) noexcept;

namespace weft::ops {

// Surrounds every call to oneDNN, which would otherwise start a team of OpenMP threads for each
// thread that calls it.
class SingleThreaded {
 public:
  SingleThreaded() { omp_set_num_threads(1); }
  ~SingleThreaded() { omp_set_num_threads(callers_count_); }
  SingleThreaded(const SingleThreaded&) = delete;
  SingleThreaded& operator=(const SingleThreaded&) = delete;

 private:
  const int callers_count_ = omp_get_max_threads();
};

// oneDNN frees the code that it has generated in exit handlers, while other threads may still be
// running it. A handler of ours goes first: it waits for each of these, and turns later ones away.
class OneDnnUse {
 public:
  // `kind` tells apart the uses for which oneDNN may generate different code.
  explicit OneDnnUse(std::initializer_list<int64_t> kind);
  ~OneDnnUse();
  OneDnnUse(const OneDnnUse&) = delete;
  OneDnnUse& operator=(const OneDnnUse&) = delete;

  // False once the process is exiting.
  bool allowed() const { return allowed_; }

 private:
  uint64_t kind_ = 0;
  bool allowed_;
};

}  // namespace weft::ops
