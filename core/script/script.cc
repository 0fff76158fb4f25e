#include "core/script/script.h"

#include <cstdio>
#include <memory>

#include "absl/strings/str_join.h"
#include "core/base/file.h"
#include "core/base/optional.h"
#include "core/script/compiler/unit.h"
#include "core/script/library/library.h"
#include "core/script/runtime/task.h"
#include "core/worker/plumbing.h"

namespace weft {
namespace {

void PrintToStandardOutput(std::string_view line) {
  // In one piece, so that tasks do not mix their lines.
  const std::string text = std::string(line) + '\n';
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void Compile(script::Program& program, const Registry& functions) {
  script::Unit unit(program, functions);
  try {
    unit.CompileAll();
  } catch (const Error& error) {
    if (unit.left_out().empty()) throw;
    Throw(Failure(error.code(), "%s\nThe cause may be that:\n%s", error.message(),
                  absl::StrJoin(unit.left_out(), "\n")));
  }
}

void TellTracer(const LoadedScript& script) {
  for (const std::string& op : script.operators) usage::Record(usage::Kind::kRootOperator, op);
  for (const Schema& function : script.functions) {
    for (const std::string& name : function.ClassNames()) usage::Record(usage::Kind::kClass, name);
  }
}

}  // namespace

LoadedScript LoadScript(Worker& worker, std::string_view source, const ScriptOptions& options) {
  UseFeature("scripts");
  const std::shared_ptr<const Registry> functions = Plumbing::FunctionsOf(worker);
  const auto compiled = std::make_shared<script::Program>(script::Source(options.name, source));
  compiled->print = options.print ? options.print : PrintToStandardOutput;
  Compile(*compiled, *functions);

  const std::shared_ptr<const script::Program> program = compiled;
  std::vector<Schema> schemas;
  for (const script::EntryPoint& entry : program->entry_points) {
    const std::string& name = schemas.emplace_back(*entry.schema).full_name();
    if (functions->Contains(name)) {
      Throw(Failure(Code::kAlreadyExists, "%s: the worker already has a function named \"%s\"",
                    options.name, name));
    }
  }
  for (const script::EntryPoint& entry : program->entry_points) {
    worker.Register({*entry.schema, [program, routine = entry.routine](
                                        CallContext& call, absl::Span<Value> arguments) {
                       return script::ScriptTask::Serve(program, *routine, call, arguments);
                     }});
  }
  LoadedScript loaded{std::move(schemas), {program->operators.begin(), program->operators.end()}};
  if (usage::IsRecording()) TellTracer(loaded);
  return loaded;
}

LoadedScript LoadScriptFile(Worker& worker, const std::string& path, ScriptOptions options) {
  options.name = path;
  return LoadScript(worker, ReadAtMost(path, script::kMaxSourceBytes + 1), options);
}

bool IsScriptOperator(std::string_view name) {
  return name.starts_with("prim::") ||
         std::ranges::count(script::DistributedNatives(), name,
                            &script::NativeDefinition::operator_name) > 0;
}

}  // namespace weft
