load("//threadimp/personality/resident:resident.bzl", "resident_program")
load("//tools:rules.bzl", "gthread_test")

resident_program(
    name = "counter",
    srcs = [
        "programs/counter.c",
        "programs/counter_part.c",
    ],
    copts = ["-fcommon"],
)

resident_program(
    name = "actor",
    srcs = ["programs/actor.c"],
)

gthread_test(
    name = "resident_test",
    srcs = ["resident_test.cc"],
    tags = ["valgrind"],
    deps = [
        ":actor",
        ":counter",
    ],
)
