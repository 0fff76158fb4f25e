// A TensorPipe channel may call its connections and its callbacks on any thread, while ours belong
// to the poller. These wrappers carry both kinds of call there.

#include <tensorpipe/channel/channel.h>
#include <tensorpipe/channel/context.h>
#include <tensorpipe/transport/connection.h>

#include <algorithm>
#include <mutex>

#include "core/base/status_macros.h"
#include "core/transport/channel.h"
#include "core/transport/pipe_guard.h"
#include "core/transport/plugin.h"

namespace weft::transport {
namespace {

namespace tp = tensorpipe;

constexpr size_t kMaxConnections = 64;

// Unlike the reactor's own queue, this can be emptied on demand, as closing a lane needs.
class Relay final : public std::enable_shared_from_this<Relay> {
 public:
  explicit Relay(std::shared_ptr<net::Reactor> reactor) : reactor_(std::move(reactor)) {}

  // Any thread.
  void Post(Task task) {
    const std::lock_guard lock(mutex_);
    Push(std::move(task));
  }
  // Any thread. False, and the task is dropped, after Close().
  bool PostIfOpen(Task task) {
    const std::lock_guard lock(mutex_);
    if (!closed_) Push(std::move(task));
    return !closed_;
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }

  // Returns whether there was anything.
  bool RunQueued() {
    std::unique_lock lock(mutex_);
    std::vector<Task> tasks = std::exchange(tasks_, {});
    lock.unlock();
    for (Task& task : tasks) task();
    return !tasks.empty();
  }

 private:
  void Push(Task task) {
    if (tasks_.empty()) reactor_->Post([self = shared_from_this()] { self->RunQueued(); });
    tasks_.push_back(std::move(task));
  }

  const std::shared_ptr<net::Reactor> reactor_;
  std::mutex mutex_;
  std::vector<Task> tasks_;
  bool closed_ = false;
};

tp::Error Closed() { return PipeError(absl::CancelledError("the connection was closed")); }

// Once the relay has closed it fails calls on their own thread, since the poller may be waiting
// for that thread to end.
class RelayedConnection final : public tp::transport::Connection {
 public:
  RelayedConnection(std::shared_ptr<Relay> relay, ConnectionPtr inner)
      : relay_(std::move(relay)), inner_(std::move(inner)) {}

  void read(read_callback_fn fn) override {
    if (!relay_->PostIfOpen([inner = inner_, fn] { inner->read(fn); })) fn(Closed(), nullptr, 0);
  }
  void read(void* ptr, size_t length, read_callback_fn fn) override {
    if (!relay_->PostIfOpen([=, inner = inner_] { inner->read(ptr, length, fn); })) {
      fn(Closed(), nullptr, 0);
    }
  }
  // The type is the plug-in's own, so only TensorPipe's unchecked reader can decode it.
  void read(tp::AbstractNopHolder& object, read_nop_callback_fn fn) override {
    read([&object, fn = std::move(fn)](const tp::Error& error, const void* frame, size_t length) {
      if (error) return fn(error);
      tp::NopReader reader(static_cast<const uint8_t*>(frame), length);
      fn(object.read(reader) ? tp::Error::kSuccess
                             : PipeError(absl::DataLossError("a channel's message is malformed")));
    });
  }
  void write(const void* ptr, size_t length, write_callback_fn fn) override {
    if (!relay_->PostIfOpen([=, inner = inner_] { inner->write(ptr, length, fn); })) fn(Closed());
  }
  void write(const tp::AbstractNopHolder& object, write_callback_fn fn) override {
    auto frame = std::make_shared<std::string>(EncodePipeMessage(object));
    write(frame->data(), frame->size(),
          [frame, fn = std::move(fn)](const tp::Error& error) { fn(error); });
  }
  void setId(std::string) override {}
  void close() override {
    relay_->PostIfOpen([inner = inner_] { inner->close(); });
  }

 private:
  const std::shared_ptr<Relay> relay_;
  const ConnectionPtr inner_;
};

// A plug-in's context and its one channel. No exception may pass from them into the pipe.
class RelayedChannel final : public tp::channel::Channel {
 public:
  explicit RelayedChannel(const ChannelSetting& setting)
      : relay_(std::make_shared<Relay>(setting.reactor)), fail_link_(setting.fail_link) {}

