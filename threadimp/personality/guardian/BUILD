# The label's former place.
alias(
    name = "guardian",
    actual = "//porting/guardian",
    visibility = ["//visibility:public"],
)
