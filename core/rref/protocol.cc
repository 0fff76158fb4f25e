#include "core/rref/protocol.h"

#include "core/function/make_function.h"
#include "core/rref/serving.h"

namespace weft::rref {
namespace {

using rpc::Pace;

constexpr char kCreate[] = "weft::rref.create";
constexpr char kAbandon[] = "weft::rref.abandon";
constexpr char kFetch[] = "weft::rref.fetch";
constexpr char kAwait[] = "weft::rref.await";
constexpr char kCall[] = "weft::rref.call";
constexpr char kFork[] = "weft::rref.fork";
constexpr char kAccept[] = "weft::rref.accept";
constexpr char kDelete[] = "weft::rref.delete";

// A failure with an origin is the creating function's own: the owner has it as the value.
absl::Status CreationFailure(const Future<Value>& creation) {
  if (!creation.valid() || !creation.ready() || creation.status().ok() ||
      !OriginOf(creation.status()).worker.empty()) {
    return absl::OkStatus();
  }
  return Failure(creation.status().code(), "the RRef's creation failed: %s",
                 creation.status().message());
}

// `arguments`, after some of our own.
template <class... Leading>
Arguments Prepend(Arguments arguments, Leading... leading) {
  arguments.positional.insert(arguments.positional.begin(), {Value(leading)...});
  return arguments;
}

}  // namespace

Fork::~Fork() { protocol_->EndFork(id_); }

void Reference::Encode(rpc::Encoder& encoder) { protocol->Send(*this, encoder); }

Protocol::Protocol(std::shared_ptr<rpc::Agent> agent)
    : agent_(std::move(agent)), owned_(agent_->activity()) {
  agent_->extensions().object_decoders.emplace(Reference::kClassName,
                                               std::bind_front(&Protocol::Receive, this));
  AddControlFunctions();
}

// Each looks its value up as the message arrives, while the sender's fork is sure to exist.
void Protocol::AddControlFunctions() {
  Registry& control = agent_->extensions().control_functions;
  control.Add(MakeFunction(
      kCreate, [this](CallContext& context, RRefId id, RRefId self_id, std::string function,
                      const Value& keywords, absl::Span<Value> positional) {
        const Promise<Value> value = owned_.NoteCreation(id)->value;
        Serve(*agent_, self_id != 0 ? owned_.Find(self_id)->value.future() : Future<Value>(),
              {context, std::move(function), Unpack(keywords, positional)}, value);
        return WithoutValue(value.future());
      }));
  control.Add(MakeFunction(kCall, [this](CallContext& context, RRefId id, std::string method,
                                         const Value& keywords, absl::Span<Value> positional) {
    const Promise<Value> result;
    Serve(*agent_, owned_.Find(id)->value.future(),
          {context, std::move(method), Unpack(keywords, positional)}, result);
    return result.future();
  }));
  control.Add(MakeFunction(kAbandon, [this](RRefId id, uint8_t code, const std::string& why) {
    owned_.NoteCreation(id)->value.Fail(
        Failure(static_cast<Code>(code), "the RRef's creation failed: %s", why));
  }));
  control.Add(MakeFunction(kFetch, [this](RRefId id) { return owned_.Find(id)->value.future(); }));
  control.Add(MakeFunction(
      kAwait, [this](RRefId id) { return WithoutValue(owned_.Find(id)->value.future()); }));
  control.Add(MakeFunction(
      kFork, [this](RRefId id, ForkId fork) { owned_.AddHolder(owned_.Find(id), fork); }));
  control.Add(MakeFunction(kAccept, [this](ForkId child) { EndLoan(child); }));
  control.Add(
      MakeFunction(kDelete, [this](RRefId id, ForkId fork) { owned_.RemoveHolder(id, fork); }));
}

Ref<Reference> Protocol::NewReference(RRefId id, int owner, Ref<Owned> owned, Ref<Fork> fork) {
  auto reference = MakeRef<Reference>();
  reference->protocol = shared_from_this();
  reference->id = id;
  reference->owner = owner;
  reference->owned = std::move(owned);
  reference->fork = std::move(fork);
  return reference;
}

Ref<Fork> Protocol::NewFork(RRefId value, int owner, ForkId id) {
  const std::lock_guard lock(mutex_);
  forks_.emplace(id, Held{value, owner});
  return MakeRef<Fork>(shared_from_this(), id);
}

void Protocol::EndFork(ForkId id) {
  std::unique_lock lock(mutex_);
  const auto fork = forks_.extract(id);
  lock.unlock();
  if (!fork) return;
  const auto [value, owner] = fork.mapped();
  if (owner == self()) {
    owned_.RemoveHolder(value, id);
  } else {
    agent_->Notify(owner, kDelete, MakeArguments(value, id), Pace::kLazy);
  }
}

void Protocol::EndLoan(ForkId child) {
  std::unique_lock lock(mutex_);
  const auto loan = loans_.extract(child);
  lock.unlock();
}

absl::Status Protocol::CheckUsable(const Reference& reference) const {
  if (reference.protocol.get() != this) {
    return InvalidArgument("this RRef belongs to another worker; pass it in a call instead");
  }
  if (released_) return absl::FailedPreconditionError("this RRef was released at shutdown");
  return CreationFailure(reference.creation);
}

RRef Protocol::Wrap(Value value) {
  auto owned = MakeRef<Owned>(agent_->NewId(), agent_->NewPromise(), /*creation_seen=*/true);
  owned->value.Set(std::move(value));
  return RRef(NewReference(owned->id, self(), owned, nullptr));
}

Ref<Fork> Protocol::Pin(const Reference& reference) {
  if (reference.fork) return reference.fork;
  const ForkId id = agent_->NewId();
  owned_.AddHolder(reference.owned, id);
  return NewFork(reference.id, self(), id);
}

RRef Protocol::Create(int owner, std::string_view function, Arguments arguments,
                      rpc::CallOptions options) {
  return CreateFrom({.callee = owner,
                     .arguments = Prepend(Pack(std::move(arguments)), RRefId{0}, function),
                     .options = std::move(options),
                     .label = function},
                    nullptr);
}

RRef Protocol::CreateByMethod(const RRef& self, std::string_view method, Arguments arguments,
                              rpc::CallOptions options) {
  const Reference& reference = self.reference();
  ThrowIfError(CheckUsable(reference));
  return CreateFrom({.callee = reference.owner,
                     .arguments = Prepend(Pack(std::move(arguments)), reference.id, method),
                     .options = std::move(options),
                     .label = method},
                    Pin(reference));
}

RRef Protocol::CreateFrom(rpc::Request request, Ref<Fork> pinned) {
  const RRefId id = agent_->NewId();
  const int owner = request.callee;
  Ref<Fork> fork = NewFork(id, owner, id);
  const Ref<Reference> reference = owner == self()
                                       ? NewReference(id, owner, owned_.Find(id), nullptr)
                                       : NewReference(id, owner, nullptr, fork);
  request.function = kCreate;
  request.arguments = Prepend(std::move(request.arguments), id);
  request.on_settled = [this, id, owner, fork = std::move(fork),
                        pinned = std::move(pinned)](const absl::Status& status) {
    if (status.ok()) {
      fork->confirmed = true;
      return;
    }
    agent_
        ->Notify(owner, kAbandon,
                 MakeArguments(id, status.raw_code(), std::string(status.message())), Pace::kNow)
        .OnReady([fork](const Future<Value>& told) { fork->confirmed = told.status().ok(); });
  };
  reference->creation = agent_->Call(std::move(request));
  return RRef(reference);
}

void Protocol::FailIfCreationDoes(const Reference& reference, const Promise<Value>& result) {
  if (!reference.creation.valid() || reference.creation.ready()) {
    if (const absl::Status usable = CheckUsable(reference); !usable.ok()) result.Fail(usable);
    return;
  }
  reference.creation.OnReady([result](const Future<Value>& creation) {
    if (const absl::Status failure = CreationFailure(creation); !failure.ok()) result.Fail(failure);
  });
}

Future<Value> Protocol::CallOwner(const Reference& reference, rpc::Request request) {
  if (absl::Status usable = CheckUsable(reference); !usable.ok()) {
    return Future<Value>::Failed(std::move(usable));
  }
  Promise<Value> result = agent_->NewPromise();
  Future<Value> future = result.future();
  FailIfCreationDoes(reference, result);
  request.callee = reference.owner;
  request.on_settled = [pinned = Pin(reference)](const absl::Status&) {};
  agent_->Call(std::move(request), std::move(result));
  return future;
}

Future<Value> Protocol::Fetch(const RRef& rref, rpc::CallOptions options) {
  const Reference& reference = rref.reference();
  if (reference.owned && CheckUsable(reference).ok()) {
    if (reference.owned->value.ready()) return reference.owned->value.future();
    // Waits through a call, for its timeout and for the creator's, but gives the value itself.
    const Promise<Value> result = agent_->NewPromise();
    CallOwner(reference, {.function = kAwait,
                          .arguments = MakeArguments(reference.id),
                          .options = {.timeout = options.timeout},
                          .label = "ToHere"})
        .OnReady([result, value = reference.owned->value.future()](const Future<Value>& made) {
          result.Follow(made.status().ok() ? value : made);
        });
    return result.future();
  }
  return CallOwner(reference, {.function = kFetch,
                               .arguments = MakeArguments(reference.id),
                               .options = std::move(options),
                               .label = "ToHere"});
}

Future<Value> Protocol::CallMethod(const RRef& rref, std::string_view method, Arguments arguments,
                                   rpc::CallOptions options) {
  return CallOwner(rref.reference(),
                   {.function = kCall,
                    .arguments = Prepend(Pack(std::move(arguments)), rref.id(), method),
                    .options = std::move(options),
                    .label = method});
}

Future<Value> Protocol::Created(const RRef& rref) {
  const Reference& reference = rref.reference();
  if (reference.creation.valid()) return reference.creation;
  if (reference.owned && reference.owned->value.ready()) {
    return WithoutValue(reference.owned->value.future());
  }
  return CallOwner(reference, {.function = kAwait,
                               .arguments = MakeArguments(reference.id),
                               .options = {.timeout = agent_->default_timeout()},
                               .label = "Created"});
}

void Protocol::Send(const Reference& reference, rpc::Encoder& encoder) {
  if (&encoder.group() != &agent_->group()) {
    Throw(InvalidArgument("an RRef can be sent only by the worker that holds it"));
  }
  ThrowIfError(CheckUsable(reference));
  const ForkId child = agent_->NewId();
  if (reference.owned) {
    owned_.AddHolder(reference.owned, child);
    encoder.UndoUnlessSent([this, id = reference.id, child] { owned_.RemoveHolder(id, child); });
  } else {
    encoder.UndoUnlessSent([this, child] { EndLoan(child); });
    const std::lock_guard lock(mutex_);
    loans_.emplace(child, reference.fork);
  }
  encoder.bytes().Varint(reference.id);
  encoder.bytes().Varint(reference.owner);
  encoder.bytes().Varint(child);
}

Value Protocol::Receive(rpc::Decoder& decoder) {
  const RRefId id = decoder.bytes().Varint();
  const auto claimed_owner = static_cast<int64_t>(decoder.bytes().Varint());
  const ForkId child = decoder.bytes().Varint();
  decoder.Expect(agent_->group().Contains(claimed_owner) && std::in_range<int64_t>(id | child));
  const int owner = static_cast<int>(claimed_owner);
  const int sender = decoder.sender();

  if (owner == self()) {
    Ref<Reference> reference = NewReference(id, owner, owned_.Find(id), nullptr);
    if (sender == self()) {
      owned_.RemoveHolder(id, child);
    } else {
      agent_->Notify(sender, kAccept, MakeArguments(child), Pace::kLazy);
    }
    return reference;
  }
  const Ref<Fork> fork = NewFork(id, owner, child);
  if (sender == owner) {
    fork->confirmed = true;
  } else {
    Future<Value> counted = agent_->Notify(owner, kFork, MakeArguments(id, child), Pace::kNow);
    counted.OnReady([this, fork, sender, child](const Future<Value>& answer) {
      fork->confirmed = answer.status().ok();
      agent_->Notify(sender, kAccept, MakeArguments(child), Pace::kLazy);
    });
    decoder.prerequisites().push_back(std::move(counted));
  }
  return NewReference(id, owner, nullptr, fork);
}

void Protocol::ReleaseForks() {
  released_ = true;
  std::unique_lock lock(mutex_);
  const auto loans = std::exchange(loans_, {});
  const auto forks = forks_;
  lock.unlock();
  for (const auto& [id, held] : forks) EndFork(id);
}

void Protocol::Clear() {
  ReleaseForks();
  owned_.Clear();
}

size_t Protocol::forks() const {
  const std::lock_guard lock(mutex_);
  return forks_.size();
}

}  // namespace weft::rref
