#pragma once

#include <deque>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "core/net/socket.h"

namespace weft::launch {

// Copies children's output to the launcher's, in whole, labelled lines. It never blocks on a slow
// reader, which holds up the children instead, so the launcher can always attend to signals.
class Relay {
 public:
  // Returns what a child should write to for its lines to reach `destination` after `prefix`.
  absl::StatusOr<net::Fd> AddSource(int destination, std::string prefix);

  // Queues a line of the launcher's own for stderr, after what the children have written so far.
  void Say(const std::string& line);

  // Waits until some output can move, `wake_fd` is readable or `deadline` passes, and moves it.
  // Returns the errno of a failed write, after which that destination gets nothing more, or 0.
  int Pump(int wake_fd, TimePoint deadline);

  // Takes what the children have written so far, and listens no more.
  void CloseSources();

  bool has_sources() const;
  bool has_backlog() const { return !backlog_.empty(); }

 private:
  struct Source {
    net::Fd fd;  // Invalid once it has ended.
    int destination;
    std::string prefix;
    std::string partial_line;
  };
  struct Text {
    int destination;
    std::string bytes;
  };

  void Read(Source& source);
  void EndLine(Source& source);
  void End(Source& source);
  void Queue(int destination, std::string line);
  int WriteOldest();

  std::vector<Source> sources_;
  // One queue for both destinations, so that lines stay whole when they are the same file.
  std::deque<Text> backlog_;
  std::vector<int> failed_destinations_;
};

}  // namespace weft::launch
