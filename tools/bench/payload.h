#pragma once

#include <cstring>
#include <stdexcept>

#include "tensorweft.h"

namespace weft::bench {

inline constexpr int64_t kSmallBytes = 64;

// A tensor to echo, which differs from round to round in every page.
class Payload {
 public:
  explicit Payload(int64_t bytes) : tensor_(Ones({bytes / static_cast<int64_t>(sizeof(float))})) {}

  const Tensor& tensor() const { return tensor_; }

  // Checks that `echo` equals the payload, then changes that and checks that `echo` stays.
  void CheckAndChange(const Tensor& echo) {
    if (echo.shape() != tensor_.shape() ||
        std::memcmp(echo.data<float>(), tensor_.data<float>(), tensor_.nbytes()) != 0) {
      throw std::runtime_error("an echo differs from what was sent");
    }
    Change();
    if (*echo.data<float>() == *tensor_.data<float>()) {
      throw std::runtime_error("an echo shares memory with what was sent");
    }
  }

  void Change(float by = 1) {
    constexpr int64_t kFloatsInPage = 1024;
    float* values = tensor_.data<float>();
    for (int64_t i = 0; i < tensor_.numel(); i += kFloatsInPage) values[i] += by;
  }

 private:
  const Tensor tensor_;
};

}  // namespace weft::bench
