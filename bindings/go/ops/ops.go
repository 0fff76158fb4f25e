// Code generated from the operators' schemas by generate_ops.py. DO NOT EDIT.

package ops

import weft "github.com/tensorweft/tensorweft/bindings/go"

// Abs runs
//
//	aten::abs(Tensor self) -> Tensor
func Abs(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::abs", self)
}

// AbsInPlace runs
//
//	aten::abs_(Tensor(a!) self) -> Tensor(a!)
func AbsInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::abs_", self)
}

// Acos runs
//
//	aten::acos(Tensor self) -> Tensor
func Acos(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::acos", self)
}

// Acosh runs
//
//	aten::acosh(Tensor self) -> Tensor
func Acosh(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::acosh", self)
}

// AdaptiveAvgPool1d runs
//
//	aten::adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor
func AdaptiveAvgPool1d(s *weft.Scope, self *weft.Tensor, outputSize []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::adaptive_avg_pool1d", self, outputSize)
}

// AdaptiveAvgPool2d runs
//
//	aten::adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor
func AdaptiveAvgPool2d(s *weft.Scope, self *weft.Tensor, outputSize []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::adaptive_avg_pool2d", self, outputSize)
}

// AdaptiveAvgPool3d runs
//
//	aten::adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor
func AdaptiveAvgPool3d(s *weft.Scope, self *weft.Tensor, outputSize []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::adaptive_avg_pool3d", self, outputSize)
}

// AdaptiveMaxPool1d runs
//
//	aten::adaptive_max_pool1d(Tensor self, int[1] output_size) -> (Tensor, Tensor)
func AdaptiveMaxPool1d(s *weft.Scope, self *weft.Tensor, outputSize []int) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::adaptive_max_pool1d", self, outputSize)
	return result.R0, result.R1
}

// AdaptiveMaxPool2d runs
//
//	aten::adaptive_max_pool2d(Tensor self, int[2] output_size) -> (Tensor, Tensor)
func AdaptiveMaxPool2d(s *weft.Scope, self *weft.Tensor, outputSize []int) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::adaptive_max_pool2d", self, outputSize)
	return result.R0, result.R1
}

// AdaptiveMaxPool3d runs
//
//	aten::adaptive_max_pool3d(Tensor self, int[3] output_size) -> (Tensor, Tensor)
func AdaptiveMaxPool3d(s *weft.Scope, self *weft.Tensor, outputSize []int) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::adaptive_max_pool3d", self, outputSize)
	return result.R0, result.R1
}

// Add runs
//
//	aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
func Add(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::add.Tensor", with(options, self, other)...)
}

// AddInPlace runs
//
//	aten::add_.Tensor(Tensor(a!) self, Tensor other, *, Scalar alpha=1) -> Tensor(a!)
func AddInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::add_.Tensor", with(options, self, other)...)
}

// AddScalar runs
//
//	aten::add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
func AddScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::add.Scalar", with(options, self, other)...)
}

// AddScalarInPlace runs
//
//	aten::add_.Scalar(Tensor(a!) self, Scalar other, Scalar alpha=1) -> Tensor(a!)
func AddScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::add_.Scalar", with(options, self, other)...)
}

// Addcdiv runs
//
//	aten::addcdiv(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor
func Addcdiv(s *weft.Scope, self *weft.Tensor, tensor1 *weft.Tensor, tensor2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::addcdiv", with(options, self, tensor1, tensor2)...)
}

// AddcdivInPlace runs
//
//	aten::addcdiv_(Tensor(a!) self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor(a!)
func AddcdivInPlace(s *weft.Scope, self *weft.Tensor, tensor1 *weft.Tensor, tensor2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::addcdiv_", with(options, self, tensor1, tensor2)...)
}

// Addcmul runs
//
//	aten::addcmul(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor
func Addcmul(s *weft.Scope, self *weft.Tensor, tensor1 *weft.Tensor, tensor2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::addcmul", with(options, self, tensor1, tensor2)...)
}

// AddcmulInPlace runs
//
//	aten::addcmul_(Tensor(a!) self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor(a!)
func AddcmulInPlace(s *weft.Scope, self *weft.Tensor, tensor1 *weft.Tensor, tensor2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::addcmul_", with(options, self, tensor1, tensor2)...)
}

// Addmm runs
//
//	aten::addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
func Addmm(s *weft.Scope, self *weft.Tensor, mat1 *weft.Tensor, mat2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::addmm", with(options, self, mat1, mat2)...)
}

// Addmv runs
//
//	aten::addmv(Tensor self, Tensor mat, Tensor vec, *, Scalar beta=1, Scalar alpha=1) -> Tensor
func Addmv(s *weft.Scope, self *weft.Tensor, mat *weft.Tensor, vec *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::addmv", with(options, self, mat, vec)...)
}

// AffineGridGenerator runs
//
//	aten::affine_grid_generator(Tensor theta, SymInt[] size, bool align_corners) -> Tensor
func AffineGridGenerator(s *weft.Scope, theta *weft.Tensor, size []int, alignCorners bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::affine_grid_generator", theta, size, alignCorners)
}

// Alias runs
//
//	aten::alias(Tensor(a) self) -> Tensor(a)
func Alias(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::alias", self)
}

// All runs
//
//	aten::all(Tensor self) -> Tensor
func All(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::all", self)
}

// AllDim runs
//
//	aten::all.dim(Tensor self, int dim, bool keepdim=False) -> Tensor
func AllDim(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::all.dim", with(options, self, dim)...)
}

// AllDims runs
//
//	aten::all.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor
func AllDims(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::all.dims", with(options, self)...)
}

// AlphaDropout runs
//
//	aten::alpha_dropout(Tensor input, float p, bool train) -> Tensor
func AlphaDropout(s *weft.Scope, input *weft.Tensor, p float64, train bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::alpha_dropout", input, p, train)
}

// Amax runs
//
//	aten::amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor
func Amax(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::amax", with(options, self)...)
}

// Amin runs
//
//	aten::amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor
func Amin(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::amin", with(options, self)...)
}

// Aminmax runs
//
//	aten::aminmax(Tensor self, *, int? dim=None, bool keepdim=False) -> (Tensor min, Tensor max)
func Aminmax(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::aminmax", with(options, self)...)
	return result.R0, result.R1
}

// Any runs
//
//	aten::any(Tensor self) -> Tensor
func Any(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::any", self)
}

// AnyDim runs
//
//	aten::any.dim(Tensor self, int dim, bool keepdim=False) -> Tensor
func AnyDim(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::any.dim", with(options, self, dim)...)
}

// AnyDims runs
//
//	aten::any.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor
func AnyDims(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::any.dims", with(options, self)...)
}

// Arange runs
//
//	aten::arange(Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Arange[S1 Scalar](s *weft.Scope, end S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::arange", with(options, end)...)
}

// ArangeStart runs
//
//	aten::arange.start(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func ArangeStart[S1, S2 Scalar](s *weft.Scope, start S1, end S2, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::arange.start", with(options, start, end)...)
}

// ArangeStartStep runs
//
//	aten::arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func ArangeStartStep[S1, S2 Scalar](s *weft.Scope, start S1, end S2, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::arange.start_step", with(options, start, end)...)
}

// Argmax runs
//
//	aten::argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
func Argmax(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::argmax", with(options, self)...)
}

// Argmin runs
//
//	aten::argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
func Argmin(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::argmin", with(options, self)...)
}

// Argsort runs
//
//	aten::argsort(Tensor self, int dim=-1, bool descending=False) -> Tensor
func Argsort(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::argsort", with(options, self)...)
}

// ArgsortStable runs
//
//	aten::argsort.stable(Tensor self, *, bool stable, int dim=-1, bool descending=False) -> Tensor
func ArgsortStable(s *weft.Scope, self *weft.Tensor, stable bool, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::argsort.stable", with(options, self, weft.Kw("stable", stable))...)
}

// AsStrided runs
//
//	aten::as_strided(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor(a)
func AsStrided(s *weft.Scope, self *weft.Tensor, size []int, stride []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::as_strided", with(options, self, size, stride)...)
}

// Asin runs
//
//	aten::asin(Tensor self) -> Tensor
func Asin(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::asin", self)
}

// Asinh runs
//
//	aten::asinh(Tensor self) -> Tensor
func Asinh(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::asinh", self)
}

// Atan runs
//
//	aten::atan(Tensor self) -> Tensor
func Atan(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::atan", self)
}

// Atan2 runs
//
//	aten::atan2(Tensor self, Tensor other) -> Tensor
func Atan2(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::atan2", self, other)
}

// Atanh runs
//
//	aten::atanh(Tensor self) -> Tensor
func Atanh(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::atanh", self)
}

// AvgPool1d runs
//
//	aten::avg_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], bool ceil_mode=False, bool count_include_pad=True) -> Tensor
func AvgPool1d(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::avg_pool1d", with(options, self, kernelSize)...)
}

// AvgPool2d runs
//
//	aten::avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor
func AvgPool2d(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::avg_pool2d", with(options, self, kernelSize)...)
}

// AvgPool3d runs
//
//	aten::avg_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor
func AvgPool3d(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::avg_pool3d", with(options, self, kernelSize)...)
}

// Baddbmm runs
//
//	aten::baddbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
func Baddbmm(s *weft.Scope, self *weft.Tensor, batch1 *weft.Tensor, batch2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::baddbmm", with(options, self, batch1, batch2)...)
}

// BatchNorm runs
//
//	aten::batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor
func BatchNorm(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, runningMean *weft.Tensor, runningVar *weft.Tensor, training bool, momentum float64, eps float64, cudnnEnabled bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::batch_norm", input, weight, bias, runningMean, runningVar, training, momentum, eps, cudnnEnabled)
}

// Bernoulli runs
//
//	aten::bernoulli(Tensor self) -> Tensor
func Bernoulli(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bernoulli", self)
}

// BernoulliFloatInPlace runs
//
//	aten::bernoulli_.float(Tensor(a!) self, float p=0.5) -> Tensor(a!)
func BernoulliFloatInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bernoulli_.float", with(options, self)...)
}

// BernoulliInPlace runs
//
//	aten::bernoulli_.Tensor(Tensor(a!) self, Tensor p) -> Tensor(a!)
func BernoulliInPlace(s *weft.Scope, self *weft.Tensor, p *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bernoulli_.Tensor", self, p)
}

// BernoulliP runs
//
//	aten::bernoulli.p(Tensor self, float p) -> Tensor
func BernoulliP(s *weft.Scope, self *weft.Tensor, p float64) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bernoulli.p", self, p)
}

// Bilinear runs
//
//	aten::bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor
func Bilinear(s *weft.Scope, input1 *weft.Tensor, input2 *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bilinear", input1, input2, weight, bias)
}

// BinaryCrossEntropy runs
//
//	aten::binary_cross_entropy(Tensor self, Tensor target, Tensor? weight=None, int reduction=1) -> Tensor
func BinaryCrossEntropy(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, weight *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::binary_cross_entropy", with(options, self, target, weight)...)
}

// BinaryCrossEntropyWithLogits runs
//
//	aten::binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None, Tensor? pos_weight=None, int reduction=1) -> Tensor
func BinaryCrossEntropyWithLogits(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, weight *weft.Tensor, posWeight *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::binary_cross_entropy_with_logits", with(options, self, target, weight, posWeight)...)
}

// Bincount runs
//
//	aten::bincount(Tensor self, Tensor? weights=None, SymInt minlength=0) -> Tensor
func Bincount(s *weft.Scope, self *weft.Tensor, weights *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bincount", with(options, self, weights)...)
}

// BitwiseAnd runs
//
//	aten::bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor
func BitwiseAnd(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_and.Tensor", self, other)
}

// BitwiseAndInPlace runs
//
//	aten::bitwise_and_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
func BitwiseAndInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_and_.Tensor", self, other)
}

// BitwiseAndScalar runs
//
//	aten::bitwise_and.Scalar(Tensor self, Scalar other) -> Tensor
func BitwiseAndScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_and.Scalar", self, other)
}

// BitwiseLeftShift runs
//
//	aten::bitwise_left_shift.Tensor(Tensor self, Tensor other) -> Tensor
func BitwiseLeftShift(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_left_shift.Tensor", self, other)
}

// BitwiseLeftShiftScalar runs
//
//	aten::bitwise_left_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor
func BitwiseLeftShiftScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_left_shift.Tensor_Scalar", self, other)
}

// BitwiseNot runs
//
//	aten::bitwise_not(Tensor self) -> Tensor
func BitwiseNot(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_not", self)
}

// BitwiseOr runs
//
//	aten::bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor
func BitwiseOr(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_or.Tensor", self, other)
}

// BitwiseOrInPlace runs
//
//	aten::bitwise_or_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
func BitwiseOrInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_or_.Tensor", self, other)
}

// BitwiseOrScalar runs
//
//	aten::bitwise_or.Scalar(Tensor self, Scalar other) -> Tensor
func BitwiseOrScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_or.Scalar", self, other)
}

