#include "core/transport/channel_menu.h"

#include <algorithm>

namespace weft::transport {
namespace {

absl::StatusOr<ChannelType> TypeOf(const ChannelEntry& entry) {
  if (entry.create) return PluginChannel(entry);
  return entry.name == "cma" ? CrossMemoryChannel() : MultiplexedChannel();
}

}  // namespace

ChannelMenu::ChannelMenu(const std::vector<ChannelEntry>& allowed, FallbackLog& log)
    : numbered_{std::make_shared<ChannelType>(BasicChannel())} {
  for (const ChannelEntry& entry : allowed) {
    if (entry.name == kBasicChannel) {
      preferred_.push_back(numbered_.front());
    } else if (absl::StatusOr<ChannelType> type = TypeOf(entry); type.ok()) {
      preferred_.push_back(numbered_.emplace_back(std::make_shared<ChannelType>(*std::move(type))));
    } else {
      log.Note(ChannelEntry::kKind, entry.name, type.status(), "");
    }
  }
}

std::vector<Contact::Channel> ChannelMenu::Offers() const {
  std::vector<Contact::Channel> offers;
  for (size_t i = 1; i < numbered_.size(); ++i) {
    offers.push_back({numbered_[i]->name, numbered_[i]->domain});
  }
  return offers;
}

ChannelMenu::Choice ChannelMenu::Choose(std::string_view transport,
                                        const std::vector<Contact::Channel>& offers) const {
  Choice choice{.type = numbered_.front()};
  // A channel that does not apply is no news, unless that leaves only one that was not asked for.
  decltype(choice.passed_over) inapplicable;
  for (const std::shared_ptr<const ChannelType>& type : preferred_) {
    if (type == numbered_.front()) return choice;
    const auto offer = std::ranges::find(offers, type->name, &Contact::Channel::name);
    if (!type->Suits(transport)) {
      inapplicable.emplace_back(type->name, Failure(Code::kFailedPrecondition,
                                                    "it needs transport \"%s\"", type->transport));
    } else if (offer == offers.end()) {
      inapplicable.emplace_back(type->name, absl::NotFoundError("the peer does not offer it"));
    } else if (type->can_reach && !type->can_reach(offer->domain)) {
      choice.passed_over.emplace_back(
          type->name,
          absl::FailedPreconditionError("the two workers are in different domains of it"));
    } else {
      choice.type = type;
      choice.number = static_cast<uint16_t>(offer - offers.begin() + 1);
      return choice;
    }
  }
  choice.passed_over.insert(choice.passed_over.end(), inapplicable.begin(), inapplicable.end());
  return choice;
}

std::shared_ptr<const ChannelType> ChannelMenu::Find(std::string_view transport,
                                                     uint16_t number) const {
  const bool known = number < numbered_.size() && numbered_[number]->Suits(transport);
  return known ? numbered_[number] : nullptr;
}

}  // namespace weft::transport
