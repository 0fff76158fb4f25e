#include "core/rpc/announcer.h"

#include <algorithm>

#include "core/function/make_function.h"

namespace weft::rpc {
namespace {

constexpr char kArrive[] = "weft::group.arrive";
constexpr char kDepart[] = "weft::group.depart";
constexpr char kProbe[] = "weft::group.probe";
// A client that does not answer may not hold a member up for longer.
constexpr Duration kPatienceWithClients = std::chrono::seconds(2);

}  // namespace

Announcer::Announcer(Agent& agent) : agent_(agent) {
  Registry& control = agent.extensions().control_functions;
  control.Add(MakeFunction(kArrive, [this](CallContext& context) {
    agent_.group().Admit(ServedCall::Of(context)->caller);
  }));
  control.Add(MakeFunction(kDepart, [this](CallContext& context) {
    Peer& peer = *ServedCall::Of(context)->caller;
    peer.departed = true;
    agent_.group().Remove(peer);
    return agent_.WhenCallsEnd(&peer);
  }));
  control.Add(MakeFunction(kProbe, [] {}));
}

Future<Value> Announcer::Tell(const PeerRef& peer, std::string_view function) {
  if (!peer->is_client()) return agent_.Notify(peer, function, {}, Pace::kNow);
  return agent_.Call({.callee = peer,
                      .function = function,
                      .options = {.timeout = kPatienceWithClients, .kind = MessageKind::kOther},
                      .uncounted = true});
}

Future<Value> Announcer::AnnounceArrival(const std::vector<PeerRef>& peers) {
  std::vector<Future<Value>> answers;
  answers.reserve(peers.size());
  for (const PeerRef& peer : peers) answers.push_back(Tell(peer, kArrive));
  const Promise<Value> result = agent_.NewPromise();
  AllOf(answers).OnReady([=, this](const Future<Done>&) {
    absl::Status status;
    for (size_t i = 0; i < peers.size(); ++i) {
      if (peers[i]->gone) {
        agent_.group().Remove(*peers[i]);
      } else if (!peers[i]->is_client() && !peers[i]->departed) {
        status.Update(answers[i].status());
      }
    }
    result.Finish(status);
  });
  return result.future();
}

Future<Value> Announcer::AnnounceDeparture(std::vector<PeerRef> peers) {
  std::ranges::move(agent_.Acquaintances(), std::back_inserter(peers));
  std::ranges::sort(peers, {}, &Peer::id);
  peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
  std::vector<Future<Value>> answers;
  for (const PeerRef& peer : peers) {
    if (peer->id != agent_.group().own_id()) answers.push_back(Tell(peer, kDepart));
  }
  return WhenAllEnd(answers);
}

Future<Value> Announcer::Probe(const PeerRef& peer) { return Tell(peer, kProbe); }

}  // namespace weft::rpc
