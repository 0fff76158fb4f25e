"""Go programs and tests, built by the machine's `go` against this checkout's libweft.so."""

load("@host_tools//:paths.bzl", "GO")

def _go_program_impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    library = ctx.file._library
    to_library = "../" * (ctx.label.package.count("/") + 1) + library.owner.package
    ctx.actions.run(
        executable = ctx.file._build,
        arguments = [
            GO,
            library.path,
            ctx.file._header.path,
            out.path,
            ctx.label.package + "/" + ctx.attr.package,
        ] + ctx.attr.command + ["-ldflags=-r $ORIGIN/" + to_library],
        inputs = ctx.files.srcs + [library, ctx.file._header, ctx.file._versions],
        outputs = [out],
        mnemonic = "GoBuild",
        use_default_shell_env = True,
    )
    runfiles = ctx.runfiles([library] + ctx.files.data)
    for target in ctx.attr.data:
        runfiles = runfiles.merge(target[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = out, runfiles = runfiles)]

_go_program = rule(
    implementation = _go_program_impl,
    executable = True,
    attrs = {
        "command": attr.string_list(),
        "data": attr.label_list(allow_files = True),
        "package": attr.string(),
        "srcs": attr.label_list(allow_files = True),
        "_build": attr.label(default = "//tools/rules:go_build.sh", allow_single_file = True),
        "_header": attr.label(default = "//capi:weft.h", allow_single_file = True),
        "_library": attr.label(default = "//capi:libweft.so", allow_single_file = True),
        "_versions": attr.label(default = "@host_tools//:versions.txt", allow_single_file = True),
    },
)

def go_binary(name, srcs, package = ".", tags = [], **kwargs):
    """The program in the folder `package`. `srcs` has every module that it uses, go.mod included."""
    _go_program(
        name = name,
        srcs = srcs,
        package = package,
        command = ["build"],
        tags = tags + ["nosan"],
        **kwargs
    )

def go_test(name, srcs, package = ".", race = True, data = [], tags = [], **kwargs):
    """The tests of the folder `package`, under strict cgo checks and the race detector."""
    _go_program(
        name = name + "_program",
        testonly = True,
        srcs = srcs,
        package = package,
        command = ["test", "-c"] + (["-race"] if race else []),
        tags = ["manual", "nosan"],
    )
    native.sh_test(
        name = name,
        srcs = ["//tools/rules:go_test.sh"],
        args = ["$(rootpath :%s_program)" % name, native.package_name() + "/" + package],
        data = data + [":%s_program" % name],
        tags = tags + ["nosan"],
        **kwargs
    )
