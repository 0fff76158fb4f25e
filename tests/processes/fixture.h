#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "core/tensor/testing.h"
#include "tensorweft.h"
#include "tests/support/subprocess.h"

namespace weft {

// The test's process is the worker "a". The parameter is the transport.
class ProcessTest : public ::testing::TestWithParam<std::string> {
 protected:
  WorkerOptions With(WorkerOptions options) const {
    options.store_port = store_->port();
    options.hosts_store = false;
    options.transports = {GetParam()};
    return options;
  }

  support::Subprocess& Spawn(const std::string& name, launch::Variables variables = {}) {
    variables.emplace("MASTER_PORT", std::to_string(store_->port()));
    peers_.erase(name);
    return peers_
        .try_emplace(name, std::vector<std::string>{"tests/processes/peer", name, GetParam()},
                     variables)
        .first->second;
  }

  void ExpectCleanExit(const std::string& name) {
    const support::Outcome outcome = peers_.at(name).Finish();
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
  }

  support::Subprocess& peer(const std::string& name) { return peers_.at(name); }

 private:
  const std::unique_ptr<StoreServer> store_ = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  std::map<std::string, support::Subprocess> peers_;
};

#define WEFT_RUN_ON_EACH_TRANSPORT(suite)                            \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values("shm", "tcp"), \
                           [](const auto& info) { return info.param; })

}  // namespace weft
