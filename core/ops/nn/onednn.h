#pragma once

#include <cstdint>
#include <initializer_list>

namespace weft::ops {

// oneDNN is loaded by the first OneDnnUse, because that takes 2.5 MiB and most workers never need
// it. This is for whoever has been allowed. It throws if there is no such function.
void* FindInOneDnn(const char* name);

// Surrounds every call to oneDNN, which would otherwise start a team of OpenMP threads for each
// thread that calls it.
class SingleThreaded {
 public:
  SingleThreaded();
  ~SingleThreaded();
  SingleThreaded(const SingleThreaded&) = delete;
  SingleThreaded& operator=(const SingleThreaded&) = delete;

 private:
  int callers_count_;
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

  // False once the process is exiting, or if oneDNN cannot be loaded.
  bool allowed() const { return allowed_; }

 private:
  uint64_t kind_ = 0;
  bool allowed_;
};

}  // namespace weft::ops
