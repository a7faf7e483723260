load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "resident_samples_test",
    srcs = ["resident_samples_test.sh"],
    data = [
        "//samples/resident_passes",
        "//samples/resident_shell",
    ],
)
