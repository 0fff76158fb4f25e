workspace(name = "tensorweft")

load("//tools/rules:offline.bzl", "replace_implicit_downloads")
load("//tools/rules:system.bzl", "host_tools_repository", "system_library")

replace_implicit_downloads()

system_library(
    name = "abseil",
    apt = "libabsl-dev",
    pkg_config = [
        "absl_flags",
        "absl_flags_parse",
        "absl_flags_usage",
        "absl_flat_hash_map",
        "absl_flat_hash_set",
        "absl_statusor",
        "absl_str_format",
        "absl_strings",
        "absl_time",
    ],
)

system_library(
    name = "libuv",
    apt = "libuv1-dev",
    pkg_config = ["libuv"],
)

system_library(
    name = "tensorpipe",
    apt = "libtensorpipe-dev libnop-dev",
    header = "tensorpipe/tensorpipe.h",
    linkopts = ["-ltensorpipe"],
)

system_library(
    name = "zlib",
    apt = "zlib1g-dev",
    pkg_config = ["zlib"],
)

system_library(
    name = "onednn",
    apt = "libdnnl-dev",
    header = "dnnl.h",
    linkopts = [
        "-ldnnl",
        "-lgomp",
    ],
)

system_library(
    name = "highway",
    apt = "libhwy-dev",
    pkg_config = ["libhwy"],
)

system_library(
    name = "googletest",
    apt = "libgtest-dev libgmock-dev",
    pkg_config = ["gmock_main"],
)

system_library(
    name = "json",
    apt = "nlohmann-json3-dev",
    header = "nlohmann/json.hpp",
)

system_library(
    name = "dlpack",
    apt = "libdlpack-dev",
    header = "dlpack/dlpack.h",
)

host_tools_repository(name = "host_tools")
