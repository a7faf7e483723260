load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tests/faults:faults.bzl", "fault_test")

# Running out, memory after a burst, and crowds.

cc_library(
    name = "memory",
    testonly = True,
    hdrs = ["memory.h"],
    deps = ["//tests/faults:check"],
)

[
    fault_test(
        src = src,
        modules = [
            ":memory",
            "//threadimp",
        ],
        tags = ["no-sanitizer"],
    )
    for src in [
        "burst_with_survivors_memory.c",
        "calls_without_heap.c",
        "cpp_burst_memory.cc",
        "deep_waits_without_memory.c",
        "ended_static_threads_use_up_mappings.c",
        "reserve_too_small_for_echo.c",
        "swap_slabs_address_space.c",
    ]
]

[
    fault_test(src = src)
    for src in [
        "busy_threads_late_timer.c",
        "keys_run_out.c",
        "shared_listener_herd.c",
        "survivors_keep_their_frames.c",
    ]
]
