#include "core/worker/runtime.h"

namespace weft {

Runtime::Runtime(rpc::Environment environment, rpc::Membership group,
                 const std::shared_ptr<Registry>& functions, Duration call_timeout,
                 std::function<void()> on_release)
    : agent(std::make_shared<rpc::Agent>(std::move(environment), std::move(group), functions,
                                         static_cast<CallHost*>(this), call_timeout)),
      rrefs(std::make_shared<rref::Protocol>(agent)),
      passes(agent),
      shutdown(*agent, [this, on_release = std::move(on_release)] {
        passes.Clear();
        rrefs->ReleaseForks();
        on_release();
      }) {}

}  // namespace weft
