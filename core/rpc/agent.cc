#include "core/rpc/agent.h"

#include "core/rpc/client.h"
#include "core/rpc/server.h"

namespace weft::rpc {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstRetryDelay = 2ms;
constexpr Duration kLongestRetryDelay = 5s;
constexpr int kIdRankShift = 48;

}  // namespace

struct Agent::Notice {
  Ref<Activity> activity;
  // Keeps shutdown waiting between attempts.
  Activity::Work work;
  int callee;
  std::string function;
  Arguments arguments;
  Pace pace;
  Promise<Value> result;
  Duration delay = kFirstRetryDelay;
};

Agent::Agent(Environment environment, Membership group, const std::shared_ptr<Registry>& functions,
             CallHost* host, Duration default_timeout)
    : environment_(std::move(environment)),
      group_(std::move(group)),
      functions_(*functions),
      functions_if_alive_(functions),
      default_timeout_(default_timeout),
      activity_(MakeRef<Activity>(environment_.executor)),
      client_(std::make_unique<Client>(*this)),
      server_(std::make_unique<Server>(*this, host)) {}

Agent::~Agent() = default;

void Agent::Start() { network().Serve(std::bind_front(&Server::Accept, server_.get())); }

void Agent::Stop() {
  stopped_ = true;
  client_->Stop();
}

uint64_t Agent::NewId() {
  return static_cast<uint64_t>(group_.own_rank()) << kIdRankShift | ++ids_issued_;
}

Future<Value> Agent::Call(Request request) {
  Promise<Value> result = NewPromise();
  Future<Value> future = result.future();
  client_->Call(request, std::move(result));
  return future;
}

void Agent::Call(Request request, Promise<Value> result) {
  client_->Call(request, std::move(result));
}

Future<Value> Agent::Notify(int callee, std::string_view function, Arguments arguments, Pace pace) {
  const auto notice =
      std::make_shared<Notice>(Notice{activity_, activity_->Begin(), callee, std::string(function),
                                      std::move(arguments), pace, NewPromise()});
  Attempt(notice);
  return notice->result.future();
}

// It has no timeout, so an attempt ends only with its link, and the next one fences that link:
// no stale duplicate can arrive after the notice has been answered.
void Agent::Attempt(const std::shared_ptr<Notice>& notice) {
  Call({.callee = notice->callee,
        .function = notice->function,
        .arguments = notice->arguments,
        .options = {.pace = notice->pace}})
      .OnReady([this, notice](const Future<Value>& answer) {
        if (!absl::IsUnavailable(answer.status()) || client_->IsGone(notice->callee) ||
            notice->delay > kLongestRetryDelay) {
          notice->result.Follow(answer);
          return;
        }
        clock().RunAt(clock().Now() + std::exchange(notice->delay, notice->delay * 2),
                      [self = shared_from_this(), notice] { self->Attempt(notice); });
      });
}

std::shared_ptr<const Registry> Agent::HoldFunctions() const {
  std::shared_ptr<const Registry> functions = functions_if_alive_.lock();
  if (!functions) Throw(absl::FailedPreconditionError("the worker has shut down"));
  return functions;
}

absl::StatusOr<Value> Agent::Invoke(std::string_view function, CallContext& context,
                                    Arguments arguments) const {
  if (stopped_) return absl::FailedPreconditionError("the worker has shut down");
  const ThreadBudget::Scope budget(thread_budget_);
  absl::StatusOr<Value> result = functions_.Call(function, context, std::move(arguments));
  if (result.ok()) return result;
  return WithOrigin(result.status(), {group_.name(group_.own_rank()), std::string(function)});
}

std::string Agent::TransportTo(int rank) const { return client_->TransportTo(rank); }

size_t Agent::pending_calls() const { return client_->pending_calls(); }

}  // namespace weft::rpc
