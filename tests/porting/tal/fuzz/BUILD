load("//tools:rules.bzl", "gthread_binary")

# docs/contributing/guide.md says how to run it.
gthread_binary(
    name = "translate_fuzzer",
    srcs = ["translate_fuzzer.cc"],
    data = ["//porting/tal:system"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = ["//porting/tal:translate"],
)
