load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "paper_package_test",
    srcs = ["paper_package_test.cc"],
    data = ["//samples/paper_package"],
    # The bare primitives move frames without their AddressSanitizer shadow.
    tags = ["no-sanitizer"],
)
