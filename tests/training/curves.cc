#include "tests/training/curves.h"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "absl/strings/ascii.h"

namespace weft::curves {
namespace {

OptimizerSpec SpecOf(const nlohmann::json& run) {
  static const std::map<std::string, std::pair<std::string, std::string>> kPairs = {
      {"betas", {"beta1", "beta2"}},
      {"etas", {"eta_minus", "eta_plus"}},
      {"step_sizes", {"min_step", "max_step"}}};
  OptimizerSpec spec{absl::AsciiStrToLower(run.at("optimizer").get<std::string>())};
  for (const auto& [name, value] : run.at("options").items()) {
    if (const auto pair = kPairs.find(name); pair != kPairs.end()) {
      spec.options[pair->second.first] = value.at(0);
      spec.options[pair->second.second] = value.at(1);
    } else {
      spec.options[name] = value.is_boolean() ? value.get<bool>() : value.get<double>();
    }
  }
  return spec;
}

void AppendRuns(const std::string& path, const std::vector<std::string>& names,
                std::vector<Run>& runs) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path);
  const nlohmann::json document = nlohmann::json::parse(file);
  for (const std::string& name : names) {
    const nlohmann::json& run = document.at("runs").at(name);
    runs.push_back({name, SpecOf(run), run.at("losses"), run.at("test_correct")});
  }
}

}  // namespace

void PrintTo(const Run& run, std::ostream* out) { *out << run.name; }

std::vector<Run> BasicRuns() {
  std::vector<Run> runs;
  AppendRuns("examples/digits/data/curves.json",
             {"sgd", "sgd_momentum", "adagrad", "adam", "adamw"}, runs);
  return runs;
}

std::vector<Run> AllRuns() {
  std::vector<Run> runs = BasicRuns();
  AppendRuns("examples/digits/data/more_curves.json",
             {"sgd_nesterov", "adam_amsgrad", "adadelta", "rmsprop", "rprop", "adamax"}, runs);
  return runs;
}

::testing::AssertionResult LossesMatch(const Run& run, const std::vector<double>& losses) {
  if (losses.size() != run.losses.size()) {
    return ::testing::AssertionFailure()
           << run.name << ": " << losses.size() << " losses, not " << run.losses.size();
  }
  constexpr size_t kFirstEpochSteps = kTrainRows / kBatchSize;
  for (size_t step = 0; step < losses.size(); ++step) {
    const double tolerance = step < kFirstEpochSteps ? 1e-4 : 1e-2;
    if (!(std::abs(losses[step] - run.losses[step]) <= tolerance)) {
      return ::testing::AssertionFailure() << run.name << ": the loss of step " << step << " is "
                                           << losses[step] << ", not " << run.losses[step];
    }
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult TestScoreMatches(const Run& run, int64_t correct) {
  if (std::abs(correct - run.test_correct) <= 3) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << run.name << ": " << correct << " test rows are right, not " << run.test_correct;
}

}  // namespace weft::curves
