"""An offline stand-in for the rule that Bazel would download."""

def sh_test(**attrs):
    native.sh_test(**attrs)  # buildifier: disable=native-sh-test
