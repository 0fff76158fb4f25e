#pragma once

#include "tests/sim/world.h"

namespace weft::sim {

// RRefs that are made, passed on, returned, put inside each other, used and dropped, with nobody
// waiting for any of it. Each leads to a token, which reports its end.
class References {
 public:
  explicit References(World& world);

  void Move();
  void DropAll();
  void CheckAllFreed();

 private:
  class Token;
  struct Item {
    int64_t token;
    // How many RRefs lie between `rref` and the one whose value is the token.
    int boxes;
    RRef rref;
  };
  struct Record {
    const Actor* owner;
    bool freed = false;
    // Its creation failed for its creator, so the owner may drop it at once.
    bool abandoned = false;
  };

  static Value Pack(const Item& item);
  static Item Unpack(const Value& value);
  void Keep(const Actor& holder, const Value& packed);
  bool IsPromised(int64_t token) const;
  void OnFreed(int64_t token);

  void Create(Actor& actor);
  void Use(Actor& actor, const Item& item);
  void Ask(Actor& actor, const char* function, const Value& argument);

  World& world_;
  std::map<int64_t, Record> records_;
  int alive_ = 0;
  // By actor.
  std::map<int, std::vector<Item>> pockets_;
  bool dropped_ = false;
};

}  // namespace weft::sim
