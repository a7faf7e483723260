load("@rules_shell//shell:sh_test.bzl", "sh_test")

[sh_test(
    name = test[len("test_"):-len(".py")] + "_test",
    srcs = ["run_pytest.sh"],
    args = ["$(location {})".format(test)],
    data = [
        "conftest.py",
        "folder.py",
        test,
        "//porting/cc:prefix",
    ],
    tags = ["once"],
) for test in glob(["test_*.py"])]
