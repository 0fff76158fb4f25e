#include "core/rpc/gather.h"

#include <algorithm>
#include <set>

#include "core/function/make_function.h"

namespace weft::rpc {
namespace {

constexpr char kArrive[] = "weft::gather";
// The call outlasts the timeout by this much, to hear who was missing.
constexpr Duration kTimeToHear = std::chrono::milliseconds(500);

std::vector<std::string> NamesOf(const std::vector<PeerRef>& members) {
  std::vector<std::string> names;
  names.reserve(members.size());
  for (const PeerRef& member : members) names.push_back(member->name());
  return names;
}

}  // namespace

Gathering::Gathering(Agent& agent) : agent_(agent) {
  agent.extensions().control_functions.Add(
      MakeFunction(kArrive, [this](CallContext& context, int64_t members, int64_t round,
                                   const Value& names, int64_t timeout, Value value) {
        return Arrive(*ServedCall::Of(context), {members, round}, names, Duration(timeout),
                      std::move(value));
      }));
}

Future<Value> Gathering::AllGather(std::vector<PeerRef> members, Value value, CallOptions options) {
  const Membership& group = agent_.group();
  // The names of a whole static group go without saying.
  const bool implied = members.empty() && !group.is_dynamic();
  if (members.empty()) members = group.members();
  std::ranges::sort(members, {}, [](const PeerRef& peer) { return peer->member.rank; });
  members.erase(std::unique(members.begin(), members.end()), members.end());
  const PeerRef self = group.self();
  if (self->is_client() || members.empty() || members.front()->is_client()) {
    Throw(absl::FailedPreconditionError("a client takes no part in a barrier or an all-gather"));
  }
  if (std::ranges::find(members, self) == members.end()) {
    Throw(InvalidArgument("worker \"%s\" is not among %s, which are to gather", self->name(),
                          ListNames(NamesOf(members))));
  }
  std::string ids;
  for (const PeerRef& member : members) ids += std::to_string(member->id) + " ";
  const auto hash = static_cast<int64_t>(IdOf(ids));
  std::unique_lock lock(mutex_);
  const int64_t round = ++rounds_begun_[hash];
  lock.unlock();

  const Duration timeout = options.timeout;
  options.timeout += std::min(kTimeToHear, kNoLimit - timeout);
  options.scope = nullptr;
  options.kind = MessageKind::kOther;
  return agent_.Call(
      {.callee = members.front(),
       .function = kArrive,
       .arguments = MakeArguments(hash, round, implied ? Value() : ToValue(NamesOf(members)),
                                  timeout.count(), std::move(value)),
       .options = std::move(options),
       .label = "all-gather"});
}

Future<Value> Gathering::Arrive(ServedCall& call, Key key, const Value& names, Duration timeout,
                                Value value) {
  std::unique_lock lock(mutex_);
  if (const auto failed = failed_.find(key); failed != failed_.end()) {
    const absl::Status why = failed->second.first;
    if (--failed->second.second == 0) failed_.erase(failed);
    return Future<Value>::Failed(why);
  }
  auto entry = rounds_.find(key);
  if (entry == rounds_.end()) {
    entry = rounds_
                .emplace(key, Round{names.is_none() ? NamesOf(agent_.group().members())
                                                    : names.As<std::vector<std::string>>()})
                .first;
  }
  Round& round = entry->second;
  round.values[call.caller->member.rank] = {call.caller->name(), std::move(value)};
  const Future<Value> result = round.result.future();
  if (round.values.size() >= round.expected.size()) {
    const auto complete = rounds_.extract(entry);
    lock.unlock();
    Value::Entries entries;
    for (const auto& [rank, named] : round.values) entries.emplace_back(named.first, named.second);
    round.result.Set(Value::Dict(std::move(entries)));
    return result;
  }
  lock.unlock();
  agent_.Within(timeout, result).OnReady([=, this](const Future<Value>&) {
    if (result.ready()) return;
    GiveUp(key, Code::kDeadlineExceeded, "did not finish within " + FormatDuration(timeout));
  });
  agent_.WhenUnwanted(call).OnReady(
      [=, this, name = call.caller->name()](const Future<Value>& unwanted) {
        if (!unwanted.status().ok() || result.ready()) return;
        GiveUp(key, Code::kCancelled, "was given up by \"" + name + "\"");
      });
  return result;
}

void Gathering::GiveUp(Key key, Code code, const std::string& why) {
  std::unique_lock lock(mutex_);
  const auto failed = rounds_.extract(key);
  if (!failed) return;
  const Round& round = failed.mapped();
  std::set<std::string> present;
  for (const auto& [rank, named] : round.values) present.insert(named.first);
  std::vector<std::string> missing = round.expected;
  std::erase_if(missing, [&](const std::string& name) { return present.contains(name); });
  const absl::Status error =
      Failure(code, "a barrier or an all-gather %s; missing: %s", why, ListNames(missing));
  failed_[key] = {error, round.expected.size() - round.values.size()};
  lock.unlock();
  round.result.Fail(error);
}

}  // namespace weft::rpc
