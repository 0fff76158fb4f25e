// Code generated from the operators' schemas by generate_ops.py. DO NOT EDIT.

package ops

import weft "github.com/tensorweft/tensorweft/bindings/go"

// Add runs
//
//	aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
func Add(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::add.Tensor", with(options, self, other)...)
}

// AddScalar runs
//
//	aten::add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
func AddScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::add.Scalar", with(options, self, other)...)
}

// Addmm runs
//
//	aten::addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
func Addmm(s *weft.Scope, self *weft.Tensor, mat1 *weft.Tensor, mat2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::addmm", with(options, self, mat1, mat2)...)
}

// Argmax runs
//
//	aten::argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
func Argmax(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::argmax", with(options, self)...)
}

// Clone runs
//
//	aten::clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor
func Clone(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clone", with(options, self)...)
}

// CrossEntropyLoss runs
//
//	aten::cross_entropy_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100, float label_smoothing=0.) -> Tensor
func CrossEntropyLoss(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, weight *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cross_entropy_loss", with(options, self, target, weight)...)
}

// Detach runs
//
//	aten::detach(Tensor(a) self) -> Tensor(a)
func Detach(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::detach", self)
}

// Div runs
//
//	aten::div.Tensor(Tensor self, Tensor other) -> Tensor
func Div(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div.Tensor", self, other)
}

// DivScalar runs
//
//	aten::div.Scalar(Tensor self, Scalar other) -> Tensor
func DivScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div.Scalar", self, other)
}

// Eq runs
//
//	aten::eq.Tensor(Tensor self, Tensor other) -> Tensor
func Eq(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::eq.Tensor", self, other)
}

// EqScalar runs
//
//	aten::eq.Scalar(Tensor self, Scalar other) -> Tensor
func EqScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::eq.Scalar", self, other)
}

// Expand runs
//
//	aten::expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)
func Expand(s *weft.Scope, self *weft.Tensor, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::expand", with(options, self, size)...)
}

// Full runs
//
//	aten::full(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Full[S1 Scalar](s *weft.Scope, size []int, fillValue S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::full", with(options, size, fillValue)...)
}

// Linear runs
//
//	aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor
func Linear(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::linear", input, weight, bias)
}

// LogSoftmax runs
//
//	aten::log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
func LogSoftmax(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log_softmax.int", with(options, self, dim)...)
}

// Mean runs
//
//	aten::mean(Tensor self, *, ScalarType? dtype=None) -> Tensor
func Mean(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mean", with(options, self)...)
}

// MeanDim runs
//
//	aten::mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
func MeanDim(s *weft.Scope, self *weft.Tensor, dim *[]int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mean.dim", with(options, self, dim)...)
}

// Mm runs
//
//	aten::mm(Tensor self, Tensor mat2) -> Tensor
func Mm(s *weft.Scope, self *weft.Tensor, mat2 *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mm", self, mat2)
}

// Mul runs
//
//	aten::mul.Tensor(Tensor self, Tensor other) -> Tensor
func Mul(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mul.Tensor", self, other)
}

// MulScalar runs
//
//	aten::mul.Scalar(Tensor self, Scalar other) -> Tensor
func MulScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mul.Scalar", self, other)
}

// NLLLoss runs
//
//	aten::nll_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100) -> Tensor
func NLLLoss(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, weight *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::nll_loss", with(options, self, target, weight)...)
}

// Neg runs
//
//	aten::neg(Tensor self) -> Tensor
func Neg(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::neg", self)
}

// Ones runs
//
//	aten::ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Ones(s *weft.Scope, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ones", with(options, size)...)
}

// Relu runs
//
//	aten::relu(Tensor self) -> Tensor
func Relu(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::relu", self)
}

// Reshape runs
//
//	aten::reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)
func Reshape(s *weft.Scope, self *weft.Tensor, shape []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::reshape", self, shape)
}

// Slice runs
//
//	aten::slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) -> Tensor(a)
func Slice(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::slice.Tensor", with(options, self)...)
}

// Sub runs
//
//	aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
func Sub(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sub.Tensor", with(options, self, other)...)
}

// SubScalar runs
//
//	aten::sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
func SubScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sub.Scalar", with(options, self, other)...)
}

// Sum runs
//
//	aten::sum(Tensor self, *, ScalarType? dtype=None) -> Tensor
func Sum(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sum", with(options, self)...)
}

// SumDimIntList runs
//
//	aten::sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
func SumDimIntList(s *weft.Scope, self *weft.Tensor, dim *[]int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sum.dim_IntList", with(options, self, dim)...)
}

// T runs
//
//	aten::t(Tensor(a) self) -> Tensor(a)
func T(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::t", self)
}

// To runs
//
//	aten::to.dtype(Tensor(a) self, ScalarType dtype, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)
func To(s *weft.Scope, self *weft.Tensor, dtype weft.DType, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::to.dtype", with(options, self, dtype)...)
}

// Transpose runs
//
//	aten::transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)
func Transpose(s *weft.Scope, self *weft.Tensor, dim0 int, dim1 int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::transpose.int", self, dim0, dim1)
}

// Zeros runs
//
//	aten::zeros(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Zeros(s *weft.Scope, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::zeros", with(options, size)...)
}
