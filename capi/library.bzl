"""Links libweft.so, for the full build and for selective ones."""

load("//tools/rules:bundle.bzl", "ORIGIN_RPATH", "OWN_OPENSSL")

_EXPORTS = str(Label("//capi:weft.lds"))

# A program loads oneDNN on first use, but this library cannot. A JAR has deleted its copies by then,
# and a library's search path does not reach the dependencies of what it opens later.
_LOAD_ONEDNN = ["-Wl,--push-state,--no-as-needed,-ldnnl,--pop-state"]

def weft_library(name, first = [], linkopts = [], onednn = True, **kwargs):
    """The C interface as a shared library.

    Args:
      name: of the file.
      first: libraries to link before the interface's own.
      linkopts: more of them.
      onednn: whether its kernels use that.
      **kwargs: for cc_binary.
    """
    native.cc_binary(
        name = name,
        linkopts = ORIGIN_RPATH + linkopts + [
            "-Wl,-soname,libweft.so",
            "-Wl,-z,defs",
            # Its threads may outlive the class loader that loaded it.
            "-Wl,-z,nodelete",
            "-Wl,--version-script=$(location %s)" % _EXPORTS,
        ] + OWN_OPENSSL + (_LOAD_ONEDNN if onednn else []),
        linkshared = True,
        deps = first + [
            _EXPORTS,
            str(Label("//capi:implementation")),
        ],
        **kwargs
    )
