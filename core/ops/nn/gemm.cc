#include "core/ops/nn/gemm.h"

#include <dnnl.h>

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

void FloatGemm(const Tensor& a, const Tensor& b, float alpha, const Tensor& out, bool accumulate) {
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
  if (dtype == DType::kFloat32 && !nothing_to_add) {
    return FloatGemm(a, b, static_cast<float>(alpha.ToDouble()), out, accumulate);
  }
  if (!accumulate) CopyInto(out, 0);
  if (nothing_to_add) return;
  const auto gemm =
      dtype == DType::kFloat64 ? PlainGemm<double, double> : PlainGemm<int64_t, uint64_t>;
  gemm(DenseAs(a, dtype), DenseAs(b, dtype), alpha, out);
}

}  // namespace weft::ops
