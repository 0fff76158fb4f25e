// Runs the store suite against the server on the loopback port WEFT_TEST_STORE_PORT.

#include "core/net/setting.h"
#include "core/store/suite.h"
#include "core/store/tcp_store.h"

namespace weft::store {
namespace {

std::shared_ptr<Store> Connect() {
  const int port = std::stoi(net::Variable("WEFT_TEST_STORE_PORT"));
  return ValueOrThrow(ConnectToStore("127.0.0.1", port, kPatience, net::Security()));
}

StoreKind::Open UnusedPart() {
  const std::string prefix = std::to_string(ValueOrThrow(Connect()->Add("parts", 1)));
  return [prefix] { return WithPrefix(prefix, Connect()); };
}

INSTANTIATE_TEST_SUITE_P(, StoreSuite, testing::Values(StoreKind{"pytorch", UnusedPart}),
                         testing::PrintToStringParamName());

TEST(SharedKeysTest, AnswersPyTorchsClient) {
  const std::shared_ptr<Store> store = WithPrefix("shared", Connect());
  ThrowIfError(store->Set("answer", ValueOrThrow(store->Get("question", kPatience)) + "!"));
}

}  // namespace
}  // namespace weft::store
