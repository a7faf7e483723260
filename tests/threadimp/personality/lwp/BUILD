load("//tools:rules.bzl", "gthread_binary", "gthread_test")

gthread_test(
    name = "lwp_test",
    srcs = [
        "exec_test.cc",
        "lwp_test.cc",
    ],
    deps = [
        "//threadimp",
        "//threadimp/personality/lwp",
    ],
)

# What the programs that compilers_test builds are linked with.
gthread_binary(
    name = "libwhole_lwp.so",
    testonly = True,
    linkopts = ["-Wl,-u,LWP_Fork_Caller,-u,CallBigStack"],
    linkshared = True,
    tags = ["once"],
    deps = ["//threadimp/personality/lwp"],
)

gthread_test(
    name = "compilers_test",
    srcs = ["compilers_test.cc"],
    data = glob(["programs/*.c"]) + [
        ":libwhole_lwp.so",
        "//threadimp/personality/lwp:header_files",
    ],
    tags = ["once"],
)
