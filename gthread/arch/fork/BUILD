# Sources and not a library, because the assembly calls back into the one library that takes them.
# Nothing else links them, or libunwind on their account.
filegroup(
    name = "fork",
    srcs = [
        "caller_stack.h",
        "entry.S",
        "fork.h",
        "frame.cc",
        "//gthread/arch:fork_layouts",
    ],
    visibility = ["//threadimp/personality/lwp:__pkg__"],
)
