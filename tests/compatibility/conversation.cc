#include "tests/compatibility/conversation.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/link/simulation.h"
#include "core/rpc/agent.h"
#include "core/transport/contact.h"
#include "core/worker/plumbing.h"
#include "tensorweft.h"

namespace weft::compatibility {
namespace {

using namespace std::chrono_literals;
using Listener = std::function<void(const std::string& hex)>;

std::string Hex(const void* bytes, size_t size) {
  return absl::BytesToHexString({static_cast<const char*>(bytes), size});
}

class TappedLink final : public Link {
 public:
  TappedLink(std::shared_ptr<Link> link, Listener listener)
      : link_(std::move(link)), listener_(std::move(listener)) {}

  void Send(std::string_view envelope, Attachments attachments, Urgency urgency) override {
    std::string text = Hex(envelope.data(), envelope.size());
    for (const Attachment& each : attachments) absl::StrAppend(&text, " and ", each.size, " bytes");
    listener_(text);
    link_->Send(envelope, std::move(attachments), urgency);
  }
  void Close(absl::Status reason) override { link_->Close(std::move(reason)); }
  std::string transport() const override { return link_->transport(); }

 private:
  const std::shared_ptr<Link> link_;
  const Listener listener_;
};

class TappedNetwork final : public Network {
 public:
  TappedNetwork(std::shared_ptr<Network> network, Listener listener)
      : network_(std::move(network)), listener_(std::move(listener)) {}

  std::string address() const override { return network_->address(); }
  void Serve(AcceptFunction accept) override {
    network_->Serve([accept, listener = listener_](std::shared_ptr<Link> link) {
      return accept(std::make_shared<TappedLink>(std::move(link), listener));
    });
  }
  std::shared_ptr<Link> Dial(const std::string& address,
                             std::shared_ptr<Link::Observer> observer) override {
    return std::make_shared<TappedLink>(network_->Dial(address, std::move(observer)), listener_);
  }

 private:
  const std::shared_ptr<Network> network_;
  const Listener listener_;
};

class Conversation {
 public:
  explicit Conversation(uint64_t seed) : simulation_(MakeRef<Simulation>(seed)) {
    const std::shared_ptr<Clock> clock = simulation_->AsClock();
    std::vector<std::shared_ptr<Network>> hosts;
    std::vector<rpc::Member> members;
    for (const std::string name : {"a", "b"}) {
      hosts.push_back(std::make_shared<TappedNetwork>(
          simulation_->AddHost(),
          [this, name](const std::string& hex) { said_.push_back(absl::StrCat(name, " ", hex)); }));
      members.push_back({name, hosts.back()->address(), static_cast<int>(members.size())});
    }
    for (const int rank : {0, 1}) {
      Plumbing::StartIn(rank == 0 ? a : b, {clock, simulation_, hosts[rank]},
                        ValueOrThrow(rpc::Membership::Static(members, members[rank])));
    }
  }
  Conversation(const Conversation&) = delete;
  ~Conversation() {
    a.Stop();
    b.Stop();
    simulation_->Clear();
  }

  // Runs `action`, and then until the workers have nothing more to say.
  void Step(const char* name, const std::function<void()>& action) {
    action();
    simulation_->RunFor(10s);
    std::ranges::sort(said_);
    for (const std::string& line : std::exchange(said_, {}))
      absl::StrAppend(&text, name, " ", line, "\n");
  }

  // With no deadlines and no heartbeats, nothing that they say depends on the time.
  Worker a{{.name = "a", .call_timeout = 0s, .heartbeat_timeout = 0s}};
  Worker b{{.name = "b", .call_timeout = 0s, .heartbeat_timeout = 0s}};
  std::string text;

