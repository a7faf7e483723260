workspace(name = "nonstop_gthread")

# Bazel would download these. The stand-ins forward to the native rules.
[
    local_repository(
        name = name,
        path = "tools/offline/" + name,
    )
    for name in [
        "bazel_skylib",
        "remote_coverage_tools",
        "rules_cc",
        "rules_java",
        "rules_python",
        "rules_shell",
    ]
]
