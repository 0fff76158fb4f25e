#pragma once

#include "tests/sim/world.h"

namespace weft::sim {

// Trees of nested calls, which may expire or be cancelled, and barriers.
class Calls {
 public:
  explicit Calls(World& world);
  void Move();

 private:
  Future<Value> Spread(const Context& context, int depth);
  Future<Value> Call(const Caller& caller, int depth, bool may_be_cut_short);
  void Gather();

  World& world_;
};

}  // namespace weft::sim
