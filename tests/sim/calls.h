#pragma once

#include "tests/sim/world.h"

namespace weft::sim {

// Trees of nested calls, which may expire or be cancelled, and collectives.
class Calls {
 public:
  explicit Calls(World& world);
  void Move();

 private:
  Future<Value> Spread(const Request& request, int depth);
  Future<Value> Call(const Caller& caller, int depth, bool may_be_cut_short);
  void Gather();
  void Reduce(const std::map<std::string, Actor*>& party, const std::vector<std::string>& names,
              int64_t round);

  World& world_;
};

}  // namespace weft::sim
