"""What a workspace that depends on //:tensorweft must declare."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":system.bzl", "cuda_repository", "host_tools_repository", "system_library")

# buildifier: disable=unnamed-macro
def tensorweft_dependencies():
    """Finds the installed libraries. A repository that already has one of these names is kept."""
    maybe(
        system_library,
        name = "abseil",
        apt = "libabsl-dev",
        pkg_config = [
            "absl_flat_hash_map",
            "absl_flat_hash_set",
            "absl_statusor",
            "absl_str_format",
            "absl_strings",
            "absl_time",
        ],
    )
    maybe(
        system_library,
        name = "libuv",
        apt = "libuv1-dev",
        pkg_config = ["libuv"],
    )
    maybe(
        system_library,
        name = "openssl",
        apt = "libssl-dev",
        header = "openssl/ssl.h",
        # As needed, so that libweft.so can link the archives instead.
        linkopts = ["-Wl,--push-state,--as-needed,-lssl,-lcrypto,--pop-state"],
    )
    maybe(
        system_library,
        name = "tensorpipe",
        apt = "libtensorpipe-dev libnop-dev",
        header = "tensorpipe/tensorpipe.h",
        linkopts = ["-ltensorpipe"],
    )

    # Only its header: the library is loaded on first use.
    maybe(
        system_library,
        name = "onednn",
        apt = "libdnnl-dev",
        header = "dnnl.h",
    )
    maybe(
        system_library,
        name = "highway",
        apt = "libhwy-dev",
        pkg_config = ["libhwy"],
    )
    maybe(
        system_library,
        name = "dlpack",
        apt = "libdlpack-dev",
        header = "dlpack/dlpack.h",
    )
    maybe(
        system_library,
        name = "json",
        apt = "nlohmann-json3-dev",
        header = "nlohmann/json.hpp",
    )
    maybe(
        system_library,
        name = "zlib",
        apt = "zlib1g-dev",
        pkg_config = ["zlib"],
    )
    maybe(
        system_library,
        name = "minizip",
        apt = "libminizip-dev",
        header = "minizip/unzip.h",
        linkopts = ["-lminizip"],
    )
    maybe(
        system_library,
        name = "yaml",
        apt = "libyaml-dev",
        header = "yaml.h",
        linkopts = ["-Wl,--push-state,--as-needed,-lyaml,--pop-state"],
    )
    maybe(cuda_repository, name = "cuda")

    # It is looked for only by the bindings and by selective builds.
    maybe(host_tools_repository, name = "host_tools")
