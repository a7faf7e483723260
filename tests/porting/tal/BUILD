load("@rules_shell//shell:sh_test.bzl", "sh_test")

# Each runs the installed command and the system's compilers.
[sh_test(
    name = test[len("test_"):-len(".py")] + "_test",
    size = "large",
    srcs = ["run_pytest.sh"],
    args = ["$(location {})".format(test)],
    data = glob([
        "*.py",
        "*.tal",
        "cases/*",
        "programs/*",
        "rejected/*",
        "subjects/*",
    ]) + [
        "//porting/tal:prefix",
        "//samples/tal_package:sources",
        "//tools:gdb_scripts",
    ],
    tags = ["once"],
) for test in glob(["test_*.py"])]
