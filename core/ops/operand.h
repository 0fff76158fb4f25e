#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "core/tensor/tensor.h"

namespace weft {

// A number that remembers whether it was a bool, an integer or a float.
class Scalar {
 public:
  template <std::integral T>
  Scalar(T number)
      : dtype_(std::same_as<T, bool> ? DType::kBool : DType::kInt64),
        int_(static_cast<int64_t>(number)) {}
  Scalar(double number) : dtype_(DType::kFloat64), float_(number) {}

  // kBool, kInt64 or kFloat64.
  DType dtype() const { return dtype_; }
  double ToDouble() const { return dtype_ == DType::kFloat64 ? float_ : static_cast<double>(int_); }
  // As a kernel's element. A float must not be asked for as an integer.
  template <class T>
  T As() const {
    return dtype_ == DType::kFloat64 ? static_cast<T>(float_) : static_cast<T>(int_);
  }
  // The number as one element of dtype(). A bool is the first byte of a little-endian integer.
  const char* raw_data() const { return reinterpret_cast<const char*>(&int_); }

 private:
  DType dtype_;
  union {
    int64_t int_;
    double float_;
  };
};

// A tensor or a number, for parameters only: it borrows the tensor as a string_view does its text.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  Operand(Scalar number) : number_(number) {}
  template <class T>
  requires std::is_arithmetic_v<T> Operand(T number) : number_(number) {}

  // Null for a number.
  const Tensor* tensor() const { return tensor_; }
  const Scalar& number() const { return number_; }

  DType dtype() const { return tensor_ != nullptr ? tensor_->dtype() : number_.dtype(); }
  ShapeView shape() const { return tensor_ != nullptr ? tensor_->shape() : ShapeView(); }

 private:
  const Tensor* tensor_ = nullptr;
  Scalar number_ = 0;
};

}  // namespace weft
