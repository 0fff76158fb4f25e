#include "core/transport/stream_link.h"

#include <algorithm>

#include "core/transport/connection.h"
#include "core/transport/cross_memory.h"
#include "core/transport/device_channel.h"

namespace weft::transport {
namespace {

// No envelope is empty, so an empty frame is free to mean "open the bulk lane".
constexpr std::string_view kOpenBulkLane;

bool InvolveDevice(const Attachments& attachments) {
  return std::ranges::any_of(attachments, &Attachment::involves_device);
}

}  // namespace

StreamLink::StreamLink(std::shared_ptr<net::Reactor> reactor, FallbackLog& log, bool may_read_peer,
                       std::function<void()> on_released)
    : reactor_(std::move(reactor)),
      log_(log),
      on_released_(std::move(on_released)),
      may_read_peer_(may_read_peer) {}

std::shared_ptr<StreamLink> StreamLink::Create(std::shared_ptr<net::Reactor> reactor,
                                               FallbackLog& log, bool may_read_peer,
                                               std::function<void()> on_released) {
  std::shared_ptr<StreamLink> link(
      new StreamLink(std::move(reactor), log, may_read_peer, std::move(on_released)));
  link->call_lane_ = link->NewConnection();
  return link;
}

// Release() closes every connection, so none calls back after the link is gone.
std::shared_ptr<Connection> StreamLink::NewConnection() {
  return std::make_shared<Connection>(
      reactor_, [this](const absl::Status& reason) { Fail(reason); }, shape());
}

PipeShape StreamLink::shape() const {
  return {channel_ ? channel_->connections : 0, device_way_ != DeviceWay::kNone};
}

void StreamLink::Open(std::string transport, std::shared_ptr<const ChannelType> channel,
                      DeviceWay device_way, std::unique_ptr<Stream> call_lane,
                      BulkDialer dial_bulk) {
  if (failed_) return;
  transport_name_ = std::move(transport);
  channel_name_ = channel->name;
  device_way_ = device_way;
  peer_ = net::PeerOf(call_lane->socket());
  opened_ = true;
  channel_ = std::move(channel);
  dial_bulk_ = std::move(dial_bulk);
  call_lane_->Attach(std::move(call_lane));
  call_lane_->ReadAll(std::bind_front(&StreamLink::OnFrame, this));
  for (auto& [envelope, attachments] : std::exchange(early_bulk_, {})) {
    SendBulk(std::move(envelope), std::move(attachments));
  }
}

void StreamLink::Send(std::string_view envelope, Attachments attachments, Urgency urgency) try {
  if (envelope.size() <= kMaxFrameBytes) {
    if (attachments.empty()) return call_lane_->Send(envelope, urgency);
    // The basic channel would send the same bytes the same way, after a pipe's 25 µs of work.
    if (channel() == kBasicChannel && !InvolveDevice(attachments) &&
        call_lane_->TrySendWithRiders(envelope, attachments))
      return;
  }
  reactor_->Post([self = shared_from_this(), envelope = std::string(envelope),
                  attachments = std::move(attachments)]() mutable {
    self->SendBulk(std::move(envelope), std::move(attachments));
  });
} catch (const std::bad_alloc&) {
  Close(absl::ResourceExhaustedError("this worker has no memory to send a message"));
}

void StreamLink::SendBulk(std::string envelope, Attachments attachments) {
  if (failed_) return;
  if (!opened_) {
    early_bulk_.emplace_back(std::move(envelope), std::move(attachments));
    return;
  }
  if (device_way_ == DeviceWay::kNone && InvolveDevice(attachments))
    return Fail(absl::FailedPreconditionError("the link has no channel for devices"));
  if (!bulk_lane_ && !dial_bulk_) call_lane_->Send(kOpenBulkLane, Urgency::kNow);
  bulk_lane().Send(std::move(envelope), std::move(attachments));
}

BulkLane& StreamLink::bulk_lane() {
  if (!bulk_lane_) {
    BulkLane::Owner& owner = *this;
    const ChannelSetting setting{
        .reactor = reactor_,
        .peer = peer_,
        .on_fallback = std::bind_front(&StreamLink::OnChannelFallback, this),
        .fail_link = std::bind_front(&StreamLink::Fail, this),
    };
    ChannelSetting for_devices = setting;
    for_devices.on_fallback = std::bind_front(&StreamLink::OnDeviceFallback, this);
    bulk_lane_ = std::make_unique<BulkLane>(
        owner, dial_bulk_ ? Side::kDialer : Side::kAcceptor, channel_->create(setting),
        shape().has_devices ? DeviceChannelContext(device_way_, for_devices) : nullptr);
  }
  return *bulk_lane_;
}

void StreamLink::OnChannelFallback(const absl::Status& why) {
  channel_fell_back_ = true;
  if (!why.ok()) log_.Note(ChannelEntry::kKind, channel_name_, why, kBasicChannel);
}

void StreamLink::OnDeviceFallback(const absl::Status& why) {
  device_fell_back_ = true;
  log_.Note(ChannelEntry::kKind, std::string(NameOf(device_way_)), why,
            std::string(NameOf(DeviceWay::kStaged)));
}

ConnectionPtr StreamLink::DialBulkConnection() {
  std::shared_ptr<Connection> connection = bulk_connections_.emplace_back(NewConnection());
  dial_bulk_([connection](absl::StatusOr<std::unique_ptr<Stream>> stream) {
    if (stream.ok()) {
      connection->Attach(*std::move(stream));
    } else {
      // The link was open, so this must not read as one that never opened.
      connection->Fail(absl::UnavailableError(stream.status().message()));
    }
  });
  return connection;
}

void StreamLink::AcceptBulkConnection(std::unique_ptr<Stream> stream) {
  if (failed_ || !opened_ || dial_bulk_) return;
  if (bulk_connections_.size() == BulkLane::kOwnConnections + shape().connections()) return;
  const std::shared_ptr<Connection> connection = bulk_connections_.emplace_back(NewConnection());
  connection->Attach(std::move(stream));
  bulk_lane().Accept(connection);
}

void StreamLink::OnFrame(std::string_view frame, Attachments& riders) {
  if (failed_) return;
  if (frame != kOpenBulkLane) {
    observer_->OnMessage(frame, riders);
  } else {
    bulk_lane();
  }
}

void StreamLink::OnMessage(std::string_view envelope, Attachments& attachments) {
  // A channel may have finished it without a connection's help.
  reactor_->NoteArrival();
  if (!failed_) observer_->OnMessage(envelope, attachments);
}

void StreamLink::Close(absl::Status reason) {
  reactor_->Post([self = shared_from_this(), reason = std::move(reason)] { self->Fail(reason); });
}

void StreamLink::Fail(const absl::Status& reason) {
  if (std::exchange(failed_, true)) return;
  observer_->OnClosed(reason);
  // This may be inside a TensorPipe callback, where the lane cannot be destroyed.
  reactor_->Post([self = shared_from_this()] { self->Release(); });
}

void StreamLink::Release() {
  if (!on_released_) return;
  call_lane_->close();
  for (const std::shared_ptr<Connection>& connection : std::exchange(bulk_connections_, {})) {
    connection->close();
  }
  bulk_lane_.reset();
  channel_.reset();
  early_bulk_.clear();
  observer_.reset();
  std::exchange(on_released_, nullptr)();
}

std::string StreamLink::transport() const { return opened_ ? transport_name_ : ""; }

std::string StreamLink::channel() const {
  if (!opened_) return "";
  return channel_fell_back_ ? kBasicChannel : channel_name_;
}

std::string StreamLink::device_channel() const {
  if (!opened_) return "";
  return std::string(NameOf(device_fell_back_ ? DeviceWay::kStaged : device_way_));
}

// Only a Unix socket tells which process is at its other end.
bool StreamLink::takes_loans() const {
  return opened_ && may_read_peer_ && transport_name_ == kSharedMemory.name && peer_.ok();
}

absl::Status StreamLink::CopyLoan(const Loan& loan, char* into, size_t size) {
  if (!takes_loans()) return Link::CopyLoan(loan, into, size);
  absl::Status copied = CopyFromProcess(*peer_, loan, into, size);
  // What the kernel has denied once, it will deny again.
  if (!copied.ok() && !absl::IsAborted(copied)) may_read_peer_ = false;
  return copied;
}

}  // namespace weft::transport
