#include "tests/sim/references.h"

namespace weft::sim {

class References::Token final : public Object {
 public:
  static constexpr std::string_view kClassName = "Token";
  std::string_view class_name() const override { return kClassName; }

  Token(References& references, int64_t id) : id(id), references_(references) {
    ++references.alive_;
  }
  ~Token() override { references_.OnFreed(id); }

  const int64_t id;

 private:
  References& references_;
};

References::References(World& world) : world_(world) {
  world.equip.emplace_back([this](Actor& actor) {
    Worker& worker = *actor.worker;
    worker.Register("token", [this](const Request& request, int64_t id) {
      world_.Ran(request, id);
      return MakeRef<Token>(*this, id);
    });
    worker.Register("Token.id", [this](const Request& request, const Token& self, int64_t serial) {
      world_.Ran(request, serial);
      return self.id;
    });
    worker.Register("box", [](Value packed) { return packed; });
    worker.Register("keep", [this, &actor](const Value& packed) { Keep(actor, packed); });
    worker.Register("give", [this, &actor](const Value&) {
      std::vector<Item>& pocket = pockets_[actor.number];
      if (pocket.empty()) return Value();
      Value packed = Pack(pocket.back());
      if (world_.OneIn(2)) pocket.pop_back();
      return packed;
    });
    // Holds it only for as long as it takes to send it on.
    worker.Register("relay", [this](const Request& request, const Value& packed) -> Value {
      const std::vector<WorkerInfo> members = request.members();
      if (members.empty()) return {};
      const WorkerInfo& next = members[world_.Random(members.size())];
      world_.Expect("a transfer",
                    request.Detached().CallAsync(next, world_.OneIn(2) ? "relay" : "keep", packed),
                    /*may_expire=*/true, /*may_cancel=*/false);
      return {};
    });
  });
}

Value References::Pack(const Item& item) {
  return Value::Tuple({item.token, item.boxes, item.rref.AsValue()});
}

References::Item References::Unpack(const Value& value) {
  const auto [token, boxes, rref] = value.As<std::tuple<int64_t, int, RRef>>();
  return {token, boxes, rref};
}

bool References::IsPromised(int64_t token) const {
  const Record& record = records_.at(token);
  return !record.abandoned && record.owner->state == Actor::State::kPresent &&
         world_.heirs_are_safe();
}

void References::Keep(const Actor& holder, const Value& packed) {
  if (packed.is_none() || dropped_ || holder.state != Actor::State::kPresent) return;
  Item item = Unpack(packed);
  if (item.boxes == 0 && IsPromised(item.token) && records_.at(item.token).freed) {
    world_.Violation("a value was freed while a reference to it was on its way");
  }
  pockets_[holder.number].push_back(std::move(item));
}

void References::OnFreed(int64_t token) {
  --alive_;
  records_.at(token).freed = true;
  world_.Count("values freed");
  if (world_.ending() || !IsPromised(token)) return;
  for (const auto& [holder, pocket] : pockets_) {
    if (world_.actors()[holder].state != Actor::State::kPresent) continue;
    for (const Item& item : pocket) {
      if (item.token == token && item.boxes == 0) {
        world_.Violation("a value was freed while a worker held a reference to it");
      }
    }
  }
}

void References::Create(Actor& actor) {
  const int64_t token = world_.NewSerial();
  if (world_.OneIn(4)) {
    records_[token] = {&actor};
    return Keep(actor, Pack({token, 0, actor.worker->Share(MakeRef<Token>(*this, token))}));
  }
  Actor& owner = world_.AnyMember();
  records_[token] = {&owner};
  bool may_expire = false;
  const RRef rref = world_.Impatient(*actor.worker, may_expire)
                        .Remote(owner.worker->options().name, "token", token);
  const bool cancels = world_.OneIn(16);
  if (cancels) world_.After(world_.Moment(), [rref] { rref.CancelCreation(); });
  const Future<Value> created = rref.Created();
  created.OnReady([this, token](const Future<Value>& done) {
    records_[token].abandoned = !done.status().ok();
    world_.NoteOutcome(token, done.status());
  });
  world_.Expect("a creation", created, may_expire || cancels, /*may_cancel=*/false);
  if (!world_.is_rough() || !world_.OneIn(4)) return Keep(actor, Pack({token, 0, rref}));
  // It hands over the only reference, and dies.
  created.OnReady([this, &actor, packed = Pack({token, 0, rref})](const Future<Value>&) {
    world_.After(Duration(1), [this, &actor, packed] {
      if (dropped_ || world_.ending() || actor.state != Actor::State::kPresent) return;
      Ask(actor, "keep", packed);
      world_.KillSoon(actor);
    });
  });
}

// Every use may meet the failure of a creation that was cut short.
void References::Use(Actor& actor, const Item& item) {
  bool ignored = false;
  const Caller caller = world_.Impatient(*actor.worker, ignored);
  if (item.boxes > 0) {
    return world_.Expect("a fetch", caller.ToHereAsync(item.rref), true, true,
                         [this, &actor](const Future<Value>& inner) {
                           if (inner.status().ok()) Keep(actor, inner.value());
                         });
  }
  const int64_t serial = world_.NewSerial();
  world_.Expect("a method", caller.CallAsync(item.rref, "id", serial), true, true,
                [this, token = item.token](const Future<Value>& id) {
                  if (id.status().ok() && id.value() != Value(token)) {
                    world_.Violation("a reference led to another's value");
                  }
                });
}

void References::Ask(Actor& actor, const char* function, const Value& argument) {
  bool ignored = false;
  const Caller caller = world_.Impatient(*actor.worker, ignored);
  world_.Expect("a transfer",
                caller.CallAsync(world_.AnyMember().worker->options().name, function, argument),
                true, true, [this, &actor](const Future<Value>& reply) {
                  if (reply.status().ok()) Keep(actor, reply.value());
                });
}

void References::Move() {
  Actor& actor = world_.AnyPresent();
  std::vector<Item>& pocket = pockets_[actor.number];
  if (pocket.empty() || world_.OneIn(8))
    return world_.OneIn(4) ? Ask(actor, "give", {}) : Create(actor);
  std::swap(pocket.back(), pocket[world_.Random(pocket.size())]);
  const Item item = pocket.back();
  if (world_.OneIn(2)) pocket.pop_back();
  switch (world_.Random(7)) {
    case 0:
    case 1:
      return Ask(actor, "keep", Pack(item));
    case 2:
      return Ask(actor, "relay", Pack(item));
    case 3:
      return Ask(actor, "box", Pack(item));
    case 4:
      return Keep(actor, Pack({item.token, item.boxes + 1,
                               actor.worker->Remote(world_.AnyMember().worker->options().name,
                                                    "box", Pack(item))}));
    case 5:
      return Use(actor, item);
    default:
      return;
  }
}

void References::DropAll() {
  dropped_ = true;
  std::exchange(pockets_, {}).clear();
}

void References::CheckAllFreed() {
  if (alive_ != 0) world_.Violation(std::to_string(alive_) + " values were never freed");
}

}  // namespace weft::sim