// BitwiseRightShift runs
//
//	aten::bitwise_right_shift.Tensor(Tensor self, Tensor other) -> Tensor
func BitwiseRightShift(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_right_shift.Tensor", self, other)
}

// BitwiseRightShiftScalar runs
//
//	aten::bitwise_right_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor
func BitwiseRightShiftScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_right_shift.Tensor_Scalar", self, other)
}

// BitwiseXor runs
//
//	aten::bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor
func BitwiseXor(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_xor.Tensor", self, other)
}

// BitwiseXorScalar runs
//
//	aten::bitwise_xor.Scalar(Tensor self, Scalar other) -> Tensor
func BitwiseXorScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bitwise_xor.Scalar", self, other)
}

// Bmm runs
//
//	aten::bmm(Tensor self, Tensor mat2) -> Tensor
func Bmm(s *weft.Scope, self *weft.Tensor, mat2 *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bmm", self, mat2)
}

// BroadcastTensors runs
//
//	aten::broadcast_tensors(Tensor[] tensors) -> Tensor[]
func BroadcastTensors(s *weft.Scope, tensors []*weft.Tensor) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::broadcast_tensors", tensors)
}

// BroadcastTo runs
//
//	aten::broadcast_to(Tensor(a) self, SymInt[] size) -> Tensor(a)
func BroadcastTo(s *weft.Scope, self *weft.Tensor, size []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::broadcast_to", self, size)
}

// Bucketize runs
//
//	aten::bucketize.Tensor(Tensor self, Tensor boundaries, *, bool out_int32=False, bool right=False) -> Tensor
func Bucketize(s *weft.Scope, self *weft.Tensor, boundaries *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::bucketize.Tensor", with(options, self, boundaries)...)
}

// Cat runs
//
//	aten::cat(Tensor[] tensors, int dim=0) -> Tensor
func Cat(s *weft.Scope, tensors []*weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cat", with(options, tensors)...)
}

// Cdist runs
//
//	aten::cdist(Tensor x1, Tensor x2, float p=2., int? compute_mode=None) -> Tensor
func Cdist(s *weft.Scope, x1 *weft.Tensor, x2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cdist", with(options, x1, x2)...)
}

// Ceil runs
//
//	aten::ceil(Tensor self) -> Tensor
func Ceil(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ceil", self)
}

// CeilInPlace runs
//
//	aten::ceil_(Tensor(a!) self) -> Tensor(a!)
func CeilInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ceil_", self)
}

// Celu runs
//
//	aten::celu(Tensor self, Scalar alpha=1.) -> Tensor
func Celu(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::celu", with(options, self)...)
}

// CeluInPlace runs
//
//	aten::celu_(Tensor(a!) self, Scalar alpha=1.) -> Tensor(a!)
func CeluInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::celu_", with(options, self)...)
}

// ChannelShuffle runs
//
//	aten::channel_shuffle(Tensor self, SymInt groups) -> Tensor
func ChannelShuffle(s *weft.Scope, self *weft.Tensor, groups int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::channel_shuffle", self, groups)
}

// Chunk runs
//
//	aten::chunk(Tensor(a -> *) self, int chunks, int dim=0) -> Tensor(a)[]
func Chunk(s *weft.Scope, self *weft.Tensor, chunks int, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::chunk", with(options, self, chunks)...)
}

// Clamp runs
//
//	aten::clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor
func Clamp(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp", with(options, self)...)
}

// ClampInPlace runs
//
//	aten::clamp_(Tensor(a!) self, Scalar? min=None, Scalar? max=None) -> Tensor(a!)
func ClampInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp_", with(options, self)...)
}

// ClampMax runs
//
//	aten::clamp_max(Tensor self, Scalar max) -> Tensor
func ClampMax[S1 Scalar](s *weft.Scope, self *weft.Tensor, max S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp_max", self, max)
}

// ClampMaxInPlace runs
//
//	aten::clamp_max_(Tensor(a!) self, Scalar max) -> Tensor(a!)
func ClampMaxInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, max S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp_max_", self, max)
}

// ClampMaxTensor runs
//
//	aten::clamp_max.Tensor(Tensor self, Tensor max) -> Tensor
func ClampMaxTensor(s *weft.Scope, self *weft.Tensor, max *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp_max.Tensor", self, max)
}

// ClampMin runs
//
//	aten::clamp_min(Tensor self, Scalar min) -> Tensor
func ClampMin[S1 Scalar](s *weft.Scope, self *weft.Tensor, min S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp_min", self, min)
}

// ClampMinInPlace runs
//
//	aten::clamp_min_(Tensor(a!) self, Scalar min) -> Tensor(a!)
func ClampMinInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, min S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp_min_", self, min)
}

// ClampMinTensor runs
//
//	aten::clamp_min.Tensor(Tensor self, Tensor min) -> Tensor
func ClampMinTensor(s *weft.Scope, self *weft.Tensor, min *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp_min.Tensor", self, min)
}

// ClampTensor runs
//
//	aten::clamp.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor
func ClampTensor(s *weft.Scope, self *weft.Tensor, min *weft.Tensor, max *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clamp.Tensor", self, min, max)
}

// Clip runs
//
//	aten::clip(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor
func Clip(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clip", with(options, self)...)
}

// ClipInPlace runs
//
//	aten::clip_(Tensor(a!) self, Scalar? min=None, Scalar? max=None) -> Tensor(a!)
func ClipInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clip_", with(options, self)...)
}

// Clone runs
//
//	aten::clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor
func Clone(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::clone", with(options, self)...)
}

// Coalesce runs
//
//	aten::coalesce(Tensor(a) self) -> Tensor(a)
func Coalesce(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::coalesce", self)
}

// Col2im runs
//
//	aten::col2im(Tensor self, SymInt[2] output_size, int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride) -> Tensor
func Col2im(s *weft.Scope, self *weft.Tensor, outputSize []int, kernelSize []int, dilation []int, padding []int, stride []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::col2im", self, outputSize, kernelSize, dilation, padding, stride)
}

// Concat runs
//
//	aten::concat(Tensor[] tensors, int dim=0) -> Tensor
func Concat(s *weft.Scope, tensors []*weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::concat", with(options, tensors)...)
}

// Concatenate runs
//
//	aten::concatenate(Tensor[] tensors, int dim=0) -> Tensor
func Concatenate(s *weft.Scope, tensors []*weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::concatenate", with(options, tensors)...)
}

// ConstantPadNd runs
//
//	aten::constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor
func ConstantPadNd(s *weft.Scope, self *weft.Tensor, pad []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::constant_pad_nd", with(options, self, pad)...)
}

// Contiguous runs
//
//	aten::contiguous(Tensor(a) self, *, MemoryFormat memory_format=0) -> Tensor(a)
func Contiguous(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::contiguous", with(options, self)...)
}

// Conv1d runs
//
//	aten::conv1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], SymInt[1] padding=[0], SymInt[1] dilation=[1], SymInt groups=1) -> Tensor
func Conv1d(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv1d", with(options, input, weight, bias)...)
}

// Conv1dPadding runs
//
//	aten::conv1d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], str padding="valid", SymInt[1] dilation=[1], SymInt groups=1) -> Tensor
func Conv1dPadding(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv1d.padding", with(options, input, weight, bias)...)
}

// Conv2d runs
//
//	aten::conv2d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], SymInt[2] padding=[0, 0], SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor
func Conv2d(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv2d", with(options, input, weight, bias)...)
}

// Conv2dPadding runs
//
//	aten::conv2d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], str padding="valid", SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor
func Conv2dPadding(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv2d.padding", with(options, input, weight, bias)...)
}

// Conv3d runs
//
//	aten::conv3d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, 1], SymInt[3] padding=[0, 0, 0], SymInt[3] dilation=[1, 1, 1], SymInt groups=1) -> Tensor
func Conv3d(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv3d", with(options, input, weight, bias)...)
}

// Conv3dPadding runs
//
//	aten::conv3d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, 1], str padding="valid", SymInt[3] dilation=[1, 1, 1], SymInt groups=1) -> Tensor
func Conv3dPadding(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv3d.padding", with(options, input, weight, bias)...)
}

// ConvTranspose1d runs
//
//	aten::conv_transpose1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], SymInt[1] padding=[0], SymInt[1] output_padding=[0], SymInt groups=1, SymInt[1] dilation=[1]) -> Tensor
func ConvTranspose1d(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv_transpose1d", with(options, input, weight, bias)...)
}

// ConvTranspose2d runs
//
//	aten::conv_transpose2d.input(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], SymInt[2] padding=[0, 0], SymInt[2] output_padding=[0, 0], SymInt groups=1, SymInt[2] dilation=[1, 1]) -> Tensor
func ConvTranspose2d(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv_transpose2d.input", with(options, input, weight, bias)...)
}

// ConvTranspose3d runs
//
//	aten::conv_transpose3d.input(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, 1], SymInt[3] padding=[0, 0, 0], SymInt[3] output_padding=[0, 0, 0], SymInt groups=1, SymInt[3] dilation=[1, 1, 1]) -> Tensor
func ConvTranspose3d(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::conv_transpose3d.input", with(options, input, weight, bias)...)
}

// Convolution runs
//
//	aten::convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups) -> Tensor
func Convolution(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, stride []int, padding []int, dilation []int, transposed bool, outputPadding []int, groups int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::convolution", input, weight, bias, stride, padding, dilation, transposed, outputPadding, groups)
}

// Copy runs
//
//	aten::copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor
func Copy(s *weft.Scope, self *weft.Tensor, src *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::copy", with(options, self, src)...)
}

// CopyInPlace runs
//
//	aten::copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)
func CopyInPlace(s *weft.Scope, self *weft.Tensor, src *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::copy_", with(options, self, src)...)
}

// Cos runs
//
//	aten::cos(Tensor self) -> Tensor
func Cos(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cos", self)
}

// CosInPlace runs
//
//	aten::cos_(Tensor(a!) self) -> Tensor(a!)
func CosInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cos_", self)
}

// Cosh runs
//
//	aten::cosh(Tensor self) -> Tensor
func Cosh(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cosh", self)
}

// CosineEmbeddingLoss runs
//
//	aten::cosine_embedding_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int reduction=1) -> Tensor
func CosineEmbeddingLoss(s *weft.Scope, input1 *weft.Tensor, input2 *weft.Tensor, target *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cosine_embedding_loss", with(options, input1, input2, target)...)
}

// CosineSimilarity runs
//
//	aten::cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor
func CosineSimilarity(s *weft.Scope, x1 *weft.Tensor, x2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cosine_similarity", with(options, x1, x2)...)
}

// CountNonzero runs
//
//	aten::count_nonzero(Tensor self, int? dim=None) -> Tensor
func CountNonzero(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::count_nonzero", with(options, self)...)
}

// CountNonzeroDimIntList runs
//
//	aten::count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor
func CountNonzeroDimIntList(s *weft.Scope, self *weft.Tensor, dim []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::count_nonzero.dim_IntList", self, dim)
}

// Cpu runs
//
//	aten::cpu(Tensor(a) self) -> Tensor(a)
func Cpu(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cpu", self)
}

// CrossEntropyLoss runs
//
//	aten::cross_entropy_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100, float label_smoothing=0.) -> Tensor
func CrossEntropyLoss(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, weight *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cross_entropy_loss", with(options, self, target, weight)...)
}

// Cuda runs
//
//	aten::cuda(Tensor(a) self, int index=0) -> Tensor(a)
func Cuda(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cuda", with(options, self)...)
}

// Cummax runs
//
//	aten::cummax(Tensor self, int dim) -> (Tensor values, Tensor indices)
func Cummax(s *weft.Scope, self *weft.Tensor, dim int) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::cummax", self, dim)
	return result.R0, result.R1
}

// Cummin runs
//
//	aten::cummin(Tensor self, int dim) -> (Tensor values, Tensor indices)
func Cummin(s *weft.Scope, self *weft.Tensor, dim int) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::cummin", self, dim)
	return result.R0, result.R1
}

// Cumprod runs
//
//	aten::cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor
func Cumprod(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cumprod", with(options, self, dim)...)
}

// Cumsum runs
//
//	aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor
func Cumsum(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::cumsum", with(options, self, dim)...)
}

// Detach runs
//
//	aten::detach(Tensor(a) self) -> Tensor(a)
func Detach(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::detach", self)
}

// DetachInPlace runs
//
//	aten::detach_(Tensor(a!) self) -> Tensor(a!)
func DetachInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::detach_", self)
}

// Diag runs
//
//	aten::diag(Tensor self, int diagonal=0) -> Tensor
func Diag(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::diag", with(options, self)...)
}

// DiagEmbed runs
//
//	aten::diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> Tensor
func DiagEmbed(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::diag_embed", with(options, self)...)
}

// Diagonal runs
//
//	aten::diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)
func Diagonal(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::diagonal", with(options, self)...)
}

// DiagonalScatter runs
//
//	aten::diagonal_scatter(Tensor self, Tensor src, int offset=0, int dim1=0, int dim2=1) -> Tensor
func DiagonalScatter(s *weft.Scope, self *weft.Tensor, src *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::diagonal_scatter", with(options, self, src)...)
}

