#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/transport/channel.h"
#include "core/transport/contact.h"
#include "core/transport/fallback_log.h"

namespace weft::transport {

// The channels that one network allows, and the choice among them for each link.
class ChannelMenu {
 public:
  struct Choice {
    std::shared_ptr<const ChannelType> type;
    // What the peer calls it in a greeting.
    uint16_t number = 0;
    // The preferred channels that could not be used, by name.
    std::vector<std::pair<std::string, absl::Status>> passed_over;
  };

  ChannelMenu() = default;
  // `allowed` is best first. Those that cannot be used on this host are logged and left out.
  ChannelMenu(const std::vector<ChannelEntry>& allowed, FallbackLog& log);

  // For this worker's address.
  std::vector<Contact::Channel> Offers() const;
  // For the end that dials.
  Choice Choose(std::string_view transport, const std::vector<Contact::Channel>& offers) const;
  // For the end that accepts. Null if no proper peer would have chosen that.
  std::shared_ptr<const ChannelType> Find(std::string_view transport, uint16_t number) const;

 private:
  // Best first.
  std::vector<std::shared_ptr<const ChannelType>> preferred_;
  // The basic channel, then the others in the order of Offers().
  std::vector<std::shared_ptr<const ChannelType>> numbered_;
};

}  // namespace weft::transport
