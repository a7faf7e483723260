# Sources and not a library, because the assembly calls back into the one library that takes them.
# Nothing else links them, or libunwind on their account.
filegroup(
    name = "fork",
    srcs = [
        "fork.h",
        "x86_64_entry.S",
        "x86_64_frame.cc",
    ],
    visibility = ["//threadimp/personality/lwp:__pkg__"],
)