// Diff runs
//
//	aten::diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, Tensor? append=None) -> Tensor
func Diff(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::diff", with(options, self)...)
}

// Div runs
//
//	aten::div.Tensor(Tensor self, Tensor other) -> Tensor
func Div(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div.Tensor", self, other)
}

// DivInPlace runs
//
//	aten::div_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
func DivInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div_.Tensor", self, other)
}

// DivScalar runs
//
//	aten::div.Scalar(Tensor self, Scalar other) -> Tensor
func DivScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div.Scalar", self, other)
}

// DivScalarInPlace runs
//
//	aten::div_.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)
func DivScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div_.Scalar", self, other)
}

// DivScalarMode runs
//
//	aten::div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor
func DivScalarMode[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1, roundingMode *string) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div.Scalar_mode", self, other, weft.Kw("rounding_mode", roundingMode))
}

// DivTensorMode runs
//
//	aten::div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor
func DivTensorMode(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, roundingMode *string) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div.Tensor_mode", self, other, weft.Kw("rounding_mode", roundingMode))
}

// DivTensorModeInPlace runs
//
//	aten::div_.Tensor_mode(Tensor(a!) self, Tensor other, *, str? rounding_mode) -> Tensor(a!)
func DivTensorModeInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, roundingMode *string) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::div_.Tensor_mode", self, other, weft.Kw("rounding_mode", roundingMode))
}

// Dot runs
//
//	aten::dot(Tensor self, Tensor tensor) -> Tensor
func Dot(s *weft.Scope, self *weft.Tensor, tensor *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::dot", self, tensor)
}

// Dropout runs
//
//	aten::dropout(Tensor input, float p, bool train) -> Tensor
func Dropout(s *weft.Scope, input *weft.Tensor, p float64, train bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::dropout", input, p, train)
}

// DropoutInPlace runs
//
//	aten::dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)
func DropoutInPlace(s *weft.Scope, self *weft.Tensor, p float64, train bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::dropout_", self, p, train)
}

// Einsum runs
//
//	aten::einsum(str equation, Tensor[] tensors, *, int[]? path=None) -> Tensor
func Einsum(s *weft.Scope, equation string, tensors []*weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::einsum", with(options, equation, tensors)...)
}

// Elu runs
//
//	aten::elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor
func Elu(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::elu", with(options, self)...)
}

// EluInPlace runs
//
//	aten::elu_(Tensor(a!) self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor(a!)
func EluInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::elu_", with(options, self)...)
}

// Embedding runs
//
//	aten::embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool scale_grad_by_freq=False, bool sparse=False) -> Tensor
func Embedding(s *weft.Scope, weight *weft.Tensor, indices *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::embedding", with(options, weight, indices)...)
}

// EmbeddingBag runs
//
//	aten::embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False) -> (Tensor, Tensor, Tensor, Tensor)
func EmbeddingBag(s *weft.Scope, weight *weft.Tensor, indices *weft.Tensor, offsets *weft.Tensor, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor, *weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
		R2 *weft.Tensor
		R3 *weft.Tensor
	}](s, "aten::embedding_bag", with(options, weight, indices, offsets)...)
	return result.R0, result.R1, result.R2, result.R3
}

// EmbeddingBagPaddingIdx runs
//
//	aten::embedding_bag.padding_idx(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq, int mode, bool sparse, Tensor? per_sample_weights, bool include_last_offset, int? padding_idx) -> (Tensor, Tensor, Tensor, Tensor)
func EmbeddingBagPaddingIdx(s *weft.Scope, weight *weft.Tensor, indices *weft.Tensor, offsets *weft.Tensor, scaleGradByFreq bool, mode int, sparse bool, perSampleWeights *weft.Tensor, includeLastOffset bool, paddingIdx *int) (*weft.Tensor, *weft.Tensor, *weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
		R2 *weft.Tensor
		R3 *weft.Tensor
	}](s, "aten::embedding_bag.padding_idx", weight, indices, offsets, scaleGradByFreq, mode, sparse, perSampleWeights, includeLastOffset, paddingIdx)
	return result.R0, result.R1, result.R2, result.R3
}

// Empty runs
//
//	aten::empty.memory_format(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
func Empty(s *weft.Scope, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::empty.memory_format", with(options, size)...)
}

// EmptyLike runs
//
//	aten::empty_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
func EmptyLike(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::empty_like", with(options, self)...)
}

// EmptyPermuted runs
//
//	aten::empty_permuted(SymInt[] size, int[] physical_layout, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func EmptyPermuted(s *weft.Scope, size []int, physicalLayout []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::empty_permuted", with(options, size, physicalLayout)...)
}

// EmptyStrided runs
//
//	aten::empty_strided(SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func EmptyStrided(s *weft.Scope, size []int, stride []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::empty_strided", with(options, size, stride)...)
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

// Erf runs
//
//	aten::erf(Tensor self) -> Tensor
func Erf(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::erf", self)
}

// Erfc runs
//
//	aten::erfc(Tensor self) -> Tensor
func Erfc(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::erfc", self)
}

// Exp runs
//
//	aten::exp(Tensor self) -> Tensor
func Exp(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::exp", self)
}

// Exp2 runs
//
//	aten::exp2(Tensor self) -> Tensor
func Exp2(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::exp2", self)
}

// ExpInPlace runs
//
//	aten::exp_(Tensor(a!) self) -> Tensor(a!)
func ExpInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::exp_", self)
}

// Expand runs
//
//	aten::expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)
func Expand(s *weft.Scope, self *weft.Tensor, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::expand", with(options, self, size)...)
}

// ExpandAs runs
//
//	aten::expand_as(Tensor(a) self, Tensor other) -> Tensor(a)
func ExpandAs(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::expand_as", self, other)
}

// Expm1 runs
//
//	aten::expm1(Tensor self) -> Tensor
func Expm1(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::expm1", self)
}

// Exponential runs
//
//	aten::exponential(Tensor self, float lambd=1.) -> Tensor
func Exponential(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::exponential", with(options, self)...)
}

// ExponentialInPlace runs
//
//	aten::exponential_(Tensor(a!) self, float lambd=1.) -> Tensor(a!)
func ExponentialInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::exponential_", with(options, self)...)
}

// Eye runs
//
//	aten::eye(SymInt n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Eye(s *weft.Scope, n int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::eye", with(options, n)...)
}

// EyeM runs
//
//	aten::eye.m(SymInt n, SymInt m, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func EyeM(s *weft.Scope, n int, m int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::eye.m", with(options, n, m)...)
}

// FeatureDropout runs
//
//	aten::feature_dropout(Tensor input, float p, bool train) -> Tensor
func FeatureDropout(s *weft.Scope, input *weft.Tensor, p float64, train bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::feature_dropout", input, p, train)
}

// FeatureDropoutInPlace runs
//
//	aten::feature_dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)
func FeatureDropoutInPlace(s *weft.Scope, self *weft.Tensor, p float64, train bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::feature_dropout_", self, p, train)
}

// Fill runs
//
//	aten::fill.Tensor(Tensor self, Tensor value) -> Tensor
func Fill(s *weft.Scope, self *weft.Tensor, value *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::fill.Tensor", self, value)
}

// FillInPlace runs
//
//	aten::fill_.Tensor(Tensor(a!) self, Tensor value) -> Tensor(a!)
func FillInPlace(s *weft.Scope, self *weft.Tensor, value *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::fill_.Tensor", self, value)
}

// FillScalar runs
//
//	aten::fill.Scalar(Tensor self, Scalar value) -> Tensor
func FillScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, value S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::fill.Scalar", self, value)
}

// FillScalarInPlace runs
//
//	aten::fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)
func FillScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, value S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::fill_.Scalar", self, value)
}

// Flatten runs
//
//	aten::flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)
func Flatten(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::flatten.using_ints", with(options, self)...)
}

// Flip runs
//
//	aten::flip(Tensor self, int[] dims) -> Tensor
func Flip(s *weft.Scope, self *weft.Tensor, dims []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::flip", self, dims)
}

// Floor runs
//
//	aten::floor(Tensor self) -> Tensor
func Floor(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::floor", self)
}

// FloorDivide runs
//
//	aten::floor_divide(Tensor self, Tensor other) -> Tensor
func FloorDivide(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::floor_divide", self, other)
}

// FloorDivideInPlace runs
//
//	aten::floor_divide_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
func FloorDivideInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::floor_divide_.Tensor", self, other)
}

// FloorDivideScalar runs
//
//	aten::floor_divide.Scalar(Tensor self, Scalar other) -> Tensor
func FloorDivideScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::floor_divide.Scalar", self, other)
}

// FloorInPlace runs
//
//	aten::floor_(Tensor(a!) self) -> Tensor(a!)
func FloorInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::floor_", self)
}

// Fmod runs
//
//	aten::fmod.Tensor(Tensor self, Tensor other) -> Tensor
func Fmod(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::fmod.Tensor", self, other)
}

// FmodScalar runs
//
//	aten::fmod.Scalar(Tensor self, Scalar other) -> Tensor
func FmodScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::fmod.Scalar", self, other)
}

// Frac runs
//
//	aten::frac(Tensor self) -> Tensor
func Frac(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::frac", self)
}

// Full runs
//
//	aten::full(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Full[S1 Scalar](s *weft.Scope, size []int, fillValue S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::full", with(options, size, fillValue)...)
}

// FullLike runs
//
//	aten::full_like(Tensor self, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
func FullLike[S1 Scalar](s *weft.Scope, self *weft.Tensor, fillValue S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::full_like", with(options, self, fillValue)...)
}

// Gather runs
//
//	aten::gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor
func Gather(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::gather", with(options, self, dim, index)...)
}

// Ge runs
//
//	aten::ge.Tensor(Tensor self, Tensor other) -> Tensor
func Ge(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ge.Tensor", self, other)
}

// GeScalar runs
//
//	aten::ge.Scalar(Tensor self, Scalar other) -> Tensor
func GeScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ge.Scalar", self, other)
}

// Gelu runs
//
//	aten::gelu(Tensor self, *, str approximate="none") -> Tensor
func Gelu(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::gelu", with(options, self)...)
}

// Glu runs
//
//	aten::glu(Tensor self, int dim=-1) -> Tensor
func Glu(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::glu", with(options, self)...)
}

// GridSampler runs
//
//	aten::grid_sampler(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners) -> Tensor
func GridSampler(s *weft.Scope, input *weft.Tensor, grid *weft.Tensor, interpolationMode int, paddingMode int, alignCorners bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::grid_sampler", input, grid, interpolationMode, paddingMode, alignCorners)
}

// GridSampler2d runs
//
//	aten::grid_sampler_2d(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners) -> Tensor
func GridSampler2d(s *weft.Scope, input *weft.Tensor, grid *weft.Tensor, interpolationMode int, paddingMode int, alignCorners bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::grid_sampler_2d", input, grid, interpolationMode, paddingMode, alignCorners)
}

// GroupNorm runs
//
//	aten::group_norm(Tensor input, int num_groups, Tensor? weight=None, Tensor? bias=None, float eps=1.0000000000000001e-05, bool cudnn_enabled=True) -> Tensor
func GroupNorm(s *weft.Scope, input *weft.Tensor, numGroups int, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::group_norm", with(options, input, numGroups, weight, bias)...)
}

// Gru runs
//
//	aten::gru.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)
func Gru(s *weft.Scope, input *weft.Tensor, hx *weft.Tensor, params []*weft.Tensor, hasBiases bool, numLayers int, dropout float64, train bool, bidirectional bool, batchFirst bool) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::gru.input", input, hx, params, hasBiases, numLayers, dropout, train, bidirectional, batchFirst)
	return result.R0, result.R1
}

// GruCell runs
//
//	aten::gru_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> Tensor
func GruCell(s *weft.Scope, input *weft.Tensor, hx *weft.Tensor, wIh *weft.Tensor, wHh *weft.Tensor, bIh *weft.Tensor, bHh *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::gru_cell", input, hx, wIh, wHh, bIh, bHh)
}

// Gt runs
//
//	aten::gt.Tensor(Tensor self, Tensor other) -> Tensor
func Gt(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::gt.Tensor", self, other)
}

// GtScalar runs
//
//	aten::gt.Scalar(Tensor self, Scalar other) -> Tensor
func GtScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::gt.Scalar", self, other)
}

// Hardshrink runs
//
//	aten::hardshrink(Tensor self, Scalar lambd=0.5) -> Tensor
func Hardshrink(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::hardshrink", with(options, self)...)
}

// Hardsigmoid runs
//
//	aten::hardsigmoid(Tensor self) -> Tensor
func Hardsigmoid(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::hardsigmoid", self)
}

// HardsigmoidInPlace runs
//
//	aten::hardsigmoid_(Tensor(a!) self) -> Tensor(a!)
func HardsigmoidInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::hardsigmoid_", self)
}

// Hardswish runs
//
//	aten::hardswish(Tensor self) -> Tensor
func Hardswish(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::hardswish", self)
}

