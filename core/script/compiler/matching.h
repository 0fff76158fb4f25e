#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/script/compiler/callee.h"
#include "core/script/compiler/emitter.h"

// Which values may stand for which types, and which arguments go to which parameters. It follows
// the binder's rules, with types in place of values, and emits nothing.
namespace weft::script {

// From the best to the worst.
enum class Fit : uint8_t {
  kExact,
  // An int for a float, a tuple for a list, a number or a tensor of one element for an int.
  kConverted,
  // An Any, which is checked when the script runs.
  kChecked,
  kNone,
};

Fit FitOf(const Operand& value, TypeRef wanted);
// The member of a union that `value` fits best.
TypeRef BestMember(const Operand& value, TypeRef wanted);

struct Actual {
  // Empty for a positional one.
  std::string keyword;
  Operand value;
};
using Actuals = std::vector<Actual>;

struct Match {
  // How one parameter gets its value.
  struct Supply {
    enum class Kind : uint8_t {
      kDefault,
      kGiven,
      kAsItIs,    // A number for an operator's tensor, or a bool for its number.
      kRepeated,  // One int for a list of them.
      kGathered,  // The rest of the positional arguments, as a list.
    };
    Kind kind = Kind::kDefault;
    size_t actual = 0;
    TypeRef type = nullptr;
  };

  Callee* callee = nullptr;
  std::vector<Supply> supplies;
  Bindings bindings;
  Fit fit = Fit::kExact;
};

// Fails with the reason, such as `missing argument "x"`.
absl::StatusOr<Match> MatchArguments(Callee& callee, const Actuals& actuals, TypeTable& types);

// What `overloads` agree that the argument after `earlier` should be. Null if they do not.
TypeRef ExpectedType(const std::vector<Callee*>& overloads, const Actuals& earlier,
                     const std::string& keyword, TypeTable& types);

// A variable that is not bound stands for Tensor, as the items of an empty list do.
TypeRef Substitute(TypeRef type, const Bindings& bindings, TypeTable& types);

}  // namespace weft::script
