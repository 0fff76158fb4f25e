#pragma once

#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "core/net/socket.h"
#include "tools/launch/process.h"

// For tests that run real programs. A long silence throws, which turns a hang into a failure.
namespace weft::support {

using Lines = std::vector<std::string>;

void AwaitReadable(const net::Fd& stream);

// Stops early at the end of the stream. A last line must have its newline.
Lines ReadLines(const net::Fd& stream, size_t count = SIZE_MAX);

struct Outcome {
  int exit_code;  // As a shell gives it.
  Lines out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A running program. Destroying it kills the program and its process group.
class Subprocess {
 public:
  // `variables` are set over those of this process.
  explicit Subprocess(std::vector<std::string> command, const launch::Variables& variables = {});

  // Reads its output up to the next line that starts with `prefix`, and returns that. Throws if it
  // ends first.
  std::string AwaitLine(const std::string& prefix);
  void Signal(int signal) const { process_->SignalGroup(signal); }
  // Waits for it to end.
  Outcome Finish();

 private:
  net::Fd out_;
  // A file, so that the program never waits for it to be read.
  net::Fd err_;
  Lines lines_;
  std::unique_ptr<launch::Process> process_;
};

}  // namespace weft::support
