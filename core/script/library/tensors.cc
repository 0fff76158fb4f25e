// What a script does with tensors that is not an operator: asking, converting, indexing, and
// gradients within one worker.

#include "core/autograd/autograd.h"
#include "core/ops/elementwise.h"
#include "core/ops/ops.h"
#include "core/optim/clipping.h"
#include "core/script/library/intrinsics.h"
#include "core/script/library/library.h"
#include "core/script/runtime/arithmetic.h"
#include "core/script/runtime/boundary.h"
#include "core/script/runtime/task.h"

namespace weft::script {
namespace {

using Kind = Value::Kind;

// Builds a tensor from numbers in nested lists.
class TensorReader {
 public:
  explicit TensorReader(const Value& data) {
    for (const Value* part = &data; part->is_sequence(); part = &part->items()[0]) {
      shape_.push_back(static_cast<int64_t>(part->items().size()));
      if (part->items().empty()) break;
    }
    Read(data, 0);
  }

  Tensor Finish(std::optional<DType> dtype) const {
    const bool is_float = has_float_ || floats_.empty();
    const DType natural = is_float ? DType::kFloat32 : has_int_ ? DType::kInt64 : DType::kBool;
    return ops::DenseAs(is_float ? Tensor::FromData<double>(floats_, shape_)
                                 : Tensor::FromData<int64_t>(ints_, shape_),
                        dtype.value_or(natural));
  }

 private:
  void Read(const Value& part, size_t dim) {
    if (dim < shape_.size()) {
      const size_t length = part.is_sequence() ? part.items().size() : 0;
      if (!part.is_sequence() || std::cmp_not_equal(length, shape_[dim])) {
        Throw(InvalidArgument("torch.tensor: Expected sequence of length %d at dim %d (got %d)",
                              shape_[dim], dim, length));
      }
      for (const Value& item : part.items()) Read(item, dim + 1);
      return;
    }
    const Value number = part.kind() == Kind::kTensor ? ItemOf(part.ToTensor()) : part;
    floats_.push_back(FloatOf(number));
    ints_.push_back(number.kind() == Kind::kInt ? number.ToInt() : floats_.back() != 0);
    has_float_ |= number.kind() == Kind::kFloat;
    has_int_ |= number.kind() == Kind::kInt;
  }

  Shape shape_;
  std::vector<double> floats_;
  std::vector<int64_t> ints_;
  bool has_float_ = false;
  bool has_int_ = false;
};

Value NewTensor(NativeCall& c) {
  const auto dtype = c[1].As<std::optional<DType>>();
  const auto device = c[2].As<std::optional<Device>>();
  if (c[0].kind() != Kind::kTensor) {
    return TensorReader(Export(c[0])).Finish(dtype).On(device.value_or(Device()));
  }
  const Tensor& data = c[0].ToTensor();
  return ops::DenseAs(data, dtype.value_or(data.dtype()))
      .DenseCopy()
      .On(device.value_or(data.device()));
}

Value Nest(const Tensor& dense, TypeRef type, int64_t dim, int64_t& next, Walk& walk) {
  if (dim == dense.rank()) {
    if (dense.dtype() == DType::kFloat64) return dense.data<double>()[next++];
    const int64_t element = dense.data<int64_t>()[next++];
    return type->is(Type::Kind::kBool) ? Value(element != 0) : Value(element);
  }
  CheckItemCount(dense.size(dim));
  const Walk::Step step(walk, dense.size(dim));
  Value::Items items(dense.size(dim));
  for (Value& item : items) item = Nest(dense, type->parts[0], dim + 1, next, walk);
  return List::Of(std::move(items));
}

// A subscript taken apart: the view that its ints and slices name, and the tensors to pick by.
struct Subscript {
  Subscript(NativeCall& c, size_t end) : view(c[0].ToTensor()) {
    absl::InlinedVector<Value, 4> indices;
    int64_t named_dims = 0;
    for (size_t i = 1; i < end; ++i) {
      Value& index = indices.emplace_back(c[i]);
      if (index.kind() == Kind::kObject) {
        const Value items = Export(index);
        index = TensorReader(items).Finish(items.items().empty() ? std::optional(DType::kInt64)
                                                                 : std::nullopt);
      }
      if (index.kind() == Kind::kTensor) {
        const Tensor& tensor = index.ToTensor();
        named_dims += tensor.dtype() == DType::kBool ? tensor.rank() : 1;
        if (tensor.rank() == 0 && tensor.dtype() == DType::kInt64) index = ItemOf(tensor);
      } else if (!index.is_none() && index.kind() != Kind::kString) {
        ++named_dims;
      }
    }
    const int64_t unnamed_dims = view.rank() - named_dims;
    if (unnamed_dims < 0)
      Throw(Failure(Code::kOutOfRange, "IndexError: too many indices for %s", Describe(view)));
    for (const Value& index : indices) Apply(index, unnamed_dims);
  }

