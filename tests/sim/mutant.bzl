"""Shows that the simulator notices a broken protocol."""

def mutant_test(name, source, correct, broken, symptom):
    """Builds the soak with one line of the core changed, and expects it to fail.

    Args:
      name: Of the test.
      source: The file to change. Its object takes the place of the library's own.
      correct: Text that occurs in it once.
      broken: What to put there.
      symptom: A regular expression for what a failing seed must report.
    """
    native.genrule(
        name = name + "_source",
        testonly = True,
        srcs = [source],
        outs = [name + ".cc"],
        cmd = "$(location mutate.sh) $< '%s' '%s' >$@" % (correct, broken),
        tools = ["mutate.sh"],
    )
    native.cc_binary(
        name = name + "_soak",
        testonly = True,
        srcs = [name + ".cc"],
        copts = ["-w"],
        deps = [":soak_main"],
    )
    native.sh_test(
        name = name,
        size = "medium",
        srcs = ["mutant_test.sh"],
        args = ["$(rootpath :%s_soak)" % name, "'%s'" % symptom],
        data = [":%s_soak" % name],
    )
