#include <algorithm>
#include <array>
#include <iostream>

#include "core/worker/launcher.h"
#include "core/worker/option_table.h"
#include "tensorweft.h"
#include "tools/weft/commands.h"

namespace weft {
namespace {

constexpr char kDescription[] =
    R"(Joins the group that its launcher or the environment describes, calls every other member and
all-reduces with them. Then prints "rank R of N ok", and the transport and round trip to each.
Run it first on a new cluster, in place of your program.)";

// In microseconds, as the median of a few calls. The first one also opens the link.
double RoundTrip(const Worker& worker, const WorkerInfo& peer) {
  std::array<std::chrono::duration<double, std::micro>, 5> times{};
  for (size_t round = 0; round < times.size(); ++round) {
    const auto sent = static_cast<double>(round);
    const Tensor input = Full({1}, sent);
    const auto start = std::chrono::steady_clock::now();
    // Every selective build has this operator.
    const auto reply = worker.Call<Tensor>(peer, "aten::clone", input);
    times[round] = std::chrono::steady_clock::now() - start;
    if (reply.Item() != sent) {
      Throw(Failure(Code::kDataLoss, "\"%s\" gave a wrong answer", peer.name));
    }
  }
  std::ranges::sort(times);
  return times[times.size() / 2].count();
}

// With each of the two algorithms.
void CheckAllReduce(const Worker& worker, int64_t size) {
  for (const int64_t count : {1, 1 << 15}) {
    const Tensor sum = Team(worker).AllReduce(Full({count}, worker.info().rank, DType::kInt64));
    if (sum.ToVector<int64_t>() != std::vector(count, size * (size - 1) / 2)) {
      Throw(absl::DataLossError("an all-reduce gave a wrong sum"));
    }
  }
}

std::string DescribeStart(const WorkerOptions& options) {
  const std::string launcher = FindLauncher({}).name;
  std::string text = launcher.empty() ? "no launcher found" : "rank from " + launcher;
  if (options.store_port) {
    text += ", store at " + net::HostPort{options.store_host, options.store_port}.ToString();
  }
  // Its members need not all be running this.
  return options.world_size ? text : text + ", dynamic group, so no all-reduce";
}

}  // namespace

int HelloCommand(const Words& arguments) {
  double seconds = 300;
  Flags flags("weft hello [--timeout SECONDS]", kDescription);
  flags.Double("--timeout SECONDS", "How long each step waits for the others", &seconds, 0.001,
               1e6);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;
  const Duration timeout = DurationOfSeconds(seconds);

  Worker worker = Worker::Join({.call_timeout = timeout, .join_timeout = timeout});
  const WorkerInfo self = worker.info();
  const std::vector<WorkerInfo> members = worker.members();
  const size_t own_place = std::ranges::find(members, self) - members.begin();
  std::vector<std::string> lines(members.size());
  // Each starts with its neighbour, so that they do not all queue at rank 0.
  for (size_t step = 1; step < members.size(); ++step) {
    const size_t place = (own_place + step) % members.size();
    const WorkerInfo& peer = members[place];
    const double micros = RoundTrip(worker, peer);
    lines[place] = absl::StrFormat("  %s to %s: %s, round trip %.1f us\n", self.name, peer.name,
                                   worker.TransportTo(peer), micros);
  }
  if (worker.options().world_size) CheckAllReduce(worker, std::ssize(members));
  worker.Shutdown(timeout);

  // In one piece, since the members' output may be mixed.
  std::string report = absl::StrFormat("rank %d of %d ok\n  %s: %s\n", self.rank, members.size(),
                                       self.name, DescribeStart(worker.options()));
  for (const std::string& line : lines) report += line;
  std::cout << report;
  return 0;
}

}  // namespace weft
