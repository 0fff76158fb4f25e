// Matrix products by oneDNN.

#include <cstring>

#include "core/ops/nn/engines.h"
#include "core/ops/nn/onednn_api.h"

namespace weft::ops {
namespace {

void CallOneDnn(const Matrix& a, const Matrix& b, float alpha, const Matrix& out, bool accumulate) {
  const auto form = [](const Matrix& x) { return HasDenseRows(x) ? 'N' : 'T'; };
  const auto leading = [](const Matrix& x) {
    return HasDenseRows(x) ? x.row_stride : x.column_stride;
  };
  const SingleThreaded single_threaded;
  const dnnl_status_t status = dnnl_sgemm(
      form(a), form(b), a.rows, b.columns, a.columns, alpha, reinterpret_cast<float*>(a.data),
      leading(a), reinterpret_cast<float*>(b.data), leading(b), accumulate ? 1.0F : 0.0F,
      reinterpret_cast<float*>(out.data), out.row_stride);
  if (status != dnnl_success) {
    Throw(Failure(Code::kInternal, "oneDNN could not multiply [%d, %d] by [%d, %d]: status %d",
                  a.rows, a.columns, b.rows, b.columns, static_cast<int>(status)));
  }
}

// Rows that are a multiple of a kibibyte apart all compete for a few sets of each cache. oneDNN
// reads them in place for all but the largest products, at a third to a half of its speed. A copy
// pays if each element has enough `uses`.
bool WantsSpacing(const Matrix& x, int64_t uses) {
  return HasDenseRows(x) && x.row_stride % 256 == 0 && x.rows >= 32 && uses >= 16;
}

// A copy of `x` in `scratch`, with rows that are an odd number of cache lines apart.
Matrix Spaced(const Matrix& x, Tensor& scratch) {
  const int64_t stride = ((x.columns + 15) / 16 | 1) * 16;
  if (!scratch.defined()) scratch = Tensor::Empty({x.rows, stride});
  const Matrix copy{scratch.raw_data(), x.dtype, x.rows, x.columns, stride, 1};
  for (int64_t row = 0; row < x.rows; ++row) {
    std::memcpy(copy.Row(row), x.Row(row), x.columns * sizeof(float));
  }
  return copy;
}

void FloatGemm(const Matrix& a, const Matrix& b, float alpha, const Matrix& out, bool accumulate) {
  // Few enough that the copies stay in a cache.
  constexpr int64_t kDepth = 256;
  const bool space_a = WantsSpacing(a.T(), b.columns), space_b = WantsSpacing(b, a.rows);
  if (!space_a && !space_b) return CallOneDnn(a, b, alpha, out, accumulate);
  Tensor scratch_a, scratch_b;
  for (int64_t first = 0; first < b.rows; first += kDepth) {
    const Matrix left = a.Columns(first, kDepth), right = b.Rows(first, kDepth);
    CallOneDnn(space_a ? Spaced(left.T(), scratch_a).T() : left,
               space_b ? Spaced(right, scratch_b) : right, alpha, out, accumulate || first > 0);
  }
}

}  // namespace

bool OneDnnGemm(const Matrix& a, const Matrix& b, float alpha, const Matrix& out, bool accumulate) {
  NoteKernel({}, DType::kFloat32);
  const OneDnnUse use({HasDenseRows(a), HasDenseRows(b), a.rows, b.columns, a.columns});
  if (use.allowed()) FloatGemm(a, b, alpha, out, accumulate);
  return use.allowed();
}

}  // namespace weft::ops
