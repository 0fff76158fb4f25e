#include "core/rpc/codec.h"

#include <random>

#include "core/tensor/testing.h"

namespace weft::rpc {
namespace {

// Keeps the last message.
class Recorder final : public Link {
 public:
  void Send(std::string_view sent, Attachments attached, Urgency) override {
    envelope = sent;
    attachments = std::move(attached);
  }
  void Close(absl::Status) override {}
  std::string transport() const override { return ""; }

  std::string envelope;
  Attachments attachments;
};

Recorder Encode(const Value& value) {
  const auto group = Membership::Dynamic({"a", ""});
  const PeerRef self = group->self();
  Encoder encoder(*group, self, nullptr, Encoder::Role::kRequest);
  encoder.Write(value);
  Recorder message;
  encoder.SendOn(message, Urgency::kNow);
  return message;
}

Value Decode(std::string_view envelope, Attachments attachments = {}) {
  const ObjectDecoders none;
  ByteReader bytes(envelope);
  const PeerRef nobody;
  Decoder decoder(none, nobody, nullptr, bytes, attachments);
  Value value = decoder.ReadValue();
  decoder.ExpectEnd();
  return value;
}

Value Nested(int depth) { return depth == 0 ? Value() : Value::List({Nested(depth - 1)}); }

Value Sample() {
  const Tensor tensor = Tensor::FromData<int32_t>({1, 2, 3, 4, 5, 6}, {2, 3});
  return Value::Dict(
      {{"key", Value::Tuple({1, 2.5, true, Value(), Value::Bytes("b")})}, {7, tensor}});
}

TEST(CodecTest, DecodingInvertsEncoding) {
  const std::string envelope = Encode(Sample()).envelope;
  const Value decoded = Decode(envelope);
  EXPECT_EQ(decoded.entries()[0], Sample().entries()[0]);
  EXPECT_EQ(Encode(decoded).envelope, envelope);
}

TEST(CodecTest, OnlyALargeTensorIsAttachedAndThenWithoutACopy) {
  constexpr auto kLargestInline = static_cast<int64_t>(kMaxInlineTensorBytes);
  const Tensor large = Tensor::Empty({kLargestInline + 1}, DType::kUInt8);
  const std::vector<uint8_t> zeros(kLargestInline);
  EXPECT_TRUE(Encode(Tensor::FromData<uint8_t>(zeros, {kLargestInline})).attachments.empty());
  const Recorder message = Encode(large);
  EXPECT_EQ(Decode(message.envelope, message.attachments).ToTensor().storage(), large.storage());
  WEFT_EXPECT_ERROR(Decode(message.envelope), kDataLoss, "malformed");
  WEFT_EXPECT_ERROR(Decode(message.envelope, {{Storage::Allocate(8), 0, 8}}), kDataLoss,
                    "malformed");
}

// X26
TEST(CodecTest, NestingIsBoundedOnBothSides) {
  const std::string deepest = Encode(Nested(kMaxNesting)).envelope;
  EXPECT_EQ(Decode(deepest), Nested(kMaxNesting));
  WEFT_EXPECT_ERROR(Encode(Nested(kMaxNesting + 1)), kInvalidArgument, "nested");
  WEFT_EXPECT_ERROR(Decode(deepest.substr(0, 2) + deepest), kDataLoss, "malformed");
}

// X26
TEST(CodecTest, EveryTruncationIsRefused) {
  const std::string envelope = Encode(Sample()).envelope;
  for (size_t size = 0; size < envelope.size(); ++size) {
    WEFT_EXPECT_ERROR(Decode(envelope.substr(0, size)), kDataLoss, "malformed");
  }
}

// X26
TEST(CodecTest, ADamagedMessageIsRefusedOrStandsForNoMoreThanItsBytes) {
  const std::string envelope = Encode(Sample()).envelope;
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    std::string damaged = envelope;
    for (int i = 0; i <= round % 3; ++i) {
      damaged[random() % damaged.size()] = static_cast<char>(random() >> (round % 2 * 28));
    }
    Value decoded;
    if (StatusOf([&] { decoded = Decode(damaged); }).ok()) {
      ASSERT_LE(Encode(decoded).envelope.size(), damaged.size());
    }
  }
}

}  // namespace
}  // namespace weft::rpc
