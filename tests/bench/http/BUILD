load("//tools:rules.bzl", "gthread_binary")

gthread_binary(
    name = "http",
    srcs = [
        "asio_peer.cc",
        "epoll_peer.cc",
        "http.cc",
        "peers.h",
    ],
    deps = [
        "//samples/http_server:server",
        "//tests/bench:harness",
        "//tests/bench:server_process",
        "//threadimp",
    ],
)
