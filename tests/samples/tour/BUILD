load("//tools:rules.bzl", "gthread_test")

gthread_test(
    name = "tour_test",
    srcs = ["tour_test.cc"],
    data = ["//samples/tour"],
    tags = ["no-sanitizer"],
)
