#pragma once

#include "core/worker/worker.h"

namespace weft {

// Every worker answers this, even while its handlers are all busy. It takes a limit, and gives the
// tuple of its Metrics and that many of its oldest calls and requests.
inline constexpr char kInspect[] = "weft::inspect";

// The private members that later layers, bindings and simulations build on. Each is documented
// where it is declared. tensorweft.h leaves this out, so they are free to change.
class Plumbing {
 public:
  static std::function<Value(Arguments)> FindFunction(const Caller& caller,
                                                      const std::string& name) {
    return caller.FindFunction(name);
  }
  static Value RunHere(const Caller& caller, std::string_view function, Arguments arguments) {
    return caller.RunHere(function, std::move(arguments));
  }
  static Clock& ClockOf(const Caller& caller) { return caller.clock(); }
  static profile::Recorder* RecorderOf(const Caller& caller) { return caller.recorder(); }

  static std::shared_ptr<const Registry> FunctionsOf(const Worker& worker) {
    return worker.functions();
  }
  static void StartIn(Worker& worker, const rpc::Environment& environment,
                      std::shared_ptr<rpc::Membership> group = nullptr) {
    worker.StartIn(environment, std::move(group));
  }
  static void LendThread(const Worker& worker, const std::atomic<bool>& enough) {
    worker.LendThread(enough);
  }
  static void RecallThreads(const Worker& worker) { worker.RecallThreads(); }
  static bool ThisThreadWaits() { return Worker::ThisThreadWaits(); }

  static const std::vector<RRef>& PartsOf(const DistOptimizer& optimizer) {
    return optimizer.optimizers_;
  }
  static Optimizer& OptimizerOf(const RRef& part) { return DistOptimizer::OptimizerOf(part); }
};

}  // namespace weft
