#pragma once

// PyTorch's loss curves for the 64-128-64-10 perceptron on the handwritten digits.

#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "core/optim/optimizer.h"

namespace weft::curves {

// Relative to a test's working directory.
inline constexpr char kDigitsFile[] = "examples/digits/data/digits.csv";
inline constexpr char kInitialWeightsFile[] = "examples/digits/data/init.safetensors";

// Every run takes batches in file order from the first kTrainRows rows, and tests on the rest.
inline constexpr int64_t kTrainRows = 1472;
inline constexpr int64_t kBatchSize = 64;
inline constexpr int64_t kEpochs = 10;

struct Run {
  std::string name;
  OptimizerSpec optimizer;
  // Of each step, before its update.
  std::vector<double> losses;
  int64_t test_correct = 0;
};

// The name, which suits ::testing::PrintToStringParamName.
void PrintTo(const Run& run, std::ostream* out);

// sgd, sgd_momentum, adagrad, adam and adamw.
std::vector<Run> BasicRuns();
// Those, and six more.
std::vector<Run> AllRuns();

// Both allow for rounding, which can flip a ReLU and so make two curves drift apart.
::testing::AssertionResult LossesMatch(const Run& run, const std::vector<double>& losses);
::testing::AssertionResult TestScoreMatches(const Run& run, int64_t correct);

}  // namespace weft::curves