// HardswishInPlace runs
//
//	aten::hardswish_(Tensor(a!) self) -> Tensor(a!)
func HardswishInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::hardswish_", self)
}

// Hardtanh runs
//
//	aten::hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor
func Hardtanh(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::hardtanh", with(options, self)...)
}

// HardtanhInPlace runs
//
//	aten::hardtanh_(Tensor(a!) self, Scalar min_val=-1, Scalar max_val=1) -> Tensor(a!)
func HardtanhInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::hardtanh_", with(options, self)...)
}

// Histc runs
//
//	aten::histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor
func Histc(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::histc", with(options, self)...)
}

// Hstack runs
//
//	aten::hstack(Tensor[] tensors) -> Tensor
func Hstack(s *weft.Scope, tensors []*weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::hstack", tensors)
}

// HuberLoss runs
//
//	aten::huber_loss(Tensor self, Tensor target, int reduction=1, float delta=1.) -> Tensor
func HuberLoss(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::huber_loss", with(options, self, target)...)
}

// Im2col runs
//
//	aten::im2col(Tensor self, int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride) -> Tensor
func Im2col(s *weft.Scope, self *weft.Tensor, kernelSize []int, dilation []int, padding []int, stride []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::im2col", self, kernelSize, dilation, padding, stride)
}

// Index runs
//
//	aten::index.Tensor(Tensor self, Tensor?[] indices) -> Tensor
func Index(s *weft.Scope, self *weft.Tensor, indices []*weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index.Tensor", self, indices)
}

// IndexAdd runs
//
//	aten::index_add(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> Tensor
func IndexAdd(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, source *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_add", with(options, self, dim, index, source)...)
}

// IndexAddInPlace runs
//
//	aten::index_add_(Tensor(a!) self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> Tensor(a!)
func IndexAddInPlace(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, source *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_add_", with(options, self, dim, index, source)...)
}

// IndexCopy runs
//
//	aten::index_copy(Tensor self, int dim, Tensor index, Tensor source) -> Tensor
func IndexCopy(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, source *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_copy", self, dim, index, source)
}

// IndexCopyInPlace runs
//
//	aten::index_copy_(Tensor(a!) self, int dim, Tensor index, Tensor source) -> Tensor(a!)
func IndexCopyInPlace(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, source *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_copy_", self, dim, index, source)
}

// IndexFillIntScalar runs
//
//	aten::index_fill.int_Scalar(Tensor self, int dim, Tensor index, Scalar value) -> Tensor
func IndexFillIntScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, value S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_fill.int_Scalar", self, dim, index, value)
}

// IndexFillIntScalarInPlace runs
//
//	aten::index_fill_.int_Scalar(Tensor(a!) self, int dim, Tensor index, Scalar value) -> Tensor(a!)
func IndexFillIntScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, value S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_fill_.int_Scalar", self, dim, index, value)
}

// IndexPut runs
//
//	aten::index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor
func IndexPut(s *weft.Scope, self *weft.Tensor, indices []*weft.Tensor, values *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_put", with(options, self, indices, values)...)
}

// IndexPutInPlace runs
//
//	aten::index_put_(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor(a!)
func IndexPutInPlace(s *weft.Scope, self *weft.Tensor, indices []*weft.Tensor, values *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_put_", with(options, self, indices, values)...)
}

// IndexSelect runs
//
//	aten::index_select(Tensor self, int dim, Tensor index) -> Tensor
func IndexSelect(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::index_select", self, dim, index)
}

// Indices runs
//
//	aten::indices(Tensor self) -> Tensor
func Indices(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::indices", self)
}

// InitConvInPlace runs
//
//	aten::init_conv_(Tensor(a!) self, Tensor(b!)? bias=None) -> Tensor(a!)
func InitConvInPlace(s *weft.Scope, self *weft.Tensor, bias *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::init_conv_", self, bias)
}

// InitEmbeddingInPlace runs
//
//	aten::init_embedding_(Tensor(a!) self, int? padding_idx=None) -> Tensor(a!)
func InitEmbeddingInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::init_embedding_", with(options, self)...)
}

// InitLinearInPlace runs
//
//	aten::init_linear_(Tensor(a!) self, Tensor(b!)? bias=None) -> Tensor(a!)
func InitLinearInPlace(s *weft.Scope, self *weft.Tensor, bias *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::init_linear_", self, bias)
}

// InstanceNorm runs
//
//	aten::instance_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, bool use_input_stats, float momentum, float eps, bool cudnn_enabled) -> Tensor
func InstanceNorm(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, runningMean *weft.Tensor, runningVar *weft.Tensor, useInputStats bool, momentum float64, eps float64, cudnnEnabled bool) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::instance_norm", input, weight, bias, runningMean, runningVar, useInputStats, momentum, eps, cudnnEnabled)
}

// IsCoalesced runs
//
//	aten::is_coalesced(Tensor self) -> bool
func IsCoalesced(s *weft.Scope, self *weft.Tensor) bool {
	return weft.Apply[bool](s, "aten::is_coalesced", self)
}

// IsNonzero runs
//
//	aten::is_nonzero(Tensor self) -> bool
func IsNonzero(s *weft.Scope, self *weft.Tensor) bool {
	return weft.Apply[bool](s, "aten::is_nonzero", self)
}

// IsPinned runs
//
//	aten::is_pinned(Tensor self) -> bool
func IsPinned(s *weft.Scope, self *weft.Tensor) bool {
	return weft.Apply[bool](s, "aten::is_pinned", self)
}

// IsSparse runs
//
//	aten::is_sparse(Tensor self) -> bool
func IsSparse(s *weft.Scope, self *weft.Tensor) bool {
	return weft.Apply[bool](s, "aten::is_sparse", self)
}

// Isfinite runs
//
//	aten::isfinite(Tensor self) -> Tensor
func Isfinite(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::isfinite", self)
}

// Isin runs
//
//	aten::isin.Tensor_Tensor(Tensor elements, Tensor test_elements, *, bool assume_unique=False, bool invert=False) -> Tensor
func Isin(s *weft.Scope, elements *weft.Tensor, testElements *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::isin.Tensor_Tensor", with(options, elements, testElements)...)
}

// Isinf runs
//
//	aten::isinf(Tensor self) -> Tensor
func Isinf(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::isinf", self)
}

// Isnan runs
//
//	aten::isnan(Tensor self) -> Tensor
func Isnan(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::isnan", self)
}

// Isneginf runs
//
//	aten::isneginf(Tensor self) -> Tensor
func Isneginf(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::isneginf", self)
}

// Isposinf runs
//
//	aten::isposinf(Tensor self) -> Tensor
func Isposinf(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::isposinf", self)
}

// Item runs
//
//	aten::item(Tensor self) -> Scalar
func Item(s *weft.Scope, self *weft.Tensor) any {
	return weft.Apply[any](s, "aten::item", self)
}

// KaimingNormalInPlace runs
//
//	aten::kaiming_normal_(Tensor(a!) self, float a=0., str mode="fan_in", str nonlinearity="leaky_relu") -> Tensor(a!)
func KaimingNormalInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::kaiming_normal_", with(options, self)...)
}

// KaimingUniformInPlace runs
//
//	aten::kaiming_uniform_(Tensor(a!) self, float a=0., str mode="fan_in", str nonlinearity="leaky_relu") -> Tensor(a!)
func KaimingUniformInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::kaiming_uniform_", with(options, self)...)
}

// KlDiv runs
//
//	aten::kl_div(Tensor self, Tensor target, int reduction=1, *, bool log_target=False) -> Tensor
func KlDiv(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::kl_div", with(options, self, target)...)
}

// L1Loss runs
//
//	aten::l1_loss(Tensor self, Tensor target, int reduction=1) -> Tensor
func L1Loss(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::l1_loss", with(options, self, target)...)
}

// LayerNorm runs
//
//	aten::layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, Tensor? bias=None, float eps=1.0000000000000001e-05, bool cudnn_enable=True) -> Tensor
func LayerNorm(s *weft.Scope, input *weft.Tensor, normalizedShape []int, weight *weft.Tensor, bias *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::layer_norm", with(options, input, normalizedShape, weight, bias)...)
}

// Le runs
//
//	aten::le.Tensor(Tensor self, Tensor other) -> Tensor
func Le(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::le.Tensor", self, other)
}

// LeScalar runs
//
//	aten::le.Scalar(Tensor self, Scalar other) -> Tensor
func LeScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::le.Scalar", self, other)
}

// LeakyRelu runs
//
//	aten::leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor
func LeakyRelu(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::leaky_relu", with(options, self)...)
}

// LeakyReluInPlace runs
//
//	aten::leaky_relu_(Tensor(a!) self, Scalar negative_slope=0.01) -> Tensor(a!)
func LeakyReluInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::leaky_relu_", with(options, self)...)
}

// Lerp runs
//
//	aten::lerp.Tensor(Tensor self, Tensor end, Tensor weight) -> Tensor
func Lerp(s *weft.Scope, self *weft.Tensor, end *weft.Tensor, weight *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::lerp.Tensor", self, end, weight)
}

// LerpScalar runs
//
//	aten::lerp.Scalar(Tensor self, Tensor end, Scalar weight) -> Tensor
func LerpScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, end *weft.Tensor, weight S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::lerp.Scalar", self, end, weight)
}

// LerpScalarInPlace runs
//
//	aten::lerp_.Scalar(Tensor(a!) self, Tensor end, Scalar weight) -> Tensor(a!)
func LerpScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, end *weft.Tensor, weight S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::lerp_.Scalar", self, end, weight)
}

// LinalgNorm runs
//
//	aten::linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
func LinalgNorm(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::linalg_norm", with(options, self)...)
}

// LinalgVectorNorm runs
//
//	aten::linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
func LinalgVectorNorm(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::linalg_vector_norm", with(options, self)...)
}

// Linear runs
//
//	aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor
func Linear(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::linear", input, weight, bias)
}

// Linspace runs
//
//	aten::linspace(Scalar start, Scalar end, int steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Linspace[S1, S2 Scalar](s *weft.Scope, start S1, end S2, steps int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::linspace", with(options, start, end, steps)...)
}

// Log runs
//
//	aten::log(Tensor self) -> Tensor
func Log(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log", self)
}

// Log10 runs
//
//	aten::log10(Tensor self) -> Tensor
func Log10(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log10", self)
}

// Log1p runs
//
//	aten::log1p(Tensor self) -> Tensor
func Log1p(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log1p", self)
}

// Log1pInPlace runs
//
//	aten::log1p_(Tensor(a!) self) -> Tensor(a!)
func Log1pInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log1p_", self)
}

// Log2 runs
//
//	aten::log2(Tensor self) -> Tensor
func Log2(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log2", self)
}

// LogInPlace runs
//
//	aten::log_(Tensor(a!) self) -> Tensor(a!)
func LogInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log_", self)
}

// LogSigmoid runs
//
//	aten::log_sigmoid(Tensor self) -> Tensor
func LogSigmoid(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log_sigmoid", self)
}

// LogSoftmax runs
//
//	aten::log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
func LogSoftmax(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::log_softmax.int", with(options, self, dim)...)
}

// Logaddexp runs
//
//	aten::logaddexp(Tensor self, Tensor other) -> Tensor
func Logaddexp(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logaddexp", self, other)
}

// LogicalAnd runs
//
//	aten::logical_and(Tensor self, Tensor other) -> Tensor
func LogicalAnd(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logical_and", self, other)
}

// LogicalAndInPlace runs
//
//	aten::logical_and_(Tensor(a!) self, Tensor other) -> Tensor(a!)
func LogicalAndInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logical_and_", self, other)
}

// LogicalNot runs
//
//	aten::logical_not(Tensor self) -> Tensor
func LogicalNot(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logical_not", self)
}

// LogicalNotInPlace runs
//
//	aten::logical_not_(Tensor(a!) self) -> Tensor(a!)
func LogicalNotInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logical_not_", self)
}

// LogicalOr runs
//
//	aten::logical_or(Tensor self, Tensor other) -> Tensor
func LogicalOr(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logical_or", self, other)
}

// LogicalOrInPlace runs
//
//	aten::logical_or_(Tensor(a!) self, Tensor other) -> Tensor(a!)
func LogicalOrInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logical_or_", self, other)
}

// LogicalXor runs
//
//	aten::logical_xor(Tensor self, Tensor other) -> Tensor
func LogicalXor(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logical_xor", self, other)
}

// Logit runs
//
//	aten::logit(Tensor self, float? eps=None) -> Tensor
func Logit(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logit", with(options, self)...)
}

// Logsumexp runs
//
//	aten::logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor
func Logsumexp(s *weft.Scope, self *weft.Tensor, dim []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::logsumexp", with(options, self, dim)...)
}

