#include "core/ops/gemm.h"

#include <dnnl.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "core/ops/elementwise.h"
#include "core/ops/ops.h"
#include "core/ops/rules.h"

// Declared here because clang-tidy does not find GCC's omp.h.
extern "C" int omp_get_max_threads() noexcept;
extern "C" void omp_set_num_threads(int count) noexcept;

namespace weft::ops {
namespace {

// oneDNN would otherwise start a team of OpenMP threads for every thread that calls it.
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
// multiplying. A handler of ours runs first: it waits for those, and turns later ones away.
class OneDnnUse {
 public:
  OneDnnUse() { ++users_; }
  ~OneDnnUse() { --users_; }
  OneDnnUse(const OneDnnUse&) = delete;
  OneDnnUse& operator=(const OneDnnUse&) = delete;

  bool allowed() const { return !exiting_; }

  // The newest handler runs first, and any new kind of product may have made oneDNN add one.
  void Finished(std::initializer_list<int64_t> kind) const {
    uint64_t hash = 0;
    for (const int64_t part : kind) hash = (hash + part) * 0x9e3779b97f4a7c15;
    std::atomic<bool>& seen = seen_[hash >> (64 - kKindBits)];
    if (!seen && !seen.exchange(true)) seen = std::atexit(Drain) == 0;
  }

 private:
  static constexpr int kKindBits = 12;

  static void Drain() {
    exiting_ = true;
    while (users_ > 0) std::this_thread::yield();
  }

  static inline std::atomic<int> users_{0};
  static inline std::atomic<bool> exiting_{false};
  static inline std::atomic<bool> seen_[1 << kKindBits];
};

// A float32 matrix as BLAS describes one, copied only if that cannot be done.
struct BlasMatrix {
  explicit BlasMatrix(const Tensor& matrix) {
    const bool is_float32 = matrix.dtype() == DType::kFloat32;
    const bool has_dense_rows = matrix.strides()[1] == 1 && matrix.strides()[0] >= matrix.size(1);
    if (is_float32 && IsColumnMajor(matrix)) {
      elements = matrix;
      transposed = 'T';
      leading = matrix.strides()[1];
    } else if (is_float32 && has_dense_rows) {
      elements = matrix;
      leading = matrix.strides()[0];
    } else {
      elements = DenseAs(matrix, DType::kFloat32);
      leading = matrix.size(1);
    }
  }

  Tensor elements;
  char transposed = 'N';
  int64_t leading = 0;
};

// Returns false, having done nothing, once the process is exiting.
bool FloatGemm(const Tensor& a, const Tensor& b, float alpha, const Tensor& out, bool accumulate) {
  const OneDnnUse use;
  if (!use.allowed()) return false;
  const BlasMatrix left(a);
  const BlasMatrix right(b);
  const SingleThreaded single_threaded;
  const dnnl_status_t status =
      dnnl_sgemm(left.transposed, right.transposed, a.size(0), b.size(1), a.size(1), alpha,
                 left.elements.data<float>(), left.leading, right.elements.data<float>(),
                 right.leading, accumulate ? 1.0F : 0.0F, out.data<float>(), b.size(1));
  if (status != dnnl_success) {
    Throw(Failure(Code::kInternal, "oneDNN could not multiply %s by %s: status %d", Describe(a),
                  Describe(b), static_cast<int>(status)));
  }
  use.Finished({left.transposed, right.transposed, a.size(0), b.size(1), a.size(1)});
  return true;
}

// Adds the product of dense matrices to `out`. Integers are multiplied as unsigned, so they wrap.
template <class Element, class Arithmetic>
void PlainGemm(const Tensor& a, const Tensor& b, Scalar alpha, const Tensor& out) {
  const auto scale = static_cast<Arithmetic>(*Full({}, alpha, out.dtype()).data<Element>());
  const int64_t rows = a.size(0), depth = a.size(1), columns = b.size(1);
  const Element* left = a.data<Element>();
  const Element* right = b.data<Element>();
  Element* sums = out.data<Element>();
  for (int64_t row = 0; row < rows; ++row, sums += columns) {
    for (int64_t k = 0; k < depth; ++k) {
      const Arithmetic factor = scale * left[row * depth + k];
      for (int64_t column = 0; column < columns; ++column) {
        sums[column] = static_cast<Element>(sums[column] + factor * right[k * columns + column]);
      }
    }
  }
}

}  // namespace

bool IsColumnMajor(const Tensor& matrix) {
  return matrix.strides()[0] == 1 && matrix.strides()[1] >= matrix.size(0);
}

void Gemm(const Tensor& a, const Tensor& b, Scalar alpha, const Tensor& out, bool accumulate) {
  const DType dtype = out.dtype();
  const bool nothing_to_add = a.numel() == 0 || b.numel() == 0 || alpha.ToDouble() == 0;
  if (dtype == DType::kFloat32 && !nothing_to_add &&
      FloatGemm(a, b, static_cast<float>(alpha.ToDouble()), out, accumulate)) {
    return;
  }
  if (!accumulate) CopyInto(out, 0);
  if (nothing_to_add) return;
  const auto gemm = dtype == DType::kFloat32   ? PlainGemm<float, float>
                    : dtype == DType::kFloat64 ? PlainGemm<double, double>
                                               : PlainGemm<int64_t, uint64_t>;
  gemm(DenseAs(a, dtype), DenseAs(b, dtype), alpha, out);
}

}  // namespace weft::ops
