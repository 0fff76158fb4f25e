#pragma once

#include <chrono>

#include "tools/flags/flags.h"

// The subcommands of `weft`, each in its own file and listed in main.cc. Each takes the arguments
// after its name, answers --help, and returns the exit code. What one throws is printed.
namespace weft {

// A person is waiting, and the group is supposed to be there already.
inline constexpr std::chrono::nanoseconds kTimeToFindGroup = std::chrono::seconds(10);
// That a command makes in its own process.
inline constexpr int kMaxWorkers = 256;

int BenchCommand(const Words& arguments);
int CallCommand(const Words& arguments);
int HelloCommand(const Words& arguments);
int InferCommand(const Words& arguments);
int InspectCommand(const Words& arguments);
int MergeCommand(const Words& arguments);
int RunCommand(const Words& arguments);
int ScriptCommand(const Words& arguments);
int ServeCommand(const Words& arguments);
int StoreCommand(const Words& arguments);
int TopCommand(const Words& arguments);
int TraceCommand(const Words& arguments);

}  // namespace weft
