#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/future.h"
#include "core/function/function.h"
#include "core/link/link.h"
#include "core/rpc/membership.h"

// Values on the wire. RRefs and gradients reach it through Portable and Scope, so that it knows
// nothing of either.
namespace weft::rpc {

// Containers may nest this deep.
inline constexpr int kMaxNesting = 64;
// A larger tensor travels as an attachment.
inline constexpr size_t kMaxInlineTensorBytes = size_t{64} << 10;

class Decoder;
class Encoder;

// An object that can travel in a call.
class Portable : public Object {
 public:
  // Writes what the ObjectDecoder of its class reads. Throws Error if it cannot travel now.
  virtual void Encode(Encoder& encoder) = 0;
};
using ObjectDecoder = std::function<Value(Decoder&)>;
using ObjectDecoders = std::map<std::string, ObjectDecoder, std::less<>>;

// What a call belongs to and passes on to its nested calls: a distributed autograd pass. It sees
// each tensor that needs gradients as it crosses. Thread-safe.
class Scope : public RefCounted {
 public:
  // Unique in the group, and never 0.
  virtual uint64_t id() const = 0;
  // A call to `rank` is about to be made.
  virtual void OnCall(int rank) = 0;
  // Whatever is written to `note` reaches OnReceive at the other end, with the tensor's copy.
  virtual void OnSend(const Tensor& tensor, Encoder& encoder, ByteWriter& note) = 0;
  virtual void OnReceive(const Tensor& tensor, int sender, ByteReader& note) = 0;
};

// Builds one message. Throws Error for a value that cannot travel.
class Encoder {
 public:
  enum class Role : uint8_t { kRequest, kReply };

  Encoder(const Membership& group, int receiver, Scope* scope, Role role)
      : group_(group), receiver_(receiver), scope_(scope), role_(role) {}
  // Undoes the encoding's effects unless the message was sent.
  ~Encoder();

  const Membership& group() const { return group_; }
  int receiver() const { return receiver_; }
  Role role() const { return role_; }
  ByteWriter& bytes() { return bytes_; }

  void Write(const Value& value) { Write(value, 0); }
  void Write(const Arguments& arguments);
  void UndoUnlessSent(Task undo) { undo_.push_back(std::move(undo)); }

  void CheckSize() const;
  void SendOn(Link& link, Urgency urgency);

 private:
  void Write(const Value& value, int depth);
  void WriteTensor(const Tensor& tensor);

  const Membership& group_;
  const int receiver_;
  Scope* const scope_;
  const Role role_;
  ByteWriter bytes_;
  Attachments attachments_;
  std::vector<Task> undo_;
};

// Reads one message, which may be hostile. Throws Error if it is malformed.
class Decoder {
 public:
  Decoder(const ObjectDecoders& objects, int sender, Scope* scope, ByteReader& bytes,
          Attachments& attachments)
      : objects_(objects),
        sender_(sender),
        scope_(scope),
        bytes_(bytes),
        attachments_(attachments) {}

  int sender() const { return sender_; }
  ByteReader& bytes() { return bytes_; }

  Value ReadValue() { return ReadValue(0); }
  Arguments ReadArguments();
  // Throws unless `condition` holds and nothing has been read past the end.
  void Expect(bool condition) const;
  void ExpectEnd() const;

  // The handler of a request starts only once these are ready.
  std::vector<Future<Value>>& prerequisites() { return prerequisites_; }

 private:
  Value ReadValue(int depth);
  // A part of a sparse tensor is dense and has no note.
  Tensor ReadTensor(bool is_part);

  const ObjectDecoders& objects_;
  const int sender_;
  Scope* const scope_;
  ByteReader& bytes_;
  Attachments& attachments_;
  size_t attachments_used_ = 0;
  std::vector<Future<Value>> prerequisites_;
};

}  // namespace weft::rpc
