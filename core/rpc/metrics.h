#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/base/executor.h"
#include "core/rpc/worker_info.h"

namespace weft {

struct Series {
  void Add(Duration sample) {
    ++count;
    total += sample;
  }
  // Zero with no samples.
  Duration mean() const { return count > 0 ? total / count : Duration::zero(); }

  int64_t count = 0;
  Duration total{};
};

struct Histogram : Series {
  // Bucket i has what took at most 2^i microseconds and more than half of that. The first has all
  // that is shorter, and the last all that is longer.
  static constexpr int kBuckets = 28;
  static Duration UpperBound(int bucket) { return std::chrono::microseconds(int64_t{1} << bucket); }

  void Add(Duration sample);
  // Estimated within its bucket. `fraction` is from 0 to 1. Zero with no samples.
  Duration Quantile(double fraction) const;

  std::array<int64_t, kBuckets> buckets{};
};

// Of calls that have ended. A reply with an error adds nothing to the bytes.
struct CallCounts {
  int64_t calls() const { return latency.count; }

  int64_t errors = 0;
  int64_t bytes_sent = 0;
  int64_t bytes_received = 0;
  Histogram latency;
};

// What a worker holds now, and what it has done since it started. The runtime's own housekeeping is
// left out. docs/observing.md says what each gauge means.
struct Metrics {
  using Table = std::map<std::string, CallCounts>;

  // In Prometheus's text format.
  std::string ToPrometheus() const;

  WorkerInfo worker;
  // Where it listens.
  std::string address;
  std::map<std::string, int64_t> gauges;
  // The calls that it made, by callee and by function, timed until they were answered or failed.
  Table peers;
  Table called;
  // Those that it served, by function, timed from arrival to reply.
  Table served;
  // From the arrival of a request to the start of its handler.
  Series handler_wait;
  // Calls of its own that failed for want of room.
  int64_t overloaded = 0;
};

// Something that a worker has in flight or keeps.
struct Holding {
  // "call" or "request", for one that it made or is serving; "pass"; "rref" for a value that it
  // keeps for others, and "fork" for its reference to another's.
  std::string kind;
  // The function, or the id.
  std::string name;
  // The callee, the caller, the origin, one of the holders, or the owner.
  std::string peer;
  std::string state;
  Duration age{};
};

// Internal: leaves the `limit` oldest of each kind, by kind and then oldest first.
void KeepOldest(std::vector<Holding>& holdings, size_t limit);

// Each is a dict with the names of its fields, and times in seconds. A Histogram is spread into its
// CallCounts as "calls", "seconds", "buckets", "p50" and "p99".
template <>
struct ValueTraits<Metrics> {
  static Metrics From(const Value& value);
  static Value To(const Metrics& metrics);
  static std::string TypeName() { return "Dict(str, Any)"; }
};
template <>
struct ValueTraits<Holding> {
  static Holding From(const Value& value);
  static Value To(const Holding& holding);
  static std::string TypeName() { return "Dict(str, Any)"; }
};

}  // namespace weft
