#pragma once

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

}  // namespace weft::ops
