load("//tests/faults:faults.bzl", "fault_test")

fault_test(
    src = "unwinder_descriptors.c",
    modules = ["//threadimp/personality/lwp"],
    tags = ["no-sanitizer"],
)

fault_test(src = "swapped_locals.cc")