// Lstm runs
//
//	aten::lstm.input(Tensor input, Tensor[] hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor, Tensor)
func Lstm(s *weft.Scope, input *weft.Tensor, hx []*weft.Tensor, params []*weft.Tensor, hasBiases bool, numLayers int, dropout float64, train bool, bidirectional bool, batchFirst bool) (*weft.Tensor, *weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
		R2 *weft.Tensor
	}](s, "aten::lstm.input", input, hx, params, hasBiases, numLayers, dropout, train, bidirectional, batchFirst)
	return result.R0, result.R1, result.R2
}

// LstmCell runs
//
//	aten::lstm_cell(Tensor input, Tensor[] hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> (Tensor, Tensor)
func LstmCell(s *weft.Scope, input *weft.Tensor, hx []*weft.Tensor, wIh *weft.Tensor, wHh *weft.Tensor, bIh *weft.Tensor, bHh *weft.Tensor) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::lstm_cell", input, hx, wIh, wHh, bIh, bHh)
	return result.R0, result.R1
}

// Lt runs
//
//	aten::lt.Tensor(Tensor self, Tensor other) -> Tensor
func Lt(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::lt.Tensor", self, other)
}

// LtScalar runs
//
//	aten::lt.Scalar(Tensor self, Scalar other) -> Tensor
func LtScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::lt.Scalar", self, other)
}

// MSELoss runs
//
//	aten::mse_loss(Tensor self, Tensor target, int reduction=1) -> Tensor
func MSELoss(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mse_loss", with(options, self, target)...)
}

// MT runs
//
//	aten::mT(Tensor(a) self) -> Tensor(a)
func MT(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mT", self)
}

// ManualSeed runs
//
//	aten::manual_seed(int seed) -> ()
func ManualSeed(s *weft.Scope, seed int) {
	weft.Apply[any](s, "aten::manual_seed", seed)
}

// MarginRankingLoss runs
//
//	aten::margin_ranking_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int reduction=1) -> Tensor
func MarginRankingLoss(s *weft.Scope, input1 *weft.Tensor, input2 *weft.Tensor, target *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::margin_ranking_loss", with(options, input1, input2, target)...)
}

// MaskedFill runs
//
//	aten::masked_fill.Tensor(Tensor self, Tensor mask, Tensor value) -> Tensor
func MaskedFill(s *weft.Scope, self *weft.Tensor, mask *weft.Tensor, value *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::masked_fill.Tensor", self, mask, value)
}

// MaskedFillInPlace runs
//
//	aten::masked_fill_.Tensor(Tensor(a!) self, Tensor mask, Tensor value) -> Tensor(a!)
func MaskedFillInPlace(s *weft.Scope, self *weft.Tensor, mask *weft.Tensor, value *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::masked_fill_.Tensor", self, mask, value)
}

// MaskedFillScalar runs
//
//	aten::masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> Tensor
func MaskedFillScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, mask *weft.Tensor, value S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::masked_fill.Scalar", self, mask, value)
}

// MaskedFillScalarInPlace runs
//
//	aten::masked_fill_.Scalar(Tensor(a!) self, Tensor mask, Scalar value) -> Tensor(a!)
func MaskedFillScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, mask *weft.Tensor, value S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::masked_fill_.Scalar", self, mask, value)
}

// MaskedScatter runs
//
//	aten::masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor
func MaskedScatter(s *weft.Scope, self *weft.Tensor, mask *weft.Tensor, source *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::masked_scatter", self, mask, source)
}

// MaskedScatterInPlace runs
//
//	aten::masked_scatter_(Tensor(a!) self, Tensor mask, Tensor source) -> Tensor(a!)
func MaskedScatterInPlace(s *weft.Scope, self *weft.Tensor, mask *weft.Tensor, source *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::masked_scatter_", self, mask, source)
}

// MaskedSelect runs
//
//	aten::masked_select(Tensor self, Tensor mask) -> Tensor
func MaskedSelect(s *weft.Scope, self *weft.Tensor, mask *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::masked_select", self, mask)
}

// Matmul runs
//
//	aten::matmul(Tensor self, Tensor other) -> Tensor
func Matmul(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::matmul", self, other)
}

// Max runs
//
//	aten::max(Tensor self) -> Tensor
func Max(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::max", self)
}

// MaxDim runs
//
//	aten::max.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
func MaxDim(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::max.dim", with(options, self, dim)...)
	return result.R0, result.R1
}

// MaxOther runs
//
//	aten::max.other(Tensor self, Tensor other) -> Tensor
func MaxOther(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::max.other", self, other)
}

// MaxPool1d runs
//
//	aten::max_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], int[1] dilation=[1], bool ceil_mode=False) -> Tensor
func MaxPool1d(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::max_pool1d", with(options, self, kernelSize)...)
}

// MaxPool1dWithIndices runs
//
//	aten::max_pool1d_with_indices(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], int[1] dilation=[1], bool ceil_mode=False) -> (Tensor, Tensor)
func MaxPool1dWithIndices(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::max_pool1d_with_indices", with(options, self, kernelSize)...)
	return result.R0, result.R1
}

// MaxPool2d runs
//
//	aten::max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> Tensor
func MaxPool2d(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::max_pool2d", with(options, self, kernelSize)...)
}

// MaxPool2dWithIndices runs
//
//	aten::max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)
func MaxPool2dWithIndices(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::max_pool2d_with_indices", with(options, self, kernelSize)...)
	return result.R0, result.R1
}

// MaxPool3d runs
//
//	aten::max_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, int[3] dilation=1, bool ceil_mode=False) -> Tensor
func MaxPool3d(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::max_pool3d", with(options, self, kernelSize)...)
}

// MaxPool3dWithIndices runs
//
//	aten::max_pool3d_with_indices(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, int[3] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)
func MaxPool3dWithIndices(s *weft.Scope, self *weft.Tensor, kernelSize []int, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::max_pool3d_with_indices", with(options, self, kernelSize)...)
	return result.R0, result.R1
}

// Maximum runs
//
//	aten::maximum(Tensor self, Tensor other) -> Tensor
func Maximum(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::maximum", self, other)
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

// Meshgrid runs
//
//	aten::meshgrid(Tensor[] tensors) -> Tensor[]
func Meshgrid(s *weft.Scope, tensors []*weft.Tensor) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::meshgrid", tensors)
}

// MeshgridIndexing runs
//
//	aten::meshgrid.indexing(Tensor[] tensors, *, str indexing) -> Tensor[]
func MeshgridIndexing(s *weft.Scope, tensors []*weft.Tensor, indexing string) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::meshgrid.indexing", tensors, weft.Kw("indexing", indexing))
}

// Min runs
//
//	aten::min(Tensor self) -> Tensor
func Min(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::min", self)
}

// MinDim runs
//
//	aten::min.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
func MinDim(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::min.dim", with(options, self, dim)...)
	return result.R0, result.R1
}

// MinOther runs
//
//	aten::min.other(Tensor self, Tensor other) -> Tensor
func MinOther(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::min.other", self, other)
}

// Minimum runs
//
//	aten::minimum(Tensor self, Tensor other) -> Tensor
func Minimum(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::minimum", self, other)
}

// Mish runs
//
//	aten::mish(Tensor self) -> Tensor
func Mish(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mish", self)
}

// MishInPlace runs
//
//	aten::mish_(Tensor(a!) self) -> Tensor(a!)
func MishInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mish_", self)
}

// Mm runs
//
//	aten::mm(Tensor self, Tensor mat2) -> Tensor
func Mm(s *weft.Scope, self *weft.Tensor, mat2 *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mm", self, mat2)
}

// Moveaxis runs
//
//	aten::moveaxis.int(Tensor(a) self, int source, int destination) -> Tensor(a)
func Moveaxis(s *weft.Scope, self *weft.Tensor, source int, destination int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::moveaxis.int", self, source, destination)
}

// Movedim runs
//
//	aten::movedim.int(Tensor(a) self, int source, int destination) -> Tensor(a)
func Movedim(s *weft.Scope, self *weft.Tensor, source int, destination int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::movedim.int", self, source, destination)
}

// MovedimIntlist runs
//
//	aten::movedim.intlist(Tensor(a) self, int[] source, int[] destination) -> Tensor(a)
func MovedimIntlist(s *weft.Scope, self *weft.Tensor, source []int, destination []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::movedim.intlist", self, source, destination)
}

// Mul runs
//
//	aten::mul.Tensor(Tensor self, Tensor other) -> Tensor
func Mul(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mul.Tensor", self, other)
}

// MulInPlace runs
//
//	aten::mul_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
func MulInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mul_.Tensor", self, other)
}

// MulScalar runs
//
//	aten::mul.Scalar(Tensor self, Scalar other) -> Tensor
func MulScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mul.Scalar", self, other)
}

// MulScalarInPlace runs
//
//	aten::mul_.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)
func MulScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mul_.Scalar", self, other)
}

// Multinomial runs
//
//	aten::multinomial(Tensor self, SymInt num_samples, bool replacement=False) -> Tensor
func Multinomial(s *weft.Scope, self *weft.Tensor, numSamples int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::multinomial", with(options, self, numSamples)...)
}

// Mv runs
//
//	aten::mv(Tensor self, Tensor vec) -> Tensor
func Mv(s *weft.Scope, self *weft.Tensor, vec *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::mv", self, vec)
}

// NLLLoss runs
//
//	aten::nll_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100) -> Tensor
func NLLLoss(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, weight *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::nll_loss", with(options, self, target, weight)...)
}

// NLLLossNd runs
//
//	aten::nll_loss_nd(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt ignore_index=-100) -> Tensor
func NLLLossNd(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, weight *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::nll_loss_nd", with(options, self, target, weight)...)
}

// NanToNum runs
//
//	aten::nan_to_num(Tensor self, float? nan=None, float? posinf=None, float? neginf=None) -> Tensor
func NanToNum(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::nan_to_num", with(options, self)...)
}

// NanToNumInPlace runs
//
//	aten::nan_to_num_(Tensor(a!) self, float? nan=None, float? posinf=None, float? neginf=None) -> Tensor(a!)
func NanToNumInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::nan_to_num_", with(options, self)...)
}

// Narrow runs
//
//	aten::narrow(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)
func Narrow(s *weft.Scope, self *weft.Tensor, dim int, start int, length int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::narrow", self, dim, start, length)
}

// NativeBatchNorm runs
//
//	aten::native_batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor)
func NativeBatchNorm(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, runningMean *weft.Tensor, runningVar *weft.Tensor, training bool, momentum float64, eps float64) (*weft.Tensor, *weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
		R2 *weft.Tensor
	}](s, "aten::native_batch_norm", input, weight, bias, runningMean, runningVar, training, momentum, eps)
	return result.R0, result.R1, result.R2
}

// NativeDropout runs
//
//	aten::native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)
func NativeDropout(s *weft.Scope, input *weft.Tensor, p float64, train *bool) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::native_dropout", input, p, train)
	return result.R0, result.R1
}

// NativeGroupNorm runs
//
//	aten::native_group_norm(Tensor input, Tensor? weight, Tensor? bias, SymInt N, SymInt C, SymInt HxW, int group, float eps) -> (Tensor, Tensor, Tensor)
func NativeGroupNorm(s *weft.Scope, input *weft.Tensor, weight *weft.Tensor, bias *weft.Tensor, n int, c int, hxw int, group int, eps float64) (*weft.Tensor, *weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
		R2 *weft.Tensor
	}](s, "aten::native_group_norm", input, weight, bias, n, c, hxw, group, eps)
	return result.R0, result.R1, result.R2
}

// NativeLayerNorm runs
//
//	aten::native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, float eps) -> (Tensor, Tensor, Tensor)
func NativeLayerNorm(s *weft.Scope, input *weft.Tensor, normalizedShape []int, weight *weft.Tensor, bias *weft.Tensor, eps float64) (*weft.Tensor, *weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
		R2 *weft.Tensor
	}](s, "aten::native_layer_norm", input, normalizedShape, weight, bias, eps)
	return result.R0, result.R1, result.R2
}

// Ne runs
//
//	aten::ne.Tensor(Tensor self, Tensor other) -> Tensor
func Ne(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ne.Tensor", self, other)
}

// NeScalar runs
//
//	aten::ne.Scalar(Tensor self, Scalar other) -> Tensor
func NeScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ne.Scalar", self, other)
}

// Neg runs
//
//	aten::neg(Tensor self) -> Tensor
func Neg(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::neg", self)
}

// NegInPlace runs
//
//	aten::neg_(Tensor(a!) self) -> Tensor(a!)
func NegInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::neg_", self)
}

// NewEmpty runs
//
//	aten::new_empty(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func NewEmpty(s *weft.Scope, self *weft.Tensor, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::new_empty", with(options, self, size)...)
}

// NewEmptyStrided runs
//
//	aten::new_empty_strided(Tensor self, SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func NewEmptyStrided(s *weft.Scope, self *weft.Tensor, size []int, stride []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::new_empty_strided", with(options, self, size, stride)...)
}

// NewFull runs
//
//	aten::new_full(Tensor self, SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func NewFull[S1 Scalar](s *weft.Scope, self *weft.Tensor, size []int, fillValue S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::new_full", with(options, self, size, fillValue)...)
}

