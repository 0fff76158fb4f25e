// weft serve and weft top, as an operator uses them.

#include <poll.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "core/net/testing.h"
#include "core/tensor/testing.h"
#include "tensorweft.h"
#include "tests/support/subprocess.h"

namespace weft {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kScript[] = R"(
def echo(text: str): return text
def fail(text: str): raise ValueError(text)
def answer(): return torch.ones(1)
def ask(worker: str): return rpc.rpc_sync(worker, answer, ())
)";

// The server is rank 1, and the test's own worker rank 0. The parameter says whether the group is
// static.
class ServeTest : public ::testing::TestWithParam<bool> {
 protected:
  ServeTest() {
    own_.Register("answer", [this] {
      asked_.Set({});
      return answer_.future();
    });
    StartServer();
    if (GetParam()) {
      EXPECT_THAT(Get("/ready"), StartsWith("HTTP/1.1 503"));
    }
    own_.Start();
    server_->AwaitLine("server serves");
  }

  void StartServer() {
    std::vector<std::string> command = {"tools/weft/weft", "serve",    script_,
                                        "--name=server",   "--rank=1", "--metrics-port=0"};
    if (GetParam()) command.emplace_back("--world-size=2");
    const std::string line = server_.emplace(command, variables_).AwaitLine("metrics at http://");
    const size_t start = line.find("//") + 2;
    http_ = ValueOrThrow(net::Address::Parse(line.substr(start, line.rfind('/') - start)));
  }

  std::string Exchange(std::string request) const {
    const net::Fd socket = ValueOrThrow(net::StartConnect(http_));
    pollfd writable{socket.get(), POLLOUT, 0};
    poll(&writable, 1, -1);
    const iovec bytes{request.data(), request.size()};
    ValueOrThrow(net::Send(socket, &bytes, 1));
    return absl::StrJoin(support::ReadLines(socket), "\n");
  }
  std::string Get(const std::string& path) const {
    return Exchange("GET " + path + " HTTP/1.1\r\nHost: test\r\n\r\n");
  }
  support::Outcome Weft(std::vector<std::string> words) const {
    words.insert(words.begin(), "tools/weft/weft");
    return support::Subprocess(words, variables_).Finish();
  }
  Future<Value> BeginSlowCall() {
    Future<Value> reply = own_.CallAsync("server", "ask", "own");
    asked_.future().Get();
    return reply;
  }

  const std::unique_ptr<StoreServer> store_ = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  const launch::Variables variables_ = {
      {"WEFT_STORE", "127.0.0.1:" + std::to_string(store_->port())}};
  const std::string script_ = net::FileHolding(kScript);
  const Promise<Done> asked_;
  const Promise<Value> answer_;
  Worker own_{{.name = "own",
               .rank = 0,
               .world_size = GetParam() ? std::optional(2) : std::nullopt,
               .store_port = store_->port(),
               .hosts_store = false,
               .heartbeat_timeout = std::chrono::seconds(2)}};
  std::optional<support::Subprocess> server_;
  net::Address http_;
};
INSTANTIATE_TEST_SUITE_P(, ServeTest, ::testing::Bool());

TEST_P(ServeTest, MetricsAndReadinessAreServedOnLoopbackAndJunkDisturbsNothing) {
  EXPECT_TRUE(http_.is_loopback());
  const net::Fd silent = ValueOrThrow(net::StartConnect(http_));
  BeginSlowCall();
  EXPECT_THAT(Get("/ready?probe=1"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(Get("/metrics"), HasSubstr("\nweft_server_calls{worker=\"server\"} 1\n"));
  EXPECT_THAT(Get("/"), StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(Exchange("HEAD /metrics HTTP/1.0\n\n"), Not(HasSubstr("weft_")));
  EXPECT_THAT(Exchange("POST /ready HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(Exchange("\x16\x03\n\n"), StartsWith("HTTP/1.1 400"));
}

TEST_P(ServeTest, SigtermFinishesTheCallsUnderWayAndLetsASuccessorIn) {
  const Future<Value> reply = BeginSlowCall();
  server_->Signal(SIGTERM);
  while (!Get("/ready").starts_with("HTTP/1.1 503")) continue;
  answer_.Set(Ones({1 << 22}));
  EXPECT_EQ(reply.Get().ToTensor().numel(), 1 << 22);
  GroupEvent event;
  while (event.kind != GroupEvent::Kind::kLeft) event = own_.NextGroupEvent(event.number);
  const support::Outcome outcome = server_->Finish();
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  StartServer();
  server_->AwaitLine("server serves");
  EXPECT_EQ(own_.Call<std::string>("server", "echo", "back"), "back");
}

TEST_P(ServeTest, AServerThatHasBeenDeclaredDeadExits) {
  SetLogger([](LogLevel, std::string_view) {});
  own_.Call("server", "echo", "x");
  server_->Signal(SIGSTOP);
  GroupEvent event;
  while (event.kind != GroupEvent::Kind::kDied) event = own_.NextGroupEvent(event.number);
  server_->Signal(SIGCONT);
  const support::Outcome outcome = server_->Finish();
  SetLogger(nullptr);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("declared this worker dead"));
}

// X29
TEST_P(ServeTest, TopShowsRatesAndTheOldestCalls) {
  BeginSlowCall();
  const RRef kept = own_.Remote("server", "echo", "x");
  kept.Created().Get();
  const std::jthread traffic([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) own_.Call("server", "echo", "x");
  });
  const support::Outcome outcome = Weft({"top", "--once", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome;
  const auto workers = nlohmann::json::parse(outcome.out.at(0))["workers"];
  ASSERT_EQ(workers.size(), 2);
  const auto& server = workers[1];
  EXPECT_EQ(server["name"], "server");
  for (const char* key : {"calls_per_second", "bytes_received_per_second", "p99_seconds"}) {
    EXPECT_GT(server["served"][key], 0) << key;
    EXPECT_GT(workers[0]["called"][key], 0) << key;
  }
  EXPECT_EQ(server["gauges"]["owned_rrefs"], 1);
  EXPECT_EQ(server["oldest"][0]["function"], "answer");
  EXPECT_GE(server["oldest"][0]["age_seconds"], 1);

  support::Subprocess live({"tools/weft/weft", "top", "--interval=0.01"}, variables_);
  EXPECT_THAT(live.AwaitLine("server"), ContainsRegex("server +[0-9]"));
  EXPECT_THAT(live.AwaitLine("own"), ContainsRegex("sent +to server +ask"));
  live.Signal(SIGINT);
  EXPECT_EQ(live.Finish().exit_code, 0);
}

TEST_P(ServeTest, WhatAPeerSaysCannotDriveTheTerminal) {
  const std::string hostile = "\x1b[2J";
  EXPECT_EQ(Weft({"call", "server", "echo", hostile}).out.at(0), "\\x1b[2J");
  EXPECT_THAT(Weft({"call", "server", "fail", hostile}).err, HasSubstr("\\x1b[2J"));
  own_.InjectFaults({{"call", {.delay = std::chrono::hours(1)}}});
  own_.CallAsync("server", hostile);
  EXPECT_THAT(Weft({"top", "--once", "--interval=0.01"}).out,
              ::testing::Contains(HasSubstr("\\x1b[2J")));
}

}  // namespace
}  // namespace weft
