load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "gthread_binary", "gthread_library", "gthread_test")

gthread_library(
    name = "scenes",
    testonly = True,
    srcs = ["scenes.cc"],
    deps = [
        "//tests/faults:check",
        "//threadimp",
    ],
)

gthread_binary(
    name = "plain_scenes",
    testonly = True,
    deps = [":scenes"],
)

gthread_binary(
    name = "hooked_scenes",
    testonly = True,
    deps = [
        ":scenes",
        "//threadimp/hooks",
    ],
)

sh_test(
    name = "same_results_test",
    srcs = ["same_results.sh"],
    args = [
        "$(rootpath plain_scenes)",
        "$(rootpath hooked_scenes)",
    ],
    data = [
        "hooked_scenes",
        "plain_scenes",
    ],
)

gthread_test(
    name = "hooks_test",
    srcs = [
        "hooks_test.cc",
        "libraries_test.cc",
        "//tests/threadimp/io:fixture.h",
    ],
    linkopts = [
        "-lcrypto",
        "-lcurl",
        "-lhiredis",
        "-lssl",
    ],
    deps = ["//threadimp/hooks"],
)
