"""The rule behind //:dist."""

load("//core:version.bzl", "VERSION")

_PARTS = ["bundle", "command", "header", "jar", "license", "notice", "pom", "sources"]

def _distribution_impl(ctx):
    out = ctx.actions.declare_directory(ctx.label.name)
    parts = {name: getattr(ctx.file, name) for name in _PARTS}
    ctx.actions.run(
        executable = ctx.file._script,
        arguments = ["--out=" + out.path, "--version=" + VERSION] +
                    ["--%s=%s" % (name, file.path) for name, file in parts.items()],
        inputs = parts.values() + ctx.files._templates,
        outputs = [out],
        mnemonic = "Distribution",
        # Large and quick to redo: keep it out of the disk cache, which never shrinks.
        execution_requirements = {"no-cache": "1"},
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

distribution = rule(
    doc = "A folder with the tarball, and the JAR with its POM and sources.",
    implementation = _distribution_impl,
    attrs = dict(
        {name: attr.label(mandatory = True, allow_single_file = True) for name in _PARTS},
        _script = attr.label(default = "//tools/package:make_dist.py", allow_single_file = True),
        _templates = attr.label(default = "//tools/package:templates"),
    ),
)