 private:
  const Ref<Simulation> simulation_;
  std::vector<std::string> said_;
};

std::string Opening() {
  const transport::Token token = {0x0102030405060708, 0x1112131415161718};
  const transport::Greeting greeting{
      .lane = transport::Lane::kBulk, .channel = 2, .token = token, .link = 3, .nonce = {4, 5}};
  const transport::Answer answer{.verdict = transport::Verdict::kChallenge, .evidence = {6, 7}};
  const transport::Response response{
      .proof = ValueOrThrow(net::Secret("sample").Prove(
          net::Challenge::Prover::kDialer, {"subject", greeting.nonce, answer.evidence}))};
  const std::string address =
      transport::Contact{token, "host", true, {{"mpt", "any"}}, {{"tcp", "127.0.0.1:7"}}}
          .ToString();
  return absl::StrCat("address b ", Hex(address.data(), address.size()), "\ngreeting a ",
                      Hex(&greeting, sizeof greeting), "\nchallenge b ",
                      Hex(&answer, sizeof answer), "\nresponse a ", Hex(&response, sizeof response),
                      "\n");
}

void Calls(Conversation& talk) {
  const Worker& a = talk.a;
  const auto echo = [&](const char* step, const Value& value) {
    talk.Step(step, [&] { a.Call("b", "echo", value); });
  };
  talk.b.Register("echo(Any value) -> Any", [](Value value) { return value; });
  talk.b.Register("fail", [] { Throw(absl::OutOfRangeError("too far")); });
  talk.b.Register("await_cancellation",
                  [](const Request& request) { return request.WhenCancelled(); });
  echo("scalars", Value::Tuple({Value(), true, -300, 0.5, "text", Value::Bytes("\x01\xff")}));
  echo("containers", Value::Dict({{"list", Value::List({1, 2})}}));
  const Tensor matrix = Tensor::FromData<float>({1, 0, 3, 4}, {2, 2});
  for (const DType dtype :
       {DType::kUInt8, DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64, DType::kFloat16,
        DType::kFloat32, DType::kFloat64, DType::kBool, DType::kBFloat16}) {
    echo("dtype", To(matrix, dtype));
  }
  echo("views", Value::List({matrix, matrix, T(matrix)}));
  echo("sparse", SparseCooTensor(Tensor::FromData<int64_t>({0, 2}, {1, 2}), matrix, {3, 2}));
  echo("large", Zeros({1 << 18}));
  talk.Step("keyword", [&] { a.Call("b", "echo", Kw("value", 1)); });
  talk.Step("timeout", [&] { a.WithTimeout(5s).Call("b", "echo", 1); });
  talk.Step("error", [&] { a.CallAsync("b", "fail"); });
  Future<Value> waiting;
  talk.Step("wait", [&] { waiting = a.CallAsync("b", "await_cancellation"); });
  talk.Step("cancel", [&] { waiting.Cancel(); });
}

void References(Conversation& talk) {
  const Worker& a = talk.a;
  std::optional<RRef> held;
  talk.Step("remote", [&] { held = a.Remote("b", "echo", 7); });
  talk.Step("fetch", [&] { a.ToHere(*held); });
  talk.Step("type", [&] { a.TypeOf(*held); });
  talk.Step("drop", [&] { held.reset(); });
  talk.b.Register("keep", [&](const RRef& given) { held = given; });
  talk.Step("fork", [&] { a.Call("b", "keep", a.Share(8)); });
  talk.Step("drop_fork", [&] { held.reset(); });
}

void Training(Conversation& talk) {
  const Worker& a = talk.a;
  Tensor weight = RequireGrad(Full({2}, 3));
  talk.b.Register("weight", [&] { return weight; });
  talk.b.Register("scale", [&](const Tensor& x) { return x * weight; });
  std::optional<RRef> parameter;
  std::optional<DistOptimizer> optimizer;
  std::optional<Pass> pass;
  Tensor scaled;
  talk.Step("parameter", [&] { parameter = a.Remote("b", "weight"); });
  talk.Step("optimizer", [&] { optimizer.emplace(a, Sgd{.lr = 0.5}, std::vector{*parameter}); });
  talk.Step("forward", [&] {
    scaled = pass.emplace(a.BeginPass()).Call<Tensor>("b", "scale", RequireGrad(Full({2}, 2)));
  });
  talk.Step("backward", [&] { pass->Backward(Sum(scaled)); });
  talk.Step("clip", [&] { optimizer->ClipGradNorm(*pass, 100); });
  talk.Step("step", [&] { optimizer->Step(*pass); });
  talk.Step("end_pass", [&] { pass.reset(); });
  talk.Step("drop_optimizer", [&] { optimizer.reset(); });
  talk.Step("drop_parameter", [&] { parameter.reset(); });
}

void Collectives(Conversation& talk) {
  for (const Worker* worker : {&talk.a, &talk.b}) {
    talk.Step("all_gather", [&] { worker->AllGatherAsync(worker->info().rank); });
  }
  for (const Worker* worker : {&talk.a, &talk.b}) {
    talk.Step("all_reduce", [&] { Team(*worker).AllReduceAsync(Ones({2})); });
  }
}

}  // namespace

std::string RecordConversation(uint64_t seed) {
  Conversation talk(seed);
  Calls(talk);
  References(talk);
  Training(talk);
  Collectives(talk);
  return Opening() + talk.text;
}

}  // namespace weft::compatibility
