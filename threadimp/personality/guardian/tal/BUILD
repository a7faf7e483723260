# The label's former place.
alias(
    name = "tal",
    actual = "//porting/tal/kit",
    visibility = ["//visibility:public"],
)
