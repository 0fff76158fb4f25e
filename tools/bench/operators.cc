// Times the cases of operators.json, which operators_beside_torch.py also gives to PyTorch.

#include <fnmatch.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/ops/builtin.h"
#include "tensorweft.h"
#include "tools/flags/flags.h"

namespace weft::bench {
namespace {

using Json = nlohmann::json;
using Work = std::function<void()>;

// A percentile of the rounds that fit in a third of a second, after two that are not timed.
double Seconds(int percentile, const Work& work) {
  using Clock = std::chrono::steady_clock;
  work();
  work();
  std::vector<std::chrono::duration<double>> times;
  const auto end = Clock::now() + std::chrono::milliseconds(333);
  for (auto start = Clock::now(); times.size() < 5 || start < end; start = Clock::now()) {
    work();
    times.emplace_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  return times[std::min(times.size() * percentile / 100, times.size() - 1)].count();
}

Value ArgumentOf(const Json& json, Generator& random) {
  using Sizes = std::vector<int64_t>;
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_array()) return ToValue(json.get<Sizes>());
  if (json.contains("floats")) {
    const Tensor x = Uniform(json["floats"].get<Sizes>(), json.value("from", -1.0), 1, random);
    return json.contains("permute") ? Permute(x, json["permute"].get<Sizes>()).Alias() : x;
  }
  if (json.contains("ints")) return RandInt(json["ints"].get<Sizes>(), 0, json.at("below"), random);
  Sizes offsets(json.at("offsets").get<size_t>());
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = i * json.at("every").get<int64_t>();
  return Tensor::FromData<int64_t>(offsets, {std::ssize(offsets)});
}

Work WorkOf(const Json& json) {
  Generator random(1);
  Arguments arguments;
  std::vector<Tensor> tensors;
  for (const Json& each : json.at("args")) {
    const Value& value = arguments.positional.emplace_back(ArgumentOf(each, random));
    if (each.contains("floats")) tensors.push_back(value.ToTensor());
  }
  if (json.contains("optimizer")) {
    const auto optimizer =
        std::make_shared<Optimizer>(OptimizerSpec{json["optimizer"]}, std::vector{tensors[0]});
    return [optimizer, gradient = tensors[1]] { optimizer->Step({gradient}); };
  }
  auto forward = [arguments, name = "aten::" + json.at("op").get<std::string>()] {
    CallContext context;
    return ValueOrThrow(BuiltinOperators().Call(name, context, arguments));
  };
  if (!json.value("backward", false)) return forward;
  for (const Tensor& tensor : tensors) RequireGrad(tensor);
  const Value result = forward();
  const Tensor y = (result.kind() == Value::Kind::kTensor ? result : result.items()[0]).ToTensor();
  return [=, dy = Ones(y.shape())] {
    Gradients({y}, tensors, {.root_gradients = {dy}, .retain_graph = true});
  };
}

double TinyOperatorNanos(int percentile, const Tensor& x) {
  constexpr int kCalls = 1000;
  return 1e9 / kCalls * Seconds(percentile, [&] {
           for (int i = 0; i < kCalls; ++i) Add(x, x);
         });
}

// Through a chain of 1,000 additions of tiny tensors.
double BackwardMicros(int percentile, const std::function<void(const Tensor&)>& backward) {
  const Tensor x = RequireGrad(Ones({1}));
  Tensor y = x;
  for (int i = 0; i < 1000; ++i) y = y + 1;
  return 1e6 * Seconds(percentile, [&] { backward(y); });
}

int Main(const Words& words) {
  std::string cases = "tools/bench/operators.json";
  std::string only = "*";
  int threads = 1;
  int percentile = 50;
  Flags flags("operators [FLAGS]",
              "Times operators, and prints a line of name, value and unit for each.");
  flags.String("--cases FILE", "The cases", &cases);
  flags.String("--only GLOB", "Only the names that match", &only);
  flags.Int("--threads N", "The thread budget", &threads, 1);
  flags.Int("--percentile N", "Of the rounds' times; 0 suits a busy machine", &percentile, 0);
  if (const std::optional<int> exit_code = flags.Parse(words)) return *exit_code;
  ThreadBudget::OfProcess().set_threads(threads);

  const auto report = [&](const std::string& name, const char* unit,
                          const std::function<double()>& measure) {
    if (fnmatch(only.c_str(), name.c_str(), 0) != 0) return;
    std::cout << absl::StrFormat("%-36s %12.2f %s\n", "weft." + name, measure(), unit)
              << std::flush;
  };
  for (const Json& json : Json::parse(std::ifstream(cases))) {
    report(json.at("name"), "us", [&] { return 1e6 * Seconds(percentile, WorkOf(json)); });
  }
  report("tiny", "ns", [&] { return TinyOperatorNanos(percentile, Ones({4})); });
  report("tiny_recorded", "ns",
         [&] { return TinyOperatorNanos(percentile, RequireGrad(Ones({4}))); });
  report("chain_eager", "us",
         [&] { return BackwardMicros(percentile, [](const Tensor& y) { Backward(y, true); }); });
  report("chain_compiled", "us", [&] {
    CompiledBackward compiled;
    return BackwardMicros(percentile,
                          [&](const Tensor& y) { compiled.Run({y}, {.retain_graph = true}); });
  });
  return 0;
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) {
  try {
    return weft::bench::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "operators: " << error.what() << '\n';
    return 1;
  }
}
