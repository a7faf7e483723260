load("//tests/faults:faults.bzl", "fault_test")

[fault_test(
    src = src,
    linkopts = ["-no-pie"],  # For the pool.
    modules = ["//porting/guardian"],
    tags = tags,
) for src, tags in {
    "each_allocation_fails.cc": ["no-sanitizer"],
    "memory_used_up.c": ["no-sanitizer"],
    "orphan_leaves_the_name.c": [],
    "pool_with_many_holes.c": [],
    "relative_folder.c": [],
    "timers_near_the_limit.c": [],
}.items()]
