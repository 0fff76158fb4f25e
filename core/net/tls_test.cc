#include "core/net/tls.h"

#include <array>
#include <filesystem>

#include "core/base/log.h"
#include "core/net/authority.h"
#include "core/net/stream.h"
#include "core/net/testing.h"
#include "core/tensor/testing.h"

namespace weft::net {
namespace {

struct Pair {
  Pair(const Tls& dialing, const Tls& accepting) {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data());
    dialer = ValueOrThrow(dialing.Wrap(StreamOver(Fd(ends[0])), Side::kDialer));
    acceptor = ValueOrThrow(accepting.Wrap(StreamOver(Fd(ends[1])), Side::kAcceptor));
    // That is all the flights of TLS 1.3.
    for (int flight = 0; flight < 2; ++flight) {
      outcome.Update(dialer->Establish().status());
      outcome.Update(acceptor->Establish().status());
    }
  }

  std::unique_ptr<Stream> dialer;
  std::unique_ptr<Stream> acceptor;
  absl::Status outcome;
};

absl::StatusOr<size_t> Write(Stream& stream, std::string_view bytes) {
  const iovec part{const_cast<char*>(bytes.data()), bytes.size()};
  return stream.Write(&part, 1);
}

class TlsTest : public ::testing::Test {
 protected:
  const Authority authority_;
  const TlsFiles files_ = authority_.Issue();
  const Tls tls_{files_};
  std::array<char, 5000> buffer_{};
};

TEST_F(TlsTest, AWriteThatFindsNoRoomIsTakenUpAgainFromAnotherPlace) {
  const Pair pair(tls_, tls_);
  ASSERT_EQ(pair.outcome, absl::OkStatus());
  std::string sent;
  for (int i = 0; sent.size() < 3'000'000; ++i) sent += std::to_string(i);
  std::string received;
  int refusals = 0;
  for (size_t done = 0; received.size() < sent.size();) {
    std::string rest = sent.substr(done, 40'000);
    const size_t cut = std::min(rest.size(), done % 9000);
    const std::array<iovec, 2> parts = {
        {{rest.data(), cut}, {rest.data() + cut, rest.size() - cut}}};
    const size_t taken = ValueOrThrow(pair.dialer->Write(parts.data(), parts.size()));
    done += taken;
    refusals += taken < rest.size();
    received.append(buffer_.data(),
                    ValueOrThrow(pair.acceptor->Read(buffer_.data(), buffer_.size())));
  }
  EXPECT_TRUE(received == sent);
  EXPECT_GT(refusals, 0);
}

// X24
TEST_F(TlsTest, ARecordIsNeitherReadableNorAcceptedTwice) {
  const Pair pair(tls_, tls_);
  ASSERT_EQ(Write(*pair.dialer, "the weights").value_or(0), 11);
  const ssize_t size =
      recv(pair.acceptor->socket().get(), buffer_.data(), buffer_.size(), MSG_PEEK);
  std::string record(buffer_.data(), size);
  EXPECT_THAT(record, ::testing::Not(::testing::HasSubstr("weights")));
  EXPECT_EQ(pair.acceptor->Read(buffer_.data(), buffer_.size()).value_or(0), 11);
  const iovec again{record.data(), record.size()};
  ASSERT_EQ(Send(pair.dialer->socket(), &again, 1).value_or(0), record.size());
  EXPECT_THAT(pair.acceptor->Read(buffer_.data(), buffer_.size()).status(),
              FailsWith(Code::kUnauthenticated, "TLS failed"));
}

// X24
TEST_F(TlsTest, EachEndRefusesAStrangerOrAnExpiredCertificateAndTheOtherHearsOfIt) {
  TlsFiles stranger = Authority().Issue();
  stranger.authority = files_.authority;
  for (const TlsFiles& bad : {stranger, authority_.Issue(std::chrono::hours(-1))}) {
    EXPECT_THAT(Pair(tls_, Tls(bad)).outcome, FailsWith(Code::kUnauthenticated, "is refused"));
    Pair pair(Tls(bad), tls_);
    EXPECT_THAT(pair.outcome, FailsWith(Code::kUnauthenticated, "is refused"));
    pair.acceptor.reset();
    EXPECT_THAT(Write(*pair.dialer, "x").status(),
                FailsWith(Code::kUnauthenticated, "it refuses this end", "WEFT_TLS_AUTHORITY"));
  }
}

TEST_F(TlsTest, NewConnectionsUseRenewedFilesButNotBrokenOnes) {
  const TlsFiles expired = authority_.Issue(std::chrono::hours(-1));
  const Tls renewing(expired);
  EXPECT_FALSE(Pair(renewing, tls_).outcome.ok());
  const TlsFiles fresh = authority_.Issue();
  std::filesystem::rename(fresh.certificate, expired.certificate);
  std::filesystem::rename(fresh.key, expired.key);
  EXPECT_EQ(Pair(renewing, tls_).outcome, absl::OkStatus());

  std::filesystem::resize_file(expired.key, 20);
  std::vector<std::string> log;
  SetLogger([&](LogLevel, std::string_view text) { log.emplace_back(text); });
  EXPECT_EQ(Pair(renewing, renewing).outcome, absl::OkStatus());
  SetLogger(nullptr);
  EXPECT_THAT(log, ::testing::ElementsAre(::testing::HasSubstr("keeping the earlier")));
}

TEST_F(TlsTest, AWrongFileIsNamed) {
  const auto [certificate, key, authority] = files_;
  const auto expect_refusal = [](const TlsFiles& files, const auto&... parts) {
    EXPECT_THAT(Tls(files).Check(), FailsWith(Code::kInvalidArgument, parts...));
  };
  expect_refusal({certificate, "", authority}, "key is missing");
  expect_refusal({"/absent", key, authority}, "/absent", "TLS certificate", "No such file");
  expect_refusal({key, certificate, authority}, "TLS certificate");
  expect_refusal({certificate, authority_.Issue().key, authority}, "TLS key", "mismatch");
  expect_refusal({certificate, key, FileHolding("")}, "TLS authority");
  const absl::Status pasted =
      Tls({certificate, "-----BEGIN PRIVATE KEY----- sesame", authority}).Check();
  EXPECT_THAT(pasted, FailsWith(Code::kInvalidArgument, "not the key itself"));
  EXPECT_THAT(Describe(pasted), ::testing::Not(::testing::HasSubstr("sesame")));
}

}  // namespace
}  // namespace weft::net
