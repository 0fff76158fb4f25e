#include "core/script/compiler/emitter.h"

#include <bit>

#include "core/script/limits.h"

namespace weft::script {
namespace {

[[noreturn]] void RefuseSize(size_t limit, const char* what) {
  Throw(Failure(Code::kResourceExhausted, "the function is too large: it needs more than %d %s",
                limit, what));
}

// The same for two constants only if they are alike in every bit. Empty if it is not worth sharing.
std::string KeyOf(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::kNone:
      return "n";
    case Value::Kind::kBool:
      return value.ToBool() ? "t" : "f";
    case Value::Kind::kInt:
      return "i" + std::to_string(value.ToInt());
    case Value::Kind::kFloat:
      return "d" + std::to_string(std::bit_cast<uint64_t>(value.ToFloat()));
    case Value::Kind::kString:
      return "s" + value.ToString();
    default:
      return "";
  }
}

}  // namespace

Register Emitter::NewRegister() {
  if (routine_.frame_size == kMaxRegisters) RefuseSize(kMaxRegisters, "registers");
  return routine_.frame_size++;
}

Operand Emitter::NewTemporary(TypeRef type) {
  if (free_.empty()) free_.push_back(NewRegister());
  in_use_.push_back(free_.back());
  free_.pop_back();
  return {.slot = in_use_.back(), .type = type, .is_temporary = true, .at = at};
}

void Emitter::ReleaseTemporaries(size_t mark) {
  for (; in_use_.size() > mark; in_use_.pop_back()) free_.push_back(in_use_.back());
}

Operand Emitter::Constant(Value value, TypeRef type) {
  const std::string key = KeyOf(value);
  const auto [entry, is_new] = constants_.emplace(key, 0);
  if (is_new || key.empty()) {
    entry->second = NewRegister();
    if (!value.is_none()) routine_.constants.emplace_back(entry->second, value);
  }
  return {.slot = entry->second, .type = type, .constant = std::move(value), .at = at};
}

void Emitter::Emit(Instruction instruction) {
  if (routine_.code.size() == kMaxInstructions) RefuseSize(kMaxInstructions, "instructions");
  routine_.code.push_back(instruction);
  routine_.places.push_back(at);
  may_redirect_ = false;
}

Operand Emitter::Compute(Op op, TypeRef type, Register b, Register c) {
  Operand result = NewTemporary(type);
  Emit({op, result.slot, b, c});
  may_redirect_ = true;
  return result;
}

Operand Emitter::Call(Op op, Site site, const std::vector<Operand>& arguments, TypeRef type) {
  for (const Operand& argument : arguments)
    site.arguments.push_back({argument.slot, argument.is_temporary});
  if (site.type == nullptr) site.type = type;
  routine_.sites.push_back(std::move(site));
  return Compute(op, type, arguments.empty() ? 0 : arguments[0].slot, routine_.sites.size() - 1);
}

void Emitter::Store(Register destination, const Operand& value) {
  if (value.slot == destination) return;
  if (value.is_temporary && may_redirect_ && routine_.code.back().a == value.slot) {
    routine_.code.back().a = destination;
    may_redirect_ = false;
  } else {
    Emit({value.is_temporary ? Op::kMove : Op::kCopy, destination, value.slot});
  }
}

Operand Emitter::Snapshot(const Operand& value) {
  return value.is_temporary || value.constant ? value : Compute(Op::kCopy, value.type, value.slot);
}

void Emitter::Jump(Op op, Label& label, Register a, Register b) {
  if (!label.position) label.jumps.push_back(routine_.code.size());
  Emit({op, a, b, label.position.value_or(0)});
}

void Emitter::Place(Label& label) {
  label.position = routine_.code.size();
  for (const size_t jump : label.jumps) routine_.code[jump].c = *label.position;
  may_redirect_ = false;
}

}  // namespace weft::script
