#pragma once

#include <cstdint>

namespace weft {
namespace autograd {

enum class Mode : uint8_t { kRecording, kNotRecording, kInference };
extern constinit thread_local Mode mode;

// Whether operations on this thread are recorded.
inline bool IsRecording() { return mode == Mode::kRecording; }

// Sets this thread's mode until it is destroyed. Nothing inside inference mode can leave that.
class ModeScope {
 public:
  explicit ModeScope(Mode wanted) : outer_(mode) {
    if (outer_ != Mode::kInference) mode = wanted;
  }
  ~ModeScope() { mode = outer_; }
  ModeScope(const ModeScope&) = delete;
  ModeScope& operator=(const ModeScope&) = delete;

 private:
  const Mode outer_;
};

}  // namespace autograd

// While one exists, operations on this thread record no history.
struct NoGrad : autograd::ModeScope {
  NoGrad() : ModeScope(autograd::Mode::kNotRecording) {}
};

// Records again inside a NoGrad.
struct EnableGrad : autograd::ModeScope {
  EnableGrad() : ModeScope(autograd::Mode::kRecording) {}
};

// A NoGrad that an EnableGrad inside it does not undo, for code that only serves. Unlike PyTorch's,
// its results are ordinary tensors, which may be used in training afterwards.
struct InferenceMode : autograd::ModeScope {
  InferenceMode() : ModeScope(autograd::Mode::kInference) {}
};

}  // namespace weft
