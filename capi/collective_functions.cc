#include "capi/local_functions.h"
#include "core/worker/team.h"

namespace weft::capi {
namespace {

using Names = std::vector<std::string>;
using MaybeTensor = std::optional<Tensor>;

// Each takes its team's members and tag last, so that a team needs no handle.
std::string Declare(std::string_view name_and_parameters, std::string_view result = "Tensor") {
  return absl::StrFormat(R"(weft::%sstr[] members=[], str tag="") -> %s)", name_and_parameters,
                         result);
}

// A missing tensor is refused by the leader, and so on every member.
void AddReducing(Registry& functions, const std::string& name,
                 Future<Value> (Team::*begin)(const Tensor&, ReduceOp) const) {
  functions.Add(MakeFunction(Declare(name + R"((Tensor? self, str op="sum", )"),
                             [begin](const Here& here, const MaybeTensor& self, std::string_view op,
                                     const Names& members, const std::string& tag) {
                               const Team team(here.caller(), members, tag);
                               return (team.*begin)(self.value_or(Tensor()), team.OrWithdraw([&] {
                                 return ReduceOpNamed(op);
                               }));
                             }));
}

void AddMoving(Registry& functions, const std::string& name,
               Future<Value> (Team::*begin)(const Tensor&) const) {
  functions.Add(MakeFunction(
      Declare(name + "(Tensor? self, "), [begin](const Here& here, const MaybeTensor& self,
                                                 const Names& members, const std::string& tag) {
        return (Team(here.caller(), members, tag).*begin)(self.value_or(Tensor()));
      }));
}

}  // namespace

void AddCollectiveFunctions(Registry& functions) {
  AddReducing(functions, "all_reduce", &Team::AllReduceAsync);
  AddReducing(functions, "reduce_scatter", &Team::ReduceScatterAsync);
  AddMoving(functions, "all_gather_tensor", &Team::AllGatherAsync);
  AddMoving(functions, "all_to_all", &Team::AllToAllAsync);
  functions.Add(MakeFunction(Declare("broadcast(Tensor? self, Any root, "),
                             [](const Here& here, const MaybeTensor& self, const Value& root,
                                const Names& members, const std::string& tag) {
                               const Team team(here.caller(), members, tag);
                               return team.BroadcastAsync(
                                   self.value_or(Tensor()),
                                   team.OrWithdraw([&] { return Target(root); }));
                             }));
  functions.Add(MakeFunction(Declare("barrier(", "()"),
                             [](const Here& here, const Names& members, const std::string& tag) {
                               return Giving({}, Team(here.caller(), members, tag).BarrierAsync());
                             }));
  functions.Add(MakeFunction(
      Declare("withdraw(str why, ", "()"),
      [](const Here& here, const std::string& why, const Names& members, const std::string& tag) {
        Team(here.caller(), members, tag).Withdraw(absl::CancelledError(why));
      }));
  functions.Add(MakeFunction("weft::all_gather(Any value, str[] members=[]) -> Dict(str, Any)",
                             [](const Here& here, Value value, const Names& members) {
                               return here.caller().AllGatherAsync(std::move(value), members);
                             }));
}

}  // namespace weft::capi