// NewOnes runs
//
//	aten::new_ones(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func NewOnes(s *weft.Scope, self *weft.Tensor, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::new_ones", with(options, self, size)...)
}

// NewZeros runs
//
//	aten::new_zeros(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func NewZeros(s *weft.Scope, self *weft.Tensor, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::new_zeros", with(options, self, size)...)
}

// Nonzero runs
//
//	aten::nonzero(Tensor self) -> Tensor
func Nonzero(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::nonzero", self)
}

// NormScalar runs
//
//	aten::norm.Scalar(Tensor self, Scalar p=2) -> Tensor
func NormScalar(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::norm.Scalar", with(options, self)...)
}

// NormScalarOptDim runs
//
//	aten::norm.ScalarOpt_dim(Tensor self, Scalar? p, int[1] dim, bool keepdim=False) -> Tensor
func NormScalarOptDim(s *weft.Scope, self *weft.Tensor, p any, dim []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::norm.ScalarOpt_dim", with(options, self, p, dim)...)
}

// NormalFunctional runs
//
//	aten::normal_functional(Tensor self, float mean=0., float std=1.) -> Tensor
func NormalFunctional(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::normal_functional", with(options, self)...)
}

// NormalInPlace runs
//
//	aten::normal_(Tensor(a!) self, float mean=0., float std=1.) -> Tensor(a!)
func NormalInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::normal_", with(options, self)...)
}

// OneHot runs
//
//	aten::one_hot(Tensor self, int num_classes=-1) -> Tensor
func OneHot(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::one_hot", with(options, self)...)
}

// Ones runs
//
//	aten::ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Ones(s *weft.Scope, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ones", with(options, size)...)
}

// OnesLike runs
//
//	aten::ones_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
func OnesLike(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ones_like", with(options, self)...)
}

// Outer runs
//
//	aten::outer(Tensor self, Tensor vec2) -> Tensor
func Outer(s *weft.Scope, self *weft.Tensor, vec2 *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::outer", self, vec2)
}

// Pad runs
//
//	aten::pad(Tensor self, SymInt[] pad, str mode="constant", float? value=None) -> Tensor
func Pad(s *weft.Scope, self *weft.Tensor, pad []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pad", with(options, self, pad)...)
}

// PairwiseDistance runs
//
//	aten::pairwise_distance(Tensor x1, Tensor x2, float p=2., float eps=9.9999999999999995e-07, bool keepdim=False) -> Tensor
func PairwiseDistance(s *weft.Scope, x1 *weft.Tensor, x2 *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pairwise_distance", with(options, x1, x2)...)
}

// Pdist runs
//
//	aten::pdist(Tensor self, float p=2.) -> Tensor
func Pdist(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pdist", with(options, self)...)
}

// Permute runs
//
//	aten::permute(Tensor(a) self, int[] dims) -> Tensor(a)
func Permute(s *weft.Scope, self *weft.Tensor, dims []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::permute", self, dims)
}

// PinMemory runs
//
//	aten::pin_memory(Tensor self) -> Tensor
func PinMemory(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pin_memory", self)
}

// PixelShuffle runs
//
//	aten::pixel_shuffle(Tensor self, int upscale_factor) -> Tensor
func PixelShuffle(s *weft.Scope, self *weft.Tensor, upscaleFactor int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pixel_shuffle", self, upscaleFactor)
}

// PixelUnshuffle runs
//
//	aten::pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor
func PixelUnshuffle(s *weft.Scope, self *weft.Tensor, downscaleFactor int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pixel_unshuffle", self, downscaleFactor)
}

// Pow runs
//
//	aten::pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor
func Pow(s *weft.Scope, self *weft.Tensor, exponent *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pow.Tensor_Tensor", self, exponent)
}

// PowInPlace runs
//
//	aten::pow_.Tensor(Tensor(a!) self, Tensor exponent) -> Tensor(a!)
func PowInPlace(s *weft.Scope, self *weft.Tensor, exponent *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pow_.Tensor", self, exponent)
}

// PowScalar runs
//
//	aten::pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor
func PowScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, exponent S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pow.Tensor_Scalar", self, exponent)
}

// PowScalarInPlace runs
//
//	aten::pow_.Scalar(Tensor(a!) self, Scalar exponent) -> Tensor(a!)
func PowScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, exponent S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pow_.Scalar", self, exponent)
}

// Prelu runs
//
//	aten::prelu(Tensor self, Tensor weight) -> Tensor
func Prelu(s *weft.Scope, self *weft.Tensor, weight *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::prelu", self, weight)
}

// Prod runs
//
//	aten::prod(Tensor self, *, ScalarType? dtype=None) -> Tensor
func Prod(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::prod", with(options, self)...)
}

// ProdDimInt runs
//
//	aten::prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
func ProdDimInt(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::prod.dim_int", with(options, self, dim)...)
}

// RMSNorm runs
//
//	aten::rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? eps=None) -> Tensor
func RMSNorm(s *weft.Scope, input *weft.Tensor, normalizedShape []int, weight *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rms_norm", with(options, input, normalizedShape, weight)...)
}

// Rand runs
//
//	aten::rand(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Rand(s *weft.Scope, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rand", with(options, size)...)
}

// RandLike runs
//
//	aten::rand_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
func RandLike(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rand_like", with(options, self)...)
}

// Randint runs
//
//	aten::randint(SymInt high, SymInt[] size, *, ScalarType? dtype=4, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Randint(s *weft.Scope, high int, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::randint", with(options, high, size)...)
}

// RandintLow runs
//
//	aten::randint.low(SymInt low, SymInt high, SymInt[] size, *, ScalarType? dtype=4, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func RandintLow(s *weft.Scope, low int, high int, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::randint.low", with(options, low, high, size)...)
}

// Randn runs
//
//	aten::randn(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Randn(s *weft.Scope, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::randn", with(options, size)...)
}

// RandnLike runs
//
//	aten::randn_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
func RandnLike(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::randn_like", with(options, self)...)
}

// Randperm runs
//
//	aten::randperm(SymInt n, *, ScalarType? dtype=4, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Randperm(s *weft.Scope, n int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::randperm", with(options, n)...)
}

// Ravel runs
//
//	aten::ravel(Tensor(a) self) -> Tensor(a)
func Ravel(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::ravel", self)
}

// Reciprocal runs
//
//	aten::reciprocal(Tensor self) -> Tensor
func Reciprocal(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::reciprocal", self)
}

// ReciprocalInPlace runs
//
//	aten::reciprocal_(Tensor(a!) self) -> Tensor(a!)
func ReciprocalInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::reciprocal_", self)
}

// ReflectionPad1d runs
//
//	aten::reflection_pad1d(Tensor self, SymInt[2] padding) -> Tensor
func ReflectionPad1d(s *weft.Scope, self *weft.Tensor, padding []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::reflection_pad1d", self, padding)
}

// ReflectionPad2d runs
//
//	aten::reflection_pad2d(Tensor self, SymInt[4] padding) -> Tensor
func ReflectionPad2d(s *weft.Scope, self *weft.Tensor, padding []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::reflection_pad2d", self, padding)
}

// ReflectionPad3d runs
//
//	aten::reflection_pad3d(Tensor self, SymInt[6] padding) -> Tensor
func ReflectionPad3d(s *weft.Scope, self *weft.Tensor, padding []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::reflection_pad3d", self, padding)
}

// Relu runs
//
//	aten::relu(Tensor self) -> Tensor
func Relu(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::relu", self)
}

// Relu6 runs
//
//	aten::relu6(Tensor self) -> Tensor
func Relu6(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::relu6", self)
}

// Relu6InPlace runs
//
//	aten::relu6_(Tensor(a!) self) -> Tensor(a!)
func Relu6InPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::relu6_", self)
}

// ReluInPlace runs
//
//	aten::relu_(Tensor(a!) self) -> Tensor(a!)
func ReluInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::relu_", self)
}

// Remainder runs
//
//	aten::remainder.Tensor(Tensor self, Tensor other) -> Tensor
func Remainder(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::remainder.Tensor", self, other)
}

// RemainderInPlace runs
//
//	aten::remainder_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
func RemainderInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::remainder_.Tensor", self, other)
}

// RemainderScalar runs
//
//	aten::remainder.Scalar(Tensor self, Scalar other) -> Tensor
func RemainderScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::remainder.Scalar", self, other)
}

// RemainderScalarInPlace runs
//
//	aten::remainder_.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)
func RemainderScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::remainder_.Scalar", self, other)
}

// Repeat runs
//
//	aten::repeat(Tensor self, SymInt[] repeats) -> Tensor
func Repeat(s *weft.Scope, self *weft.Tensor, repeats []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::repeat", self, repeats)
}

// RepeatInterleave runs
//
//	aten::repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor
func RepeatInterleave(s *weft.Scope, repeats *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::repeat_interleave.Tensor", with(options, repeats)...)
}

// RepeatInterleaveSelfInt runs
//
//	aten::repeat_interleave.self_int(Tensor self, SymInt repeats, int? dim=None, *, SymInt? output_size=None) -> Tensor
func RepeatInterleaveSelfInt(s *weft.Scope, self *weft.Tensor, repeats int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::repeat_interleave.self_int", with(options, self, repeats)...)
}

// RepeatInterleaveSelfTensor runs
//
//	aten::repeat_interleave.self_Tensor(Tensor self, Tensor repeats, int? dim=None, *, SymInt? output_size=None) -> Tensor
func RepeatInterleaveSelfTensor(s *weft.Scope, self *weft.Tensor, repeats *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::repeat_interleave.self_Tensor", with(options, self, repeats)...)
}

// ReplicationPad1d runs
//
//	aten::replication_pad1d(Tensor self, SymInt[2] padding) -> Tensor
func ReplicationPad1d(s *weft.Scope, self *weft.Tensor, padding []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::replication_pad1d", self, padding)
}

// ReplicationPad2d runs
//
//	aten::replication_pad2d(Tensor self, SymInt[4] padding) -> Tensor
func ReplicationPad2d(s *weft.Scope, self *weft.Tensor, padding []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::replication_pad2d", self, padding)
}

// ReplicationPad3d runs
//
//	aten::replication_pad3d(Tensor self, SymInt[6] padding) -> Tensor
func ReplicationPad3d(s *weft.Scope, self *weft.Tensor, padding []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::replication_pad3d", self, padding)
}

// Reshape runs
//
//	aten::reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)
func Reshape(s *weft.Scope, self *weft.Tensor, shape []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::reshape", self, shape)
}

// ReshapeAs runs
//
//	aten::reshape_as(Tensor(a) self, Tensor other) -> Tensor(a)
func ReshapeAs(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::reshape_as", self, other)
}

// RnnRelu runs
//
//	aten::rnn_relu.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)
func RnnRelu(s *weft.Scope, input *weft.Tensor, hx *weft.Tensor, params []*weft.Tensor, hasBiases bool, numLayers int, dropout float64, train bool, bidirectional bool, batchFirst bool) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::rnn_relu.input", input, hx, params, hasBiases, numLayers, dropout, train, bidirectional, batchFirst)
	return result.R0, result.R1
}

// RnnReluCell runs
//
//	aten::rnn_relu_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> Tensor
func RnnReluCell(s *weft.Scope, input *weft.Tensor, hx *weft.Tensor, wIh *weft.Tensor, wHh *weft.Tensor, bIh *weft.Tensor, bHh *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rnn_relu_cell", input, hx, wIh, wHh, bIh, bHh)
}

// RnnTanh runs
//
//	aten::rnn_tanh.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)
func RnnTanh(s *weft.Scope, input *weft.Tensor, hx *weft.Tensor, params []*weft.Tensor, hasBiases bool, numLayers int, dropout float64, train bool, bidirectional bool, batchFirst bool) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::rnn_tanh.input", input, hx, params, hasBiases, numLayers, dropout, train, bidirectional, batchFirst)
	return result.R0, result.R1
}

// RnnTanhCell runs
//
//	aten::rnn_tanh_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> Tensor
func RnnTanhCell(s *weft.Scope, input *weft.Tensor, hx *weft.Tensor, wIh *weft.Tensor, wHh *weft.Tensor, bIh *weft.Tensor, bHh *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rnn_tanh_cell", input, hx, wIh, wHh, bIh, bHh)
}

// Roll runs
//
//	aten::roll(Tensor self, SymInt[1] shifts, int[1] dims=[]) -> Tensor
func Roll(s *weft.Scope, self *weft.Tensor, shifts []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::roll", with(options, self, shifts)...)
}

// Round runs
//
//	aten::round(Tensor self) -> Tensor
func Round(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::round", self)
}

// RoundDecimals runs
//
//	aten::round.decimals(Tensor self, *, int decimals) -> Tensor
func RoundDecimals(s *weft.Scope, self *weft.Tensor, decimals int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::round.decimals", self, weft.Kw("decimals", decimals))
}

// RoundInPlace runs
//
//	aten::round_(Tensor(a!) self) -> Tensor(a!)
func RoundInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::round_", self)
}

// Rsqrt runs
//
//	aten::rsqrt(Tensor self) -> Tensor
func Rsqrt(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rsqrt", self)
}

