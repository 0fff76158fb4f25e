#pragma once

#include "core/script/runtime/program.h"

// The natives that no signature can describe, which the compiler calls for constructs of its own.
// "The type", "the name" and "the routine" are those of the Site.
namespace weft::script::intrinsics {

// Of all the arguments. For a dict they are keys and values in turn.
Value NewTuple(NativeCall& call);
Value NewList(NativeCall& call);
Value NewDict(NativeCall& call);
// Of the type, with every field none.
Value NewInstance(NativeCall& call);
// (value): as one of the type, or else it throws.
Value CheckType(NativeCall& call);
// (value): whether it is of the type.
Value HasType(NativeCall& call);
// (a, b)
Value IsSame(NativeCall& call);
// (list, count): as a tuple of that many items.
Value UnpackList(NativeCall& call);
// (start, stop, step)
Value LengthOfRange(NativeCall& call);
// (number or tensor): as the type, which is int, float or number. It loses no fraction.
Value ToNumber(NativeCall& call);
// (message)
Value Raise(NativeCall& call);

// (tensor): as nested lists of the type.
Value TensorToList(NativeCall& call);
// (tensor, then an int, a slice as a tuple, None, a tensor, a list or the string "..." for each
// index)
Value IndexTensor(NativeCall& call);
// The same, followed by the value to store.
Value AssignToTensor(NativeCall& call);
// (enabled): gives what it was.
Value SetGradEnabled(NativeCall& call);

// (the routine's arguments): gives a future.
Value Fork(NativeCall& call);
// (value): a future of it.
Value ReadyFuture(NativeCall& call);
// (arguments, as for the schema): runs the worker's function of the name, and gives a future.
Value CallHost(NativeCall& call);
// (target, timeout, keywords, arguments): each calls the function of the name. Keywords that are
// not None are still to be bound.
Value RpcSync(NativeCall& call);
Value RpcAsync(NativeCall& call);
Value Remote(NativeCall& call);
// (): the first gives the id.
Value BeginPass(NativeCall& call);
Value EndPass(NativeCall& call);
// (algorithm, parameters, dict of options)
Value NewOptimizer(NativeCall& call);
// The same, giving a future.
Value NewDistOptimizer(NativeCall& call);

inline constexpr char kOptimizerClass[] = "Optimizer";
inline constexpr char kDistOptimizerClass[] = "DistributedOptimizer";

}  // namespace weft::script::intrinsics