  void Apply(const Value& index, int64_t unnamed_dims) {
    if (index.kind() == Kind::kInt) {
      view = Select(view, dim, index.ToInt());
    } else if (index.kind() == Kind::kTensor) {
      picks.resize(picks.size() + dim - picked_dims);
      picks.push_back(index.ToTensor());
      picked_dims = dim += index.ToTensor().dtype() == DType::kBool ? index.ToTensor().rank() : 1;
    } else if (index.kind() == Kind::kString) {
      dim += unnamed_dims;
    } else if (index.is_none()) {
      view = Unsqueeze(view, dim++);
    } else {
      using Bound = std::optional<int64_t>;
      const auto [start, stop, step] = index.As<std::tuple<Bound, Bound, Bound>>();
      view = Slice(view, dim++, start, stop, step.value_or(1));
    }
  }

  Tensor view;
  std::vector<Tensor> picks;
  int64_t dim = 0;
  int64_t picked_dims = 0;
};

Value ListOfInts(ShapeView numbers) { return List::Of({numbers.begin(), numbers.end()}); }

Value Sizes(NativeCall& c) { return ListOfInts(c[0].ToTensor().shape()); }
Value Rank(NativeCall& c) { return c[0].ToTensor().rank(); }

std::vector<Tensor> TensorsOf(const Value& list) {
  std::vector<Tensor> tensors;
  if (list.is_none()) return tensors;
  for (const Value& item : ItemsOf(list))
    tensors.push_back(item.is_none() ? Tensor() : item.ToTensor());
  return tensors;
}

BackwardOptions OptionsOf(std::vector<Tensor> gradients, const Value& retain_graph,
                          const Value& create_graph) {
  return {std::move(gradients), !retain_graph.is_none() && retain_graph.ToBool(),
          create_graph.ToBool()};
}

Value GradientsOf(NativeCall& c) {
  const std::vector<Tensor> gradients =
      Gradients(TensorsOf(c[0]), TensorsOf(c[1]), OptionsOf(TensorsOf(c[2]), c[3], c[4]));
  if (!c[5].ToBool() && !std::ranges::all_of(gradients, &Tensor::defined)) {
    Throw(InvalidArgument(
        "an input was not used in the graph; pass allow_unused=True to get None for it"));
  }
  return List::Of({gradients.begin(), gradients.end()});
}

}  // namespace

NativeTable TensorNatives() {
  using C = NativeCall&;
  return {
      {"torch.tensor(data: Any, *, dtype: Optional[int] = None, device: Optional[str] = None) -> "
       "Tensor",
       NewTensor},
      {"torch.device(name: str) -> str", [](C c) { return c[0]; }},
      {"Tensor.to(self: Tensor, device: str, non_blocking: bool = False) -> Tensor",
       [](C c) { return Value(To(c[0].ToTensor(), c[1].As<Device>())); }},
      {"get.Tensor.device(self: Tensor) -> str",
       [](C c) { return Value(c[0].ToTensor().device().name()); }},
      {"len(x: Tensor) -> int",
       [](C c) -> Value {
         if (c[0].ToTensor().rank() == 0)
           Throw(InvalidArgument("TypeError: len() of a 0-d tensor"));
         return c[0].ToTensor().size(0);
       }},
      {"get.Tensor.shape(self: Tensor) -> List[int]", Sizes},
      {"get.Tensor.ndim(self: Tensor) -> int", Rank},
      {"get.Tensor.dtype(self: Tensor) -> int",
       [](C c) { return ToValue(c[0].ToTensor().dtype()); }},
      {"get.Tensor.requires_grad(self: Tensor) -> bool",
       [](C c) -> Value { return c[0].ToTensor().requires_grad(); }},
      {"get.Tensor.grad(self: Tensor) -> Tensor",
       [](C c) -> Value { return Gradient(c[0].ToTensor()); }},
      {"Tensor.size(self: Tensor) -> List[int]", Sizes},
      {"Tensor.size(self: Tensor, dim: int) -> int",
       [](C c) -> Value { return c[0].ToTensor().size(c[1].ToInt()); }},
      {"Tensor.stride(self: Tensor) -> List[int]",
       [](C c) { return ListOfInts(c[0].ToTensor().strides()); }},
      {"Tensor.storage_offset(self: Tensor) -> int",
       [](C c) -> Value { return c[0].ToTensor().offset(); }},
      {"Tensor.dim(self: Tensor) -> int", Rank},
      {"Tensor.ndimension(self: Tensor) -> int", Rank},
      {"Tensor.element_size(self: Tensor) -> int",
       [](C c) -> Value { return ElementSize(c[0].ToTensor().dtype()); }},
      {"Tensor.is_contiguous(self: Tensor) -> bool",
       [](C c) -> Value { return c[0].ToTensor().is_contiguous(); }},
      {"Tensor.item(self: Tensor) -> number", [](C c) { return ItemOf(c[0].ToTensor()); }},
      {"torch.numel(self: Tensor) -> int", [](C c) -> Value { return c[0].ToTensor().numel(); }},
      {"torch.is_floating_point(self: Tensor) -> bool",
       [](C c) -> Value { return IsFloating(c[0].ToTensor().dtype()); }},
      {"torch.is_grad_enabled() -> bool", [](C) -> Value { return autograd::IsRecording(); }},
      {"Tensor.requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor",
       [](C c) {
         const Tensor& self = c[0].ToTensor();
         if (c[1].ToBool() && !self.requires_grad()) RequireGrad(self);
         if (!c[1].ToBool() && self.requires_grad()) Freeze(self);
         return c[0];
       }},
      {"Tensor.backward(self: Tensor, gradient: Optional[Tensor] = None, retain_graph: "
       "Optional[bool] = None, create_graph: bool = False) -> None",
       [](C c) {
         Backward({c[0].ToTensor()},
                  OptionsOf(c[1].is_none() ? std::vector<Tensor>() : std::vector{c[1].ToTensor()},
                            c[2], c[3]));
         return Value();
       }},
      {"torch.autograd.backward(tensors: List[Tensor], grad_tensors: "
       "Optional[List[Optional[Tensor]]] = None, "
       "retain_graph: Optional[bool] = None, create_graph: bool = False) -> None",
       [](C c) {
         return Backward(TensorsOf(c[0]), OptionsOf(TensorsOf(c[1]), c[2], c[3])), Value();
       }},
      {"torch.autograd.grad(outputs: List[Tensor], inputs: List[Tensor], grad_outputs: "
       "Optional[List[Optional[Tensor]]] = None, "
       "retain_graph: Optional[bool] = None, create_graph: bool = False, allow_unused: bool = "
       "False) -> List[Optional[Tensor]]",
       GradientsOf},
      {"torch.nn.utils.clip_grad_norm_(parameters: List[Tensor], max_norm: float) -> float",
       [](C c) -> Value { return ClipGradNorm(TensorsOf(c[0]), c[1].ToFloat()); }},
  };
}

namespace intrinsics {

Value TensorToList(NativeCall& call) {
  const Tensor& tensor = call[0].ToTensor();
  TypeRef element = call.site.type;
  int64_t rank = 0;
  for (; element->is(Type::Kind::kList); element = element->parts[0]) ++rank;
  const Type::Kind natural = IsFloating(tensor.dtype())       ? Type::Kind::kFloat
                             : tensor.dtype() == DType::kBool ? Type::Kind::kBool
                                                              : Type::Kind::kInt;
  if (rank != tensor.rank() || !element->is(natural)) {
    Throw(InvalidArgument("tolist: the annotation %s does not match %s", call.site.type->name,
                          Describe(tensor)));
  }
  CheckItemCount(tensor.numel());
  int64_t next = 0;
  Walk walk;
  return Nest(ops::DenseAs(tensor, natural == Type::Kind::kFloat ? DType::kFloat64 : DType::kInt64)
                  .On(Device()),
              call.site.type, 0, next, walk);
}

Value IndexTensor(NativeCall& call) {
  const Subscript subscript(call, call.size());
  return subscript.picks.empty() ? subscript.view : Index(subscript.view, subscript.picks);
}

Value AssignToTensor(NativeCall& call) {
  const Subscript subscript(call, call.size() - 1);
  const Tensor& target = subscript.view;
  const Value& given = call[call.size() - 1];
  Tensor source = given.kind() == Kind::kTensor
                      ? given.ToTensor()
                      : TensorReader(Export(given)).Finish(target.dtype()).On(target.device());
  if (!subscript.picks.empty()) {
    IndexPutInPlace(target, subscript.picks, source);
    return {};
  }
  while (source.rank() > target.rank() && source.size(0) == 1) source = Select(source, 0, 0);
  CopyInPlace(target, source);
  return {};
}

Value SetGradEnabled(NativeCall& call) {
  using autograd::Mode;
  const bool was_enabled = autograd::IsRecording();
  if (autograd::mode != Mode::kInference)
    autograd::mode = call[0].ToBool() ? Mode::kRecording : Mode::kNotRecording;
  return was_enabled;
}

}  // namespace intrinsics
}  // namespace weft::script
