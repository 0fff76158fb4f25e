#include "core/worker/launcher.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/rpc/membership.h"

namespace weft {
namespace {

using net::Variable;

// The pods of a group have a network each.
constexpr int kPodStorePort = 29500;

std::optional<int> IntVariable(const char* name) {
  const std::string text = Variable(name);
  if (text.empty()) return std::nullopt;
  int number = 0;
  if (!absl::SimpleAtoi(text, &number)) {
    Throw(InvalidArgument("%s must be a whole number, not \"%s\"", name, text));
  }
  return number;
}

// Every process of a job must come to the same place without talking, and other jobs to another.
// The ports are below those that the kernel hands out. On one host the address, which may be any of
// loopback's millions, also differs from job to job.
net::HostPort StoreFor(const std::string& job, const std::string& host, bool one_host) {
  const uint64_t hash = rpc::IdOf(absl::StrFormat("%d %s", getuid(), job));
  const auto byte = [&](int shift) { return 1 + (hash >> shift) % 254; };
  return {one_host ? absl::StrFormat("127.%d.%d.%d", byte(16), byte(28), byte(40)) : host,
          static_cast<int>(20000 + hash % 9000)};
}

// A batch script and the shell of salloc have the variables of a task too, but each is one process.
// Their steps have numbers just below 2^32.
std::optional<Launcher> FindSlurm() {
  if (Variable("SLURM_STEP_ID").starts_with("42949672")) return std::nullopt;
  const std::optional<int> rank = IntVariable("SLURM_PROCID");
  std::optional<int> size = IntVariable("SLURM_STEP_NUM_TASKS");
  if (!size && Variable("ENVIRONMENT") != "BATCH") size = IntVariable("SLURM_NTASKS");
  if (!rank || !size) return std::nullopt;
  std::string nodes = Variable("SLURM_STEP_NODELIST");
  if (nodes.empty()) nodes = Variable("SLURM_JOB_NODELIST");
  const std::string host = FirstHostOf(nodes);
  const bool one_host = host == nodes;
  return Launcher{
      "Slurm", rank, size, one_host,
      StoreFor(Variable("SLURM_JOB_ID") + "." + Variable("SLURM_STEP_ID"), host, one_host)};
}

// MPICH names no job, but one process starts all of those on a host, and gives each a socket.
pid_t MpichProxy() {
  ucred peer{};
  socklen_t size = sizeof peer;
  const int socket = IntVariable("PMI_FD").value_or(-1);
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : getppid();
}

std::optional<Launcher> FindMpi(const char* rank, const char* size, const char* local_size) {
  Launcher mpi{"mpirun", IntVariable(rank), IntVariable(size)};
  if (!mpi.rank || !mpi.world_size) return std::nullopt;
  mpi.one_host = IntVariable(local_size).value_or(*mpi.world_size) == mpi.world_size;
  std::string job;
  for (const char* name : {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                           "OMPI_MCA_orte_precondition_transports", "PMI_JOBID"}) {
    job += Variable(name);
  }
  if (job.empty() && mpi.one_host) job = std::to_string(MpichProxy());
  mpi.store = StoreFor(job, "", mpi.one_host);
  mpi.asks_for_host =
      "mpirun has spread the group over several hosts, and does not say where rank 0 is: set "
      "WEFT_STORE to its host, as in mpirun -x WEFT_STORE=node1:29500";
  return mpi;
}

std::string HostName() {
  if (std::string name = Variable("HOSTNAME"); !name.empty()) return name;
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// The pods of an Indexed Job or a StatefulSet are called NAME-0, NAME-1 and so on. Any other pod's
// name may end in digits too, so the name counts only for a program that is waiting for a rank.
std::optional<Launcher> FindKubernetes(bool expects_group) {
  const std::optional<int> index = IntVariable("JOB_COMPLETION_INDEX");
  if (!index && (!expects_group || Variable("KUBERNETES_SERVICE_HOST").empty()))
    return std::nullopt;
  const std::string host = HostName();
  const std::string pod = host.substr(0, host.find('.'));
  const size_t dash = pod.rfind('-');
  int ordinal = 0;
  const bool numbered =
      dash != std::string::npos && absl::SimpleAtoi(pod.substr(dash + 1), &ordinal);
  if (!index && !numbered) return std::nullopt;

  std::ostringstream hosts;
  hosts << std::ifstream("/etc/hosts").rdbuf();
  const std::string domain = pod != host ? host.substr(pod.size() + 1) : DomainOf(pod, hosts.str());
  return Launcher{.name = "Kubernetes",
                  .rank = index.value_or(ordinal),
                  .one_host = false,
                  .store = {numbered && !domain.empty() ? pod.substr(0, dash) + "-0." + domain : "",
                            kPodStorePort},
                  .asks_for_size =
                      "an Indexed Job does not tell its pods how many they are: set WORLD_SIZE to "
                      "its completions, or to 1 for pods that work alone",
                  .asks_for_host =
                      "this pod has no name by which to find pod 0: give the pods a headless "
                      "Service as their subdomain, or set WEFT_STORE"};
}

std::optional<Launcher> FindOuterLauncher(bool expects_group) {
  // Inside a Slurm job, mpirun's processes have the variables of the task that started them.
  if (auto open_mpi =
          FindMpi("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE")) {
    return open_mpi;
  }
  std::optional<Launcher> slurm = FindSlurm();
  std::optional<Launcher> mpich = FindMpi("PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS");
  // srun can set the first two as well.
  if (mpich && (!slurm || !Variable("MPI_LOCALNRANKS").empty())) return mpich;
  return slurm ? slurm : FindKubernetes(expects_group);
}

}  // namespace

Launcher FindLauncher(std::optional<int> world_size) {
  if (world_size == 1) return {.world_size = 1};
  if (!world_size) world_size = IntVariable("WORLD_SIZE");
  Launcher launcher;
  if (world_size != 1 && ValueOrThrow(net::FlagVariable("WEFT_IGNORE_LAUNCHER")) != true) {
    launcher = FindOuterLauncher(world_size.has_value()).value_or(Launcher());
  }
  if (world_size) launcher.world_size = world_size;
  if (const std::optional<int> rank = IntVariable("RANK")) {
    launcher.rank = rank;
    launcher.name = Variable("TORCHELASTIC_RUN_ID").empty() ? "RANK" : "torchrun";
  }
  return launcher;
}

std::string AttemptSuffix() {
  const int restarts = IntVariable("TORCHELASTIC_RESTART_COUNT").value_or(0);
  // Then rank 0 hosts a new store each time, and the nodes need not agree on the count.
  const bool is_fresh = ValueOrThrow(net::FlagVariable("TORCHELASTIC_USE_AGENT_STORE")) == false &&
                        ValueOrThrow(net::FlagVariable("WEFT_HOSTS_STORE")) != false;
  return restarts == 0 || is_fresh ? "" : "/restart" + std::to_string(restarts);
}

std::string FirstHostOf(const std::string& node_list) {
  std::string host;
  bool in_brackets = false;
  bool in_first_number = false;
  for (const char next : node_list) {
    if (next == '[' || next == ']') {
      in_brackets = in_first_number = next == '[';
    } else if (!in_brackets && next == ',') {
      break;
    } else if (in_brackets && !absl::ascii_isalnum(next)) {
      in_first_number = false;
    } else if (!in_brackets || in_first_number) {
      host += next;
    }
  }
  return host;
}

std::string DomainOf(const std::string& host, const std::string& hosts_file) {
  for (const absl::string_view line : absl::StrSplit(hosts_file, '\n')) {
    const std::vector<std::string> words =
        absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    for (const std::string& word : words) {
      if (word.starts_with(host + ".")) return word.substr(host.size() + 1);
    }
  }
  return "";
}

}  // namespace weft
