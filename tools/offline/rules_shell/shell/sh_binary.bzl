"""An offline stand-in for the rule that Bazel would download."""

def sh_binary(**attrs):
    native.sh_binary(**attrs)  # buildifier: disable=native-sh-binary
