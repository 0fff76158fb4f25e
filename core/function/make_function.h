#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/function/function.h"
#include "core/function/value_traits.h"

namespace weft {
namespace function_internal {

inline constexpr std::string_view kVariadic = "...";
// The type name of a C++ parameter that is a schema's Tensor, but also takes a number.
inline constexpr std::string_view kTensorOrNumber = "Operand";

// Parses `name_or_schema`, or builds a schema from the type names if it is only a name.
Schema SchemaFor(std::string_view name_or_schema, std::initializer_list<std::string> parameters,
                 std::string_view result);

template <class P>
std::string TypeName() {
  using T = std::remove_cvref_t<P>;
  if constexpr (std::is_void_v<T>) {
    return "()";
  } else if constexpr (std::same_as<T, absl::Span<Value>>) {
    return std::string(kVariadic);
  } else if constexpr (std::same_as<T, const char*>) {
    return "str";
  } else if constexpr (std::derived_from<T, Object>) {
    return std::string(T::kClassName);
  } else {
    return ValueTraits<T>::TypeName();
  }
}

// What to pass for a parameter of type P.
template <class P>
decltype(auto) Unpack(absl::Span<Value> values, size_t index) {
  using T = std::remove_cvref_t<P>;
  if constexpr (std::same_as<T, absl::Span<Value>>) {
    return values.subspan(index);
  } else if constexpr (std::same_as<T, Value>) {
    return static_cast<P&&>(values[index]);
  } else if constexpr (std::same_as<P, Tensor>) {
    return std::move(values[index]).ToTensor();
  } else if constexpr (std::derived_from<T, Object>) {
    return ObjectAs<T>(values[index]);
  } else {
    return ValueTraits<T>::From(values[index]);
  }
}

template <class P>
concept ContextParameter =
    std::is_lvalue_reference_v<P> && std::constructible_from<std::remove_cvref_t<P>, CallContext&>;

// Context is void for a callable that takes none.
template <class R, class Context, class... P>
struct Adapter {
  template <class F>
  static Function Make(std::string_view name_or_schema, F callable) {
    return {SchemaFor(name_or_schema, {TypeName<P>()...}, TypeName<R>()),
            [callable = std::move(callable)]([[maybe_unused]] CallContext& context,
                                             absl::Span<Value> values) mutable {
              constexpr std::index_sequence_for<P...> kIndices;
              if constexpr (std::is_void_v<Context>) {
                return Invoke(callable, values, kIndices);
              } else if constexpr (std::same_as<Context, CallContext>) {
                return Invoke(callable, values, kIndices, context);
              } else {
                Context wrapped(context);
                return Invoke(callable, values, kIndices, wrapped);
              }
            }};
  }

  template <class F, size_t... I, class... First>
  static Value Invoke(F& callable, [[maybe_unused]] absl::Span<Value> values,
                      std::index_sequence<I...>, First&... first) {
    if constexpr (std::is_void_v<R>) {
      callable(first..., Unpack<P>(values, I)...);
      return {};
    } else {
      return ToValue(callable(first..., Unpack<P>(values, I)...));
    }
  }
};

// Takes a std::function only because its deduction guides know every kind of callable.
template <class StdFunction>
struct AdapterFor;
template <class R, class... P>
struct AdapterFor<std::function<R(P...)>> : Adapter<R, void, P...> {};
template <class R, ContextParameter C, class... P>
struct AdapterFor<std::function<R(C, P...)>> : Adapter<R, std::remove_cvref_t<C>, P...> {};

}  // namespace function_internal

// Makes a Function of a lambda or a function pointer. Given only a name, it infers the schema and
// calls the parameters arg0, arg1 and so on. It throws INVALID_ARGUMENT for a schema that is
// malformed or has another number of parameters than the callable.
//
// The result, if any, and the parameters are of types that ValueTraits knows, by value or by const
// reference. A parameter may also be:
//   - a reference to a subclass of Object;
//   - first, a reference to CallContext or to a type constructible from one, which the schema
//     does not mention;
//   - last, an absl::Span<Value>, which is the schema's `...`.
template <class F>
Function MakeFunction(std::string_view name_or_schema, F callable) {
  using Adapter = function_internal::AdapterFor<decltype(std::function(callable))>;
  return Adapter::Make(name_or_schema, std::move(callable));
}

}  // namespace weft
