workspace(name = "tensorweft")

load("//tools/rules:dependencies.bzl", "tensorweft_dependencies")
load("//tools/rules:offline.bzl", "replace_implicit_downloads")
load("//tools/rules:system.bzl", "system_library")

replace_implicit_downloads()

tensorweft_dependencies()

system_library(
    name = "googletest",
    apt = "libgtest-dev libgmock-dev",
    pkg_config = ["gmock_main"],
)
