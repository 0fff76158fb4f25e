"""Links libweft.so, for the full build and for selective ones."""

load("//tools/rules:bundle.bzl", "ORIGIN_RPATH", "OWN_OPENSSL")

_EXPORTS = str(Label("//capi:weft.lds"))

def weft_library(name, first = [], linkopts = [], **kwargs):
    """The C interface as a shared library.

    Args:
      name: of the file.
      first: libraries to link before the interface's own.
      linkopts: more of them.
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
        ] + OWN_OPENSSL,
        linkshared = True,
        deps = first + [
            _EXPORTS,
            str(Label("//capi:implementation")),
        ],
        **kwargs
    )
