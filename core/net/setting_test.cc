#include "core/net/setting.h"

#include <gtest/gtest.h>

#include "absl/strings/escaping.h"
#include "core/net/host.h"
#include "core/net/security.h"
#include "core/net/testing.h"
#include "core/tensor/testing.h"

namespace weft::net {
namespace {

using Prover = Challenge::Prover;

Address At(const std::string& text) { return ValueOrThrow(Address::Parse(text)); }

TEST(SettingTest, AnAddressIsReadAsPeopleTypeIt) {
  for (const auto& [typed, meant] : std::vector<std::pair<std::string, std::string>>{
           {"node1", "node1"},
           {" node-1.cluster : 80\r\n", "node-1.cluster:80"},
           {"TCP://10.0.0.1:29500/", "10.0.0.1:29500"},
           {"\"node1:1\"", "node1:1"},
           {":65535", ":65535"},
           {"::1", "::1"},
           {"[::1]", "::1"},
           {"tcp://[FD00::1]:0", "[FD00::1]:0"},
           {"[fe80::1%eth0]:5", "[fe80::1%eth0]:5"},
       }) {
    EXPECT_EQ(ValueOrThrow(ParseHostPort("X", typed)).ToString(), meant);
  }
}

TEST(SettingTest, AWrongAddressIsNamedWithItsFix) {
  for (const auto& [typed, why] : std::vector<std::pair<std::string, std::string>>{
           {"tcp://", "no host"},
           {"http://node1:80", "tcp://"},
           {"node1:", "number"},
           {"node1:-1", "number"},
           {"node1:65536", "65535"},
           {"node1:99999999999", "65535"},
           {"29500", "colon"},
           {"[::1]29500", "colon"},
           {"[::1:80", "bracket"},
           {"::1:29500", "IPv6"},
           {"10.0.1:80", "four numbers"},
           {"node1 80", "' '"},
           {"a,b:80", "','"},
       }) {
    EXPECT_THAT(ParseHostPort("WEFT_X", typed).status(),
                FailsWith(Code::kInvalidArgument, "WEFT_X", typed, why, "[fd00::1]:29500"));
  }
}

TEST(SettingTest, AFlagTakesTheUsualWords) {
  Variables variables;
  EXPECT_EQ(ValueOrThrow(FlagVariable("WEFT_X")), std::nullopt);
  for (const char* yes : {"1", " True ", "YES", "On"}) {
    variables.Set("WEFT_X", yes);
    EXPECT_EQ(ValueOrThrow(FlagVariable("WEFT_X")), true);
  }
  for (const char* no : {"0", "FALSE", "no", "off"}) {
    variables.Set("WEFT_X", no);
    EXPECT_EQ(ValueOrThrow(FlagVariable("WEFT_X")), false);
  }
  variables.Set("WEFT_X", "maybe");
  EXPECT_THAT(FlagVariable("WEFT_X").status(),
              FailsWith(Code::kInvalidArgument, "WEFT_X", "maybe"));
}

// The expected bytes are those of Python's hmac module.
TEST(SecretTest, AProofIsHmacSha256) {
  const Proof proof = ValueOrThrow(Secret("key").Prove(Prover::kDialer, {"subject", {1}, {2}}));
  EXPECT_EQ(absl::BytesToHexString(std::string(proof.begin(), proof.end())),
            "1a509c15ffd22c21a9386acaf18725f1b9b3aad5c0b31922c4654edbb01b2b61");
}

TEST(SecretTest, AProofIsGoodForNothingElse) {
  const Secret secret("right");
  const Challenge challenge{"subject", FreshNonce(), FreshNonce()};
  const Proof proof = ValueOrThrow(secret.Prove(Prover::kDialer, challenge));
  EXPECT_TRUE(Secret(" right\n").Accepts(proof, Prover::kDialer, challenge));
  EXPECT_FALSE(Secret("Right").Accepts(proof, Prover::kDialer, challenge));
  EXPECT_FALSE(Secret().Accepts(proof, Prover::kDialer, challenge));
  EXPECT_FALSE(secret.Accepts(proof, Prover::kAcceptor, challenge));
  for (const Challenge& other : {Challenge{"another", challenge.dialer, challenge.acceptor},
                                 Challenge{"subject", FreshNonce(), challenge.acceptor},
                                 Challenge{"subject", challenge.dialer, FreshNonce()},
                                 Challenge{"subject", challenge.acceptor, challenge.dialer}}) {
    EXPECT_FALSE(secret.Accepts(proof, Prover::kDialer, other));
  }
}

TEST(SecretTest, ComesFromAVariableOrAFile) {
  Variables variables;
  variables.Set("WEFT_TOKEN", " ");
  EXPECT_FALSE(ValueOrThrow(Secret::FromEnvironment()));
  variables.Set("WEFT_TOKEN_FILE", FileHolding("sesame\n"));
  EXPECT_EQ(ValueOrThrow(Secret::FromEnvironment()), Secret("sesame"));
  variables.Set("WEFT_TOKEN", "sesame");
  EXPECT_EQ(ValueOrThrow(Secret::FromEnvironment()), Secret("sesame"));
  const auto expect_refusal = [&](const std::string& path, const char* why) {
    variables.Set("WEFT_TOKEN_FILE", path);
    const absl::Status status = Secret::FromEnvironment().status();
    EXPECT_THAT(status, FailsWith(Code::kInvalidArgument, "WEFT_TOKEN_FILE", why));
    EXPECT_THAT(status.ToString(), testing::Not(testing::HasSubstr("sesame")));
  };
  expect_refusal(FileHolding("sesame2"), "different");
  expect_refusal(FileHolding("\n"), "empty");
  expect_refusal("/dev/zero", "too long");
  expect_refusal("/", "directory");
  expect_refusal("sesame", "No such file");
}

// X23
TEST(SecurityTest, LeavingLoopbackTakesASecretOrLeave) {
  for (const char* inside : {"127.0.1.1:1", "[::1]:1", "[::ffff:127.0.0.1]:1", "@name"}) {
    EXPECT_TRUE(Security().CheckListener("it", At(inside)).ok());
  }
  for (const char* outside : {"0.0.0.0:1", "[::]:1", "10.0.0.1:1", "[::ffff:10.0.0.1]:1"}) {
    EXPECT_THAT(Security().CheckListener("it", At(outside)),
                FailsWith(Code::kUnauthenticated, "WEFT_TOKEN", "WEFT_INSECURE=1"));
    EXPECT_TRUE(Security{.secret = "s"}.CheckListener("it", At(outside)).ok());
    EXPECT_TRUE(Security{.insecure = true}.CheckListener("it", At(outside)).ok());
  }
}

TEST(HostTest, OnlyAddressesAndLocalhostMeanTheSameEverywhere) {
  for (const char* host : {"10.0.0.1", "::1", "LocalHost"}) EXPECT_TRUE(IsUnambiguous(host));
  for (const char* host : {"node1", "localhost2"}) EXPECT_FALSE(IsUnambiguous(host));
}

}  // namespace
}  // namespace weft::net