// RsqrtInPlace runs
//
//	aten::rsqrt_(Tensor(a!) self) -> Tensor(a!)
func RsqrtInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rsqrt_", self)
}

// Rsub runs
//
//	aten::rsub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
func Rsub(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rsub.Tensor", with(options, self, other)...)
}

// RsubScalar runs
//
//	aten::rsub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
func RsubScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::rsub.Scalar", with(options, self, other)...)
}

// ScalarPow runs
//
//	aten::pow.Scalar(Scalar self, Tensor exponent) -> Tensor
func ScalarPow[S1 Scalar](s *weft.Scope, self S1, exponent *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::pow.Scalar", self, exponent)
}

// ScalarTensor runs
//
//	aten::scalar_tensor(Scalar s, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func ScalarTensor[S1 Scalar](s *weft.Scope, sArg S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scalar_tensor", with(options, sArg)...)
}

// ScaledDotProductAttention runs
//
//	aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, float dropout_p=0., bool is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor
func ScaledDotProductAttention(s *weft.Scope, query *weft.Tensor, key *weft.Tensor, value *weft.Tensor, attnMask *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scaled_dot_product_attention", with(options, query, key, value, attnMask)...)
}

// ScatterAdd runs
//
//	aten::scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
func ScatterAdd(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, src *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scatter_add", self, dim, index, src)
}

// ScatterAddInPlace runs
//
//	aten::scatter_add_(Tensor(a!) self, int dim, Tensor index, Tensor src) -> Tensor(a!)
func ScatterAddInPlace(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, src *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scatter_add_", self, dim, index, src)
}

// ScatterReduceTwo runs
//
//	aten::scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True) -> Tensor
func ScatterReduceTwo(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, src *weft.Tensor, reduce string, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scatter_reduce.two", with(options, self, dim, index, src, reduce)...)
}

// ScatterReduceTwoInPlace runs
//
//	aten::scatter_reduce_.two(Tensor(a!) self, int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True) -> Tensor(a!)
func ScatterReduceTwoInPlace(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, src *weft.Tensor, reduce string, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scatter_reduce_.two", with(options, self, dim, index, src, reduce)...)
}

// ScatterSrc runs
//
//	aten::scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
func ScatterSrc(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, src *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scatter.src", self, dim, index, src)
}

// ScatterSrcInPlace runs
//
//	aten::scatter_.src(Tensor(a!) self, int dim, Tensor index, Tensor src) -> Tensor(a!)
func ScatterSrcInPlace(s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, src *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scatter_.src", self, dim, index, src)
}

// ScatterValue runs
//
//	aten::scatter.value(Tensor self, int dim, Tensor index, Scalar value) -> Tensor
func ScatterValue[S1 Scalar](s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, value S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scatter.value", self, dim, index, value)
}

// ScatterValueInPlace runs
//
//	aten::scatter_.value(Tensor(a!) self, int dim, Tensor index, Scalar value) -> Tensor(a!)
func ScatterValueInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, dim int, index *weft.Tensor, value S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::scatter_.value", self, dim, index, value)
}

// Searchsorted runs
//
//	aten::searchsorted.Tensor(Tensor sorted_sequence, Tensor self, *, bool out_int32=False, bool right=False, str? side=None, Tensor? sorter=None) -> Tensor
func Searchsorted(s *weft.Scope, sortedSequence *weft.Tensor, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::searchsorted.Tensor", with(options, sortedSequence, self)...)
}

// Select runs
//
//	aten::select.int(Tensor(a) self, int dim, SymInt index) -> Tensor(a)
func Select(s *weft.Scope, self *weft.Tensor, dim int, index int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::select.int", self, dim, index)
}

// SelectScatter runs
//
//	aten::select_scatter(Tensor self, Tensor src, int dim, SymInt index) -> Tensor
func SelectScatter(s *weft.Scope, self *weft.Tensor, src *weft.Tensor, dim int, index int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::select_scatter", self, src, dim, index)
}

// Selu runs
//
//	aten::selu(Tensor self) -> Tensor
func Selu(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::selu", self)
}

// SeluInPlace runs
//
//	aten::selu_(Tensor(a!) self) -> Tensor(a!)
func SeluInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::selu_", self)
}

// Sgn runs
//
//	aten::sgn(Tensor self) -> Tensor
func Sgn(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sgn", self)
}

// Sigmoid runs
//
//	aten::sigmoid(Tensor self) -> Tensor
func Sigmoid(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sigmoid", self)
}

// SigmoidInPlace runs
//
//	aten::sigmoid_(Tensor(a!) self) -> Tensor(a!)
func SigmoidInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sigmoid_", self)
}

// Sign runs
//
//	aten::sign(Tensor self) -> Tensor
func Sign(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sign", self)
}

// Silu runs
//
//	aten::silu(Tensor self) -> Tensor
func Silu(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::silu", self)
}

// SiluInPlace runs
//
//	aten::silu_(Tensor(a!) self) -> Tensor(a!)
func SiluInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::silu_", self)
}

// Sin runs
//
//	aten::sin(Tensor self) -> Tensor
func Sin(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sin", self)
}

// SinInPlace runs
//
//	aten::sin_(Tensor(a!) self) -> Tensor(a!)
func SinInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sin_", self)
}

// Sinh runs
//
//	aten::sinh(Tensor self) -> Tensor
func Sinh(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sinh", self)
}

// Slice runs
//
//	aten::slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) -> Tensor(a)
func Slice(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::slice.Tensor", with(options, self)...)
}

// SliceScatter runs
//
//	aten::slice_scatter(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) -> Tensor
func SliceScatter(s *weft.Scope, self *weft.Tensor, src *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::slice_scatter", with(options, self, src)...)
}

// SmoothL1Loss runs
//
//	aten::smooth_l1_loss(Tensor self, Tensor target, int reduction=1, float beta=1.) -> Tensor
func SmoothL1Loss(s *weft.Scope, self *weft.Tensor, target *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::smooth_l1_loss", with(options, self, target)...)
}

// Softmax runs
//
//	aten::softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
func Softmax(s *weft.Scope, self *weft.Tensor, dim int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::softmax.int", with(options, self, dim)...)
}

// Softplus runs
//
//	aten::softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor
func Softplus(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::softplus", with(options, self)...)
}

// Softshrink runs
//
//	aten::softshrink(Tensor self, Scalar lambd=0.5) -> Tensor
func Softshrink(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::softshrink", with(options, self)...)
}

// Sort runs
//
//	aten::sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)
func Sort(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::sort", with(options, self)...)
	return result.R0, result.R1
}

// SortStable runs
//
//	aten::sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)
func SortStable(s *weft.Scope, self *weft.Tensor, stable *bool, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::sort.stable", with(options, self, weft.Kw("stable", stable))...)
	return result.R0, result.R1
}

// SparseCooTensorIndicesSize runs
//
//	aten::sparse_coo_tensor.indices_size(Tensor indices, Tensor values, int[] size) -> Tensor
func SparseCooTensorIndicesSize(s *weft.Scope, indices *weft.Tensor, values *weft.Tensor, size []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sparse_coo_tensor.indices_size", indices, values, size)
}

// Split runs
//
//	aten::split.Tensor(Tensor(a -> *) self, SymInt split_size, int dim=0) -> Tensor(a)[]
func Split(s *weft.Scope, self *weft.Tensor, splitSize int, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::split.Tensor", with(options, self, splitSize)...)
}

// SplitSizes runs
//
//	aten::split.sizes(Tensor(a -> *) self, SymInt[] split_size, int dim=0) -> Tensor(a)[]
func SplitSizes(s *weft.Scope, self *weft.Tensor, splitSize []int, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::split.sizes", with(options, self, splitSize)...)
}

// SplitWithSizes runs
//
//	aten::split_with_sizes(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]
func SplitWithSizes(s *weft.Scope, self *weft.Tensor, splitSizes []int, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::split_with_sizes", with(options, self, splitSizes)...)
}

// Sqrt runs
//
//	aten::sqrt(Tensor self) -> Tensor
func Sqrt(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sqrt", self)
}

// SqrtInPlace runs
//
//	aten::sqrt_(Tensor(a!) self) -> Tensor(a!)
func SqrtInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sqrt_", self)
}

// Square runs
//
//	aten::square(Tensor self) -> Tensor
func Square(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::square", self)
}

// SquareInPlace runs
//
//	aten::square_(Tensor(a!) self) -> Tensor(a!)
func SquareInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::square_", self)
}

// Squeeze runs
//
//	aten::squeeze(Tensor(a) self) -> Tensor(a)
func Squeeze(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::squeeze", self)
}

// SqueezeDim runs
//
//	aten::squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)
func SqueezeDim(s *weft.Scope, self *weft.Tensor, dim int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::squeeze.dim", self, dim)
}

// SqueezeDims runs
//
//	aten::squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)
func SqueezeDims(s *weft.Scope, self *weft.Tensor, dim []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::squeeze.dims", self, dim)
}

// Stack runs
//
//	aten::stack(Tensor[] tensors, int dim=0) -> Tensor
func Stack(s *weft.Scope, tensors []*weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::stack", with(options, tensors)...)
}

// Std runs
//
//	aten::std(Tensor self, bool unbiased=True) -> Tensor
func Std(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::std", with(options, self)...)
}

// StdCorrection runs
//
//	aten::std.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> Tensor
func StdCorrection(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::std.correction", with(options, self)...)
}

// StdDim runs
//
//	aten::std.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor
func StdDim(s *weft.Scope, self *weft.Tensor, dim *[]int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::std.dim", with(options, self, dim)...)
}

// StdMean runs
//
//	aten::std_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor)
func StdMean(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::std_mean", with(options, self)...)
	return result.R0, result.R1
}

// StdMeanCorrection runs
//
//	aten::std_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> (Tensor, Tensor)
func StdMeanCorrection(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::std_mean.correction", with(options, self)...)
	return result.R0, result.R1
}

// StdMeanDim runs
//
//	aten::std_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> (Tensor, Tensor)
func StdMeanDim(s *weft.Scope, self *weft.Tensor, dim *[]int, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::std_mean.dim", with(options, self, dim)...)
	return result.R0, result.R1
}

// Sub runs
//
//	aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
func Sub(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sub.Tensor", with(options, self, other)...)
}

// SubInPlace runs
//
//	aten::sub_.Tensor(Tensor(a!) self, Tensor other, *, Scalar alpha=1) -> Tensor(a!)
func SubInPlace(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sub_.Tensor", with(options, self, other)...)
}

// SubScalar runs
//
//	aten::sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor
func SubScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sub.Scalar", with(options, self, other)...)
}

// SubScalarInPlace runs
//
//	aten::sub_.Scalar(Tensor(a!) self, Scalar other, Scalar alpha=1) -> Tensor(a!)
func SubScalarInPlace[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::sub_.Scalar", with(options, self, other)...)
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

// Swapaxes runs
//
//	aten::swapaxes(Tensor(a) self, int axis0, int axis1) -> Tensor(a)
func Swapaxes(s *weft.Scope, self *weft.Tensor, axis0 int, axis1 int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::swapaxes", self, axis0, axis1)
}

// Swapdims runs
//
//	aten::swapdims(Tensor(a) self, int dim0, int dim1) -> Tensor(a)
func Swapdims(s *weft.Scope, self *weft.Tensor, dim0 int, dim1 int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::swapdims", self, dim0, dim1)
}

// T runs
//
//	aten::t(Tensor(a) self) -> Tensor(a)
func T(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::t", self)
}

// Take runs
//
//	aten::take(Tensor self, Tensor index) -> Tensor
func Take(s *weft.Scope, self *weft.Tensor, index *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::take", self, index)
}

// TakeAlongDim runs
//
//	aten::take_along_dim(Tensor self, Tensor indices, int? dim=None) -> Tensor
func TakeAlongDim(s *weft.Scope, self *weft.Tensor, indices *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::take_along_dim", with(options, self, indices)...)
}

// Tan runs
//
//	aten::tan(Tensor self) -> Tensor
func Tan(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::tan", self)
}

// Tanh runs
//
//	aten::tanh(Tensor self) -> Tensor
func Tanh(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::tanh", self)
}

// TanhInPlace runs
//
//	aten::tanh_(Tensor(a!) self) -> Tensor(a!)
func TanhInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::tanh_", self)
}

// TensorSplitIndices runs
//
//	aten::tensor_split.indices(Tensor(a -> *) self, SymInt[] indices, int dim=0) -> Tensor(a)[]
func TensorSplitIndices(s *weft.Scope, self *weft.Tensor, indices []int, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::tensor_split.indices", with(options, self, indices)...)
}

// TensorSplitSections runs
//
//	aten::tensor_split.sections(Tensor(a -> *) self, SymInt sections, int dim=0) -> Tensor(a)[]
func TensorSplitSections(s *weft.Scope, self *weft.Tensor, sections int, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::tensor_split.sections", with(options, self, sections)...)
}

// Tensordot runs
//
//	aten::tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor
func Tensordot(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, dimsSelf []int, dimsOther []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::tensordot", self, other, dimsSelf, dimsOther)
}

