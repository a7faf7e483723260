load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "gthread_binary")

# Enscribe, transactions and FUP, seen only from outside.

[gthread_binary(
    name = name,
    testonly = True,
    srcs = [name + ".cc"] + more_sources,
    copts = ["-O0"],  # They spend their time waiting.
    deps = ["//porting/enscribe"] + more_deps,
) for name, more_sources, more_deps in [
    (
        "bank",
        [],
        ["//porting/pathway"],
    ),
    (
        "calls",
        [],
        [],
    ),
    (
        "random_calls",
        [
            "model.cc",
            "model.h",
        ],
        [],
    ),
]]

[sh_test(
    name = name + "_test",
    srcs = ["run_pytest.sh"],
    args = ["$(location test_{}.py)".format(name)],
    data = [
        "accounts.py",
        "conftest.py",
        "system.py",
        "test_{}.py".format(name),
        "//porting/enscribe/fup:nonstop-fup",
    ] + data,
    tags = tags,
) for name, data, tags in [
    (
        "fup",
        [
            ":calls",
            "//:docs/nonstop/commands/nonstop-fup.md",
        ],
        [],
    ),
    (
        "kills",
        [
            ":bank",
            "//porting/pathway/pathcom:nonstop-pathcom",
        ],
        [],
    ),
    (
        "model",
        [":random_calls"],
        [],
    ),
    (
        "power_failure",
        [
            ":bank",
            ":calls",
        ],
        ["once"],
    ),
    (
        "store",
        [":calls"] + glob(["fixtures/*"]),
        [
            "no-sandbox",  # A sandbox has only one user.
            "once",
        ],
    ),
]]
