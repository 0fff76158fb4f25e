"""Builds of Tensorweft that hold only what some models need; see docs/selective.md.

A few files are compiled again, each after a generated selected.h, and linked before the full
build's objects. The first definition of a symbol wins, and the linker drops what is not reached.
"""

load("//capi:library.bzl", "weft_library")
load("//core/ops:simd.bzl", "SIMD_COPTS")
load("//tools/rules:bundle.bzl", "native_bundle")
load("//tools/rules:java.bzl", "java_jar")

_COPTS = {
    "size": [
        "-Os",
        "-fomit-frame-pointer",
        # This leaves AVX2 and plain x86-64.
        "-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3)",
    ],
    "speed": SIMD_COPTS,
}

_TWIN = """\
#define WEFT_BUILTIN_LIST "%s"
#include "%s"
#include "%s"
"""

def _ours(label):
    return str(Label(label))

def _declare(ctx, name):
    return ctx.actions.declare_file(ctx.label.name + "/" + name)

def _twin_of(ctx, source):
    return _declare(ctx, "_".join(source.path.split("/")[-2:]))

def _compiled_again(ctx, sources, header, builtins):
    twins = [_twin_of(ctx, source) for source in sources]
    for source, twin in zip(sources, twins):
        ctx.actions.write(twin, _TWIN % (builtins.path, header.path, source.path))
    return twins + [header, builtins]

def _selection_impl(ctx):
    trace = _declare(ctx, "ops.yaml")
    header = _declare(ctx, "selected.h")
    builtins = _declare(ctx, "builtin_list.inc")
    families = [_twin_of(ctx, source) for source in ctx.files._families]
    arguments = ctx.actions.args()
    arguments.add_all(["--folder", header.dirname, "--engine", ctx.attr.engine])
    arguments.add("--workers", ctx.attr.workers)
    arguments.add_all(ctx.files.srcs + ctx.files._families)
    ctx.actions.run(
        executable = ctx.executable._generate,
        arguments = [arguments],
        inputs = ctx.files.srcs + ctx.files._families,
        outputs = [trace, header, builtins] + families,
        mnemonic = "WeftTrace",
        progress_message = "Tracing for %s" % ctx.label,
    )
    return [
        DefaultInfo(files = depset([trace])),
        OutputGroupInfo(
            command = _compiled_again(ctx, ctx.files._command, header, builtins),
            interface = _compiled_again(ctx, ctx.files._interface, header, builtins),
            operators = _compiled_again(ctx, ctx.files._common, header, builtins) + families,
            runtime = _compiled_again(ctx, ctx.files._runtime, header, builtins),
        ),
    ]

_selection = rule(
    implementation = _selection_impl,
    attrs = {
        "engine": attr.string(values = ["compact", "onednn"]),
        "srcs": attr.label_list(allow_empty = False, allow_files = [".pt2", ".py", ".yaml", ".yml"]),
        "workers": attr.int(),
        "_command": attr.label(default = "//tools/selective:command_sources"),
        "_common": attr.label(default = "//tools/selective:common_operator_sources"),
        "_families": attr.label(default = "//tools/selective:family_sources"),
        # Not built as a tool, which would compile all of Tensorweft a second time.
        "_generate": attr.label(default = "//tools/selective:generate", executable = True, cfg = "target"),
        "_interface": attr.label(default = "//tools/selective:interface_sources"),
        "_runtime": attr.label(default = "//tools/selective:runtime_sources"),
    },
)

def weft_selective_build(
        name,
        srcs,
        engine = "compact",
        workers = 2,
        optimize = "size",
        jar = False,
        tags = [],
        visibility = None):
    """Defines :libweft.so, :weft and more, so a package holds one of these.

    Args:
      name: of the cc_library for C programs. NAME_trace is the trace, and NAME_bundle a folder
        with the library and all that it loads. NAME_unstripped.so has the library's symbols.
      srcs: models (.pt2), scripts (.py) and traces (.yaml), whose needs are joined.
      engine: "compact", or "onednn" for faster matrix products and convolutions and 40 MB more.
      workers: how many run a script while it is traced.
      optimize: "size", or "speed" to compile what is kept as the full build does.
      jar: whether to define :tensorweft, the JAR. Its workspace needs @host_tools.
      tags: of every target.
      visibility: of those named here.
    """
    if optimize not in _COPTS:
        fail('optimize must be "size" or "speed", not %r' % optimize)
    private = {"tags": tags, "visibility": ["//visibility:private"]}
    public = {"tags": tags, "visibility": visibility}
    _selection(name = name + "_trace", srcs = srcs, engine = engine, workers = workers, **public)

    # Apart, so that a change to the runtime's headers does not compile the operators again.
    for part in ["operators", "runtime", "interface", "command"]:
        native.filegroup(
            name = "%s_%s_sources" % (name, part),
            srcs = [name + "_trace"],
            output_group = part,
            **private
        )
        native.cc_library(
            name = "%s_%s" % (name, part),
            srcs = ["%s_%s_sources" % (name, part)],
            # GCC gives that warning only for a source that is included.
            copts = _COPTS[optimize] + ["-Wno-subobject-linkage"],
            linkopts = ["-Wl,-z,muldefs", "-Wl,--gc-sections", "-Wl,--icf=safe"],
            linkstatic = True,
            deps = [_ours("//tools/selective:" + part)],
            alwayslink = True,
            **public
        )

    selected = [name + "_runtime", name + "_operators"]
    library = dict(public, first = selected + [name + "_interface"], onednn = engine == "onednn")
    weft_library(name = "libweft.so", linkopts = ["-Wl,--strip-all"], **library)
    weft_library(name = name + "_unstripped.so", **library)
    native.cc_binary(name = "weft", deps = [name + "_command"] + selected, **public)
    native.cc_library(name = name, srcs = ["libweft.so"], deps = [_ours("//capi:header")], **public)
    native_bundle(name = name + "_bundle", libraries = ["libweft.so"], **public)
    if not jar:
        return
    native_bundle(
        name = name + "_java_bundle",
        libraries = [_ours("//bindings/java:libweft_jni.so"), "libweft.so"],
        **private
    )
    java_jar(
        name = "tensorweft",
        srcs = [_ours("//bindings/java:source_files")],
        module = "org.tensorweft",
        native_bundle = name + "_java_bundle",
        **public
    )