  void Open(const ChannelEntry& entry, std::vector<ConnectionPtr> connections, bool dialled) {
    Try([&] {
      context_ = ValueOrThrow(CreatePlugin(entry.create));
      connections.resize(std::min(connections.size(), context_->numConnectionsNeeded()));
      for (ConnectionPtr& connection : connections) {
        connection = std::make_shared<RelayedConnection>(relay_, connection);
      }
      using tp::channel::Endpoint;
      inner_ = context_->createChannel(std::move(connections),
                                       dialled ? Endpoint::kConnect : Endpoint::kListen);
      if (inner_ == nullptr) Throw(absl::InternalError("the plug-in made no channel"));
    });
  }

  void Join() {
    relay_->Close();
    relay_->RunQueued();
    if (context_) {
      Try([&] {
        context_->close();
        context_->join();
      });
    }
    while (relay_->RunQueued()) continue;
    inner_.reset();
    context_.reset();
  }

  void send(tp::Buffer buffer, size_t length, tp::channel::TSendCallback done) override {
    Start(&tp::channel::Channel::send, buffer, length, std::move(done));
  }
  void recv(tp::Buffer buffer, size_t length, tp::channel::TRecvCallback done) override {
    Start(&tp::channel::Channel::recv, buffer, length, std::move(done));
  }
  void setId(std::string) override {}
  void close() override {
    if (inner_) Try([&] { inner_->close(); });
  }

 private:
  using Callback = std::function<void(const tp::Error&)>;

  template <class Call>
  bool Try(Call call) noexcept {
    try {
      call();
      return true;
    } catch (...) {
      fail_link_(CurrentExceptionStatus());
      return false;
    }
  }

  template <class Method>
  void Start(Method method, tp::Buffer buffer, size_t length, Callback done) {
    // One that throws may or may not have called back.
    const Callback once = [relay = relay_, pending = std::make_shared<Callback>(std::move(done))](
                              const tp::Error& error) {
      relay->Post([pending, error] {
        if (*pending) std::exchange(*pending, nullptr)(error);
      });
    };
    if (!inner_ || !Try([&] { std::invoke(method, inner_, buffer, length, once); })) once(Closed());
  }

  const std::shared_ptr<Relay> relay_;
  const std::function<void(const absl::Status&)> fail_link_;
  ChannelContextPtr context_;
  ChannelPtr inner_;
};

}  // namespace

absl::StatusOr<ChannelType> PluginChannel(const ChannelEntry& entry) try {
  WEFT_ASSIGN_OR_RETURN(const ChannelContextPtr probe, CreatePlugin(entry.create));
  const auto cpu = probe->deviceDescriptors().find(tp::Device(tp::kCpuDeviceType, 0));
  if (cpu == probe->deviceDescriptors().end()) {
    return absl::FailedPreconditionError("it does not carry CPU tensors");
  }
  const size_t connections = std::max<size_t>(probe->numConnectionsNeeded(), 1);
  if (connections > kMaxConnections) {
    return InvalidArgument("it needs %d connections, and the limit is %d", connections,
                           kMaxConnections);
  }
  const auto create = [entry, connections](const ChannelSetting& setting) {
    const auto channel = std::make_shared<RelayedChannel>(setting);
    const auto open = [entry, channel](std::vector<ConnectionPtr> made, bool dialled) {
      channel->Open(entry, std::move(made), dialled);
      return ChannelPtr(channel);
    };
    return ContextOfOneChannel(connections, open, [channel] { channel->Join(); });
  };
  const auto can_reach = [probe, domain = cpu->second](const std::string& peer_domain) {
    try {
      return probe->canCommunicateWithRemote(domain, peer_domain);
    } catch (...) {
      return false;
    }
  };
  return ChannelType{.name = entry.name,
                     .connections = connections,
                     .create = create,
                     .domain = cpu->second,
                     .can_reach = can_reach};
} catch (...) {
  return CurrentExceptionStatus();
}

}  // namespace weft::transport
