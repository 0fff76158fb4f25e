#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/script/runtime/program.h"

namespace weft::script {

// The value of an expression, as the compiler knows it.
struct Operand {
  // The same value, for one of several uses.
  Operand Borrowed() const {
    Operand copy = *this;
    copy.is_temporary = false;
    return copy;
  }

  Register slot = 0;
  TypeRef type = nullptr;
  // Its one use may take the value out of the register.
  bool is_temporary = false;
  // A list or a dict that nothing else refers to, so that it may pass for one of a wider type; and
  // one with no items, which may pass for any.
  bool is_fresh = false;
  bool is_empty = false;
  std::optional<Value> constant;
  Offset at = 0;
};

// A place in the code, which jumps may name before it is reached.
struct Label {
  std::optional<Register> position;
  std::vector<size_t> jumps;
};

// Writes one routine's instructions and hands out its registers. Throws RESOURCE_EXHAUSTED.
class Emitter {
 public:
  explicit Emitter(Routine& routine) : routine_(routine) {}

  // One that is never used for anything else.
  Register NewRegister();
  Operand NewTemporary(TypeRef type);
  // The temporaries made since a mark can be used again once it is released.
  size_t MarkTemporaries() const { return in_use_.size(); }
  void ReleaseTemporaries(size_t mark);
  Operand Constant(Value value, TypeRef type);

  void Emit(Instruction instruction);
  // These give the result in a new temporary.
  Operand Compute(Op op, TypeRef type, Register b, Register c = 0);
  Operand Call(Op op, Site site, const std::vector<Operand>& arguments, TypeRef type);
  void Store(Register destination, const Operand& value);
  // The value in a register that no assignment will change.
  Operand Snapshot(const Operand& value);

  void Jump(Op op, Label& label, Register a = 0, Register b = 0);
  void Place(Label& label);

  // What the next instructions come from.
  Offset at = 0;

 private:
  Routine& routine_;
  std::vector<Register> in_use_;
  std::vector<Register> free_;
  std::map<std::string, Register> constants_;
  // Whether the last instruction's result may be sent to another register.
  bool may_redirect_ = false;
};

}  // namespace weft::script