// Threshold runs
//
//	aten::threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor
func Threshold[S1, S2 Scalar](s *weft.Scope, self *weft.Tensor, threshold S1, value S2) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::threshold", self, threshold, value)
}

// ThresholdInPlace runs
//
//	aten::threshold_(Tensor(a!) self, Scalar threshold, Scalar value) -> Tensor(a!)
func ThresholdInPlace[S1, S2 Scalar](s *weft.Scope, self *weft.Tensor, threshold S1, value S2) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::threshold_", self, threshold, value)
}

// Tile runs
//
//	aten::tile(Tensor self, SymInt[] dims) -> Tensor
func Tile(s *weft.Scope, self *weft.Tensor, dims []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::tile", self, dims)
}

// To runs
//
//	aten::to.dtype(Tensor(a) self, ScalarType dtype, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)
func To(s *weft.Scope, self *weft.Tensor, dtype weft.DType, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::to.dtype", with(options, self, dtype)...)
}

// ToDense runs
//
//	aten::to_dense(Tensor self) -> Tensor
func ToDense(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::to_dense", self)
}

// ToDevice runs
//
//	aten::to.device(Tensor(a) self, Device device, ScalarType dtype, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)
func ToDevice(s *weft.Scope, self *weft.Tensor, device string, dtype weft.DType, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::to.device", with(options, self, device, dtype)...)
}

// ToDtypeLayout runs
//
//	aten::to.dtype_layout(Tensor(a) self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)
func ToDtypeLayout(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::to.dtype_layout", with(options, self)...)
}

// ToOther runs
//
//	aten::to.other(Tensor(a) self, Tensor other, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)
func ToOther(s *weft.Scope, self *weft.Tensor, other *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::to.other", with(options, self, other)...)
}

// Topk runs
//
//	aten::topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True) -> (Tensor values, Tensor indices)
func Topk(s *weft.Scope, self *weft.Tensor, k int, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::topk", with(options, self, k)...)
	return result.R0, result.R1
}

// Trace runs
//
//	aten::trace(Tensor self) -> Tensor
func Trace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::trace", self)
}

// Transpose runs
//
//	aten::transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)
func Transpose(s *weft.Scope, self *weft.Tensor, dim0 int, dim1 int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::transpose.int", self, dim0, dim1)
}

// Tril runs
//
//	aten::tril(Tensor self, SymInt diagonal=0) -> Tensor
func Tril(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::tril", with(options, self)...)
}

// TrilInPlace runs
//
//	aten::tril_(Tensor(a!) self, SymInt diagonal=0) -> Tensor(a!)
func TrilInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::tril_", with(options, self)...)
}

// TrilIndices runs
//
//	aten::tril_indices(int row, int col, int offset=0, *, ScalarType? dtype=4, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func TrilIndices(s *weft.Scope, row int, col int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::tril_indices", with(options, row, col)...)
}

// TripletMarginLoss runs
//
//	aten::triplet_margin_loss(Tensor anchor, Tensor positive, Tensor negative, float margin=1., float p=2., float eps=9.9999999999999995e-07, bool swap=False, int reduction=1) -> Tensor
func TripletMarginLoss(s *weft.Scope, anchor *weft.Tensor, positive *weft.Tensor, negative *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::triplet_margin_loss", with(options, anchor, positive, negative)...)
}

// Triu runs
//
//	aten::triu(Tensor self, SymInt diagonal=0) -> Tensor
func Triu(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::triu", with(options, self)...)
}

// TriuInPlace runs
//
//	aten::triu_(Tensor(a!) self, SymInt diagonal=0) -> Tensor(a!)
func TriuInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::triu_", with(options, self)...)
}

// TriuIndices runs
//
//	aten::triu_indices(int row, int col, int offset=0, *, ScalarType? dtype=4, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func TriuIndices(s *weft.Scope, row int, col int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::triu_indices", with(options, row, col)...)
}

// TrueDivide runs
//
//	aten::true_divide.Tensor(Tensor self, Tensor other) -> Tensor
func TrueDivide(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::true_divide.Tensor", self, other)
}

// TrueDivideScalar runs
//
//	aten::true_divide.Scalar(Tensor self, Scalar other) -> Tensor
func TrueDivideScalar[S1 Scalar](s *weft.Scope, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::true_divide.Scalar", self, other)
}

// Trunc runs
//
//	aten::trunc(Tensor self) -> Tensor
func Trunc(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::trunc", self)
}

// TypeAs runs
//
//	aten::type_as(Tensor self, Tensor other) -> Tensor
func TypeAs(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::type_as", self, other)
}

// Unbind runs
//
//	aten::unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]
func Unbind(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::unbind.int", with(options, self)...)
}

// Unflatten runs
//
//	aten::unflatten.int(Tensor(a) self, int dim, SymInt[] sizes) -> Tensor(a)
func Unflatten(s *weft.Scope, self *weft.Tensor, dim int, sizes []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::unflatten.int", self, dim, sizes)
}

// Unfold runs
//
//	aten::unfold(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)
func Unfold(s *weft.Scope, self *weft.Tensor, dimension int, size int, step int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::unfold", self, dimension, size, step)
}

// Uniform runs
//
//	aten::uniform(Tensor self, float from=0., float to=1.) -> Tensor
func Uniform(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::uniform", with(options, self)...)
}

// UniformInPlace runs
//
//	aten::uniform_(Tensor(a!) self, float from=0., float to=1.) -> Tensor(a!)
func UniformInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::uniform_", with(options, self)...)
}

// UnsafeChunk runs
//
//	aten::unsafe_chunk(Tensor self, int chunks, int dim=0) -> Tensor[]
func UnsafeChunk(s *weft.Scope, self *weft.Tensor, chunks int, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::unsafe_chunk", with(options, self, chunks)...)
}

// UnsafeSplit runs
//
//	aten::unsafe_split.Tensor(Tensor self, SymInt split_size, int dim=0) -> Tensor[]
func UnsafeSplit(s *weft.Scope, self *weft.Tensor, splitSize int, options ...weft.Keyword) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::unsafe_split.Tensor", with(options, self, splitSize)...)
}

// Unsqueeze runs
//
//	aten::unsqueeze(Tensor(a) self, int dim) -> Tensor(a)
func Unsqueeze(s *weft.Scope, self *weft.Tensor, dim int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::unsqueeze", self, dim)
}

// UpsampleBicubic2d runs
//
//	aten::upsample_bicubic2d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> Tensor
func UpsampleBicubic2d(s *weft.Scope, input *weft.Tensor, outputSize *[]int, alignCorners bool, scaleFactors *[]float64) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::upsample_bicubic2d.vec", input, outputSize, alignCorners, scaleFactors)
}

// UpsampleBilinear2d runs
//
//	aten::upsample_bilinear2d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> Tensor
func UpsampleBilinear2d(s *weft.Scope, input *weft.Tensor, outputSize *[]int, alignCorners bool, scaleFactors *[]float64) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::upsample_bilinear2d.vec", input, outputSize, alignCorners, scaleFactors)
}

// UpsampleLinear1d runs
//
//	aten::upsample_linear1d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> Tensor
func UpsampleLinear1d(s *weft.Scope, input *weft.Tensor, outputSize *[]int, alignCorners bool, scaleFactors *[]float64) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::upsample_linear1d.vec", input, outputSize, alignCorners, scaleFactors)
}

// UpsampleNearest1d runs
//
//	aten::upsample_nearest1d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
func UpsampleNearest1d(s *weft.Scope, input *weft.Tensor, outputSize *[]int, scaleFactors *[]float64) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::upsample_nearest1d.vec", input, outputSize, scaleFactors)
}

// UpsampleNearest2d runs
//
//	aten::upsample_nearest2d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
func UpsampleNearest2d(s *weft.Scope, input *weft.Tensor, outputSize *[]int, scaleFactors *[]float64) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::upsample_nearest2d.vec", input, outputSize, scaleFactors)
}

// UpsampleNearest3d runs
//
//	aten::upsample_nearest3d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor
func UpsampleNearest3d(s *weft.Scope, input *weft.Tensor, outputSize *[]int, scaleFactors *[]float64) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::upsample_nearest3d.vec", input, outputSize, scaleFactors)
}

// UpsampleTrilinear3d runs
//
//	aten::upsample_trilinear3d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> Tensor
func UpsampleTrilinear3d(s *weft.Scope, input *weft.Tensor, outputSize *[]int, alignCorners bool, scaleFactors *[]float64) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::upsample_trilinear3d.vec", input, outputSize, alignCorners, scaleFactors)
}

// Values runs
//
//	aten::values(Tensor self) -> Tensor
func Values(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::values", self)
}

// Var runs
//
//	aten::var(Tensor self, bool unbiased=True) -> Tensor
func Var(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::var", with(options, self)...)
}

// VarCorrection runs
//
//	aten::var.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> Tensor
func VarCorrection(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::var.correction", with(options, self)...)
}

// VarDim runs
//
//	aten::var.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor
func VarDim(s *weft.Scope, self *weft.Tensor, dim *[]int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::var.dim", with(options, self, dim)...)
}

// VarMean runs
//
//	aten::var_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor)
func VarMean(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::var_mean", with(options, self)...)
	return result.R0, result.R1
}

// VarMeanCorrection runs
//
//	aten::var_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> (Tensor, Tensor)
func VarMeanCorrection(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::var_mean.correction", with(options, self)...)
	return result.R0, result.R1
}

// VarMeanDim runs
//
//	aten::var_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> (Tensor, Tensor)
func VarMeanDim(s *weft.Scope, self *weft.Tensor, dim *[]int, options ...weft.Keyword) (*weft.Tensor, *weft.Tensor) {
	result := weft.Apply[struct {
		R0 *weft.Tensor
		R1 *weft.Tensor
	}](s, "aten::var_mean.dim", with(options, self, dim)...)
	return result.R0, result.R1
}

// View runs
//
//	aten::view(Tensor(a) self, SymInt[] size) -> Tensor(a)
func View(s *weft.Scope, self *weft.Tensor, size []int) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::view", self, size)
}

// ViewAs runs
//
//	aten::view_as(Tensor(a) self, Tensor other) -> Tensor(a)
func ViewAs(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::view_as", self, other)
}

// Vstack runs
//
//	aten::vstack(Tensor[] tensors) -> Tensor
func Vstack(s *weft.Scope, tensors []*weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::vstack", tensors)
}

// Where runs
//
//	aten::where.self(Tensor condition, Tensor self, Tensor other) -> Tensor
func Where(s *weft.Scope, condition *weft.Tensor, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::where.self", condition, self, other)
}

// WhereScalar runs
//
//	aten::where.Scalar(Tensor condition, Scalar self, Scalar other) -> Tensor
func WhereScalar[S1, S2 Scalar](s *weft.Scope, condition *weft.Tensor, self S1, other S2) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::where.Scalar", condition, self, other)
}

// WhereScalarOther runs
//
//	aten::where.ScalarOther(Tensor condition, Tensor self, Scalar other) -> Tensor
func WhereScalarOther[S1 Scalar](s *weft.Scope, condition *weft.Tensor, self *weft.Tensor, other S1) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::where.ScalarOther", condition, self, other)
}

// WhereScalarSelf runs
//
//	aten::where.ScalarSelf(Tensor condition, Scalar self, Tensor other) -> Tensor
func WhereScalarSelf[S1 Scalar](s *weft.Scope, condition *weft.Tensor, self S1, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::where.ScalarSelf", condition, self, other)
}

// WhereTrue runs
//
//	aten::where(Tensor condition) -> Tensor[]
func WhereTrue(s *weft.Scope, condition *weft.Tensor) []*weft.Tensor {
	return weft.Apply[[]*weft.Tensor](s, "aten::where", condition)
}

// XavierNormalInPlace runs
//
//	aten::xavier_normal_(Tensor(a!) self, float gain=1.) -> Tensor(a!)
func XavierNormalInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::xavier_normal_", with(options, self)...)
}

// XavierUniformInPlace runs
//
//	aten::xavier_uniform_(Tensor(a!) self, float gain=1.) -> Tensor(a!)
func XavierUniformInPlace(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::xavier_uniform_", with(options, self)...)
}

// Xlogy runs
//
//	aten::xlogy.Tensor(Tensor self, Tensor other) -> Tensor
func Xlogy(s *weft.Scope, self *weft.Tensor, other *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::xlogy.Tensor", self, other)
}

// ZeroInPlace runs
//
//	aten::zero_(Tensor(a!) self) -> Tensor(a!)
func ZeroInPlace(s *weft.Scope, self *weft.Tensor) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::zero_", self)
}

// Zeros runs
//
//	aten::zeros(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
func Zeros(s *weft.Scope, size []int, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::zeros", with(options, size)...)
}

// ZerosLike runs
//
//	aten::zeros_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
func ZerosLike(s *weft.Scope, self *weft.Tensor, options ...weft.Keyword) *weft.Tensor {
	return weft.Apply[*weft.Tensor](s, "aten::zeros_like", with(options, self)...)
}
