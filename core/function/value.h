#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <iosfwd>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/future.h"
#include "core/base/ref.h"
#include "core/tensor/tensor.h"

namespace weft {

// State with a class name: an RRef, an optimizer, or an application's own. Its methods are the
// Functions named "<class name>.<method>", which take the object first. A subclass declares its own
// kClassName, which is how typed signatures spell it.
class Object : public RefCounted {
 public:
  // In a schema, an object of any class.
  static constexpr std::string_view kClassName = "Object";

  virtual std::string_view class_name() const = 0;
};

template <class T>
struct ValueTraits;

// The one kind of datum that functions take and return. Copies share a tensor or an object;
// strings and containers never change once made. An accessor of the wrong kind throws
// INVALID_ARGUMENT, naming both kinds.
class Value {
 public:
  // The numbers are part of the wire protocol.
  enum class Kind : uint8_t {
    kNone = 0,
    kBool = 1,
    kInt = 2,
    kFloat = 3,
    kString = 4,
    kBytes = 5,
    kTensor = 6,
    kList = 7,
    kTuple = 8,
    kDict = 9,
    kFuture = 10,
    kObject = 11,
  };
  using Items = std::vector<Value>;
  using Entries = std::vector<std::pair<Value, Value>>;

  Value() : int_(0) {}
  template <std::integral T>
  Value(T number)
      : kind_(std::same_as<T, bool> ? Kind::kBool : Kind::kInt),
        int_(static_cast<int64_t>(number)) {}
  Value(double number) : kind_(Kind::kFloat), float_(number) {}
  Value(std::string text);
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  // An undefined tensor, a null object and an empty future each become none.
  Value(Tensor tensor) : int_(0) {
    if (!tensor.defined()) return;
    kind_ = Kind::kTensor;
    new (&tensor_) Tensor(std::move(tensor));
  }
  template <std::derived_from<Object> T>
  Value(Ref<T> object) : Value(Kind::kObject, std::move(object)) {}
  Value(const Future<Value>& future);
  static Value Bytes(std::string bytes);
  static Value List(Items items);
  static Value Tuple(Items items);
  // Keeps the order of `entries`.
  static Value Dict(Entries entries);

  Value(const Value& other) : kind_(other.kind_) {
    if (kind_ == Kind::kTensor) {
      new (&tensor_) Tensor(other.tensor_);
    } else {
      CopyWord(other);
      if (is_counted()) shared_->AddRef();
    }
  }
  // Leaves `other` none.
  Value(Value&& other) noexcept { Take(other); }
  Value& operator=(Value other) noexcept {
    Destroy();
    Take(other);
    return *this;
  }
  ~Value() { Destroy(); }

  Kind kind() const { return kind_; }
  bool is_none() const { return kind_ == Kind::kNone; }
  // Whether it has items().
  bool is_sequence() const { return kind_ == Kind::kList || kind_ == Kind::kTuple; }

  // How many containers lie around its innermost part: 0 unless it is one.
  int depth() const;

  bool ToBool() const {
    Expect(Kind::kBool);
    return int_ != 0;
  }
  int64_t ToInt() const {
    Expect(Kind::kInt);
    return int_;
  }
  // Also takes an int.
  double ToFloat() const {
    Expect(Kind::kFloat, Kind::kInt);
    return kind_ == Kind::kInt ? static_cast<double>(int_) : float_;
  }
  // Of a string or of bytes.
  const std::string& ToString() const {
    Expect(Kind::kString, Kind::kBytes);
    return Unbox<std::string>();
  }
  const Tensor& ToTensor() const& {
    Expect(Kind::kTensor);
    return tensor_;
  }
  // Leaves this value none.
  Tensor ToTensor() && {
    Expect(Kind::kTensor);
    Value taken = std::move(*this);
    return std::move(taken.tensor_);
  }
  // Of a list or a tuple.
  const Items& items() const {
    Expect(Kind::kList, Kind::kTuple);
    return Unbox<Items>();
  }
  const Entries& entries() const {
    Expect(Kind::kDict);
    return Unbox<Entries>();
  }
  Future<Value> ToFuture() const;
  Object& ToObject() const {
    Expect(Kind::kObject);
    return *static_cast<Object*>(shared_);
  }

  // Converts to any type that value_traits.h knows.
  template <class T>
  T As() const {
    return ValueTraits<T>::From(*this);
  }

  // Values of different kinds differ. Tensors, futures and objects are equal only to themselves.
  friend bool operator==(const Value& a, const Value& b) { return a.Equals(b); }
  // As Python would write it, with only the dtype and shape of a tensor.
  friend std::ostream& operator<<(std::ostream& out, const Value& value) {
    return value.Print(out);
  }

 private:
  template <class T>
  struct Box final : RefCounted {
    explicit Box(T contents, int depth = 0) : depth(depth), contents(std::move(contents)) {}
    const int depth;
    const T contents;
  };

  Value(Kind kind, Ref<RefCounted> shared)
      : kind_(shared ? kind : Kind::kNone), shared_(shared.Leak()) {}

  static Value Sequence(Kind kind, Items items);

  // Whether the union holds a reference: tensor_ or shared_.
  bool is_counted() const { return kind_ >= Kind::kString; }
  template <class T>
  const T& Unbox() const {
    return static_cast<const Box<T>*>(shared_)->contents;
  }

  // Copies whichever member of the union is in use, unless that is tensor_.
  void CopyWord(const Value& other) { std::memcpy(&int_, &other.int_, sizeof int_); }
  // The union must hold nothing that needs destroying.
  void Take(Value& other) {
    kind_ = std::exchange(other.kind_, Kind::kNone);
    if (kind_ == Kind::kTensor) {
      new (&tensor_) Tensor(std::move(other.tensor_));
    } else {
      CopyWord(other);
    }
  }
  void Destroy() {
    if (!is_counted()) return;
    if (kind_ == Kind::kTensor) {
      tensor_.~Tensor();
    } else {
      shared_->DropRef();
    }
  }

  void Expect(Kind kind) const { Expect(kind, kind); }
  void Expect(Kind kind, Kind alternative) const {
    if (kind_ != kind && kind_ != alternative) ThrowWrongKind(kind);
  }
  [[noreturn]] void ThrowWrongKind(Kind expected) const;
  bool Equals(const Value& other) const;
  std::ostream& Print(std::ostream& out) const;

  Kind kind_ = Kind::kNone;
  union {
    int64_t int_;
    double float_;
    Tensor tensor_;
    RefCounted* shared_;
  };
};

// The kind as a schema spells it ("int", "Tensor"), or an object's class name.
std::string TypeNameOf(const Value& value);

// Throws INVALID_ARGUMENT, naming the type that was expected and that of `value`.
[[noreturn]] void ThrowWrongType(std::string_view expected, const Value& value);

}  // namespace weft
