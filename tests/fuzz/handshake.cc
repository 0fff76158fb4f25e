// A libFuzzer target for all that a connection reads before a message is whole: either end of the
// handshake, the frames of a call lane, and TensorPipe's own messages. Nobody without the secret
// may be let in. The first two bytes choose the case and the size of a piece.

#include "core/transport/handshake.h"

#include <tensorpipe/common/nop.h>
#include <tensorpipe/core/nop_types.h>

#include <cstdlib>

#include "core/base/log.h"
#include "core/transport/connection.h"
#include "core/transport/contact.h"
#include "tests/fuzz/scripted_stream.h"

namespace weft::transport {
namespace {

void Shake(bool dials, bool has_secret, std::string_view bytes, size_t piece) {
  static const auto reactor = net::Reactor::Create().value();
  const auto ignore = [](const absl::Status&) {};
  const auto connection = std::make_shared<Connection>(reactor, ignore);
  const auto admit = [&](std::unique_ptr<Stream> stream) {
    if (has_secret) std::abort();
    connection->Attach(std::move(stream));
    connection->ReadAll([](std::string_view, Attachments&) {});
  };
  bool open = false;
  auto stream = std::make_unique<fuzz::ScriptedStream>(bytes, piece, open);
  Handshaker handshaker(*reactor,
                        {.secret = has_secret ? "sesame" : "",
                         .dial_timeout = kNoLimit,
                         .greeting_timeout = kNoLimit},
                        [&](const std::string&, const Greeting&, std::unique_ptr<Stream> opened) {
                          admit(std::move(opened));
                        });
  if (dials) {
    handshaker.Dial(std::move(stream), {}, [&](absl::StatusOr<std::unique_ptr<Stream>> opened) {
      if (opened.ok()) admit(*std::move(opened));
    });
  } else {
    handshaker.Admit("fuzz", std::move(stream));
  }
  // NOLINTNEXTLINE(bugprone-infinite-loop): the stream clears it as it is destroyed.
  while (open) reactor->Poll();
  connection->close();
  // Lets go of it.
  reactor->Sleep(reactor->Now());
}

template <class Message>
void Decode(std::string_view bytes, size_t connections) {
  tensorpipe::NopHolder<Message> holder;
  DecodePipeMessage(bytes, holder, {connections % 4, connections % 8 >= 4}).IgnoreError();
}

// The fuzzer would take long to find the start of a record by itself.
template <class Record>
std::string After(const Record& record, size_t kept, std::string_view bytes) {
  return std::string(reinterpret_cast<const char*>(&record), kept).append(bytes);
}

void Run(uint8_t choice, size_t piece, std::string_view bytes) {
  const bool has_secret = choice & 8;
  switch (choice % 8) {
    case 0:
      return Shake(/*dials=*/false, has_secret, After(Greeting(), size_t{choice} >> 4 << 2, bytes),
                   piece);
    case 1:
      return Shake(/*dials=*/false, has_secret, After(Greeting(), sizeof(Greeting), bytes), piece);
    case 2:
      return Shake(/*dials=*/true, has_secret, After(Answer(), offsetof(Answer, verdict), bytes),
                   piece);
    case 3:
      return Decode<tensorpipe::Packet>(bytes, piece);
    case 4:
      return Decode<tensorpipe::Brochure>(bytes, piece);
    case 5:
      return Decode<tensorpipe::BrochureAnswer>(bytes, piece);
    case 6:
      return Decode<tensorpipe::Descriptor>(bytes, piece);
    default:
      return Contact::Parse(std::string(bytes)).IgnoreError();
  }
}

}  // namespace
}  // namespace weft::transport

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  weft::SetLogger([](weft::LogLevel, std::string_view) {});
  if (size < 2) return 0;
  weft::transport::Run(data[0], 1 + static_cast<uint8_t>(data[1]), {data + 2, size - 2});
  return 0;
}
