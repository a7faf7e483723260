// The sample server's handler and parser, driven in two other ways. Each serves a listening socket
// on one kernel thread until the process is killed.

#ifndef TESTS_BENCH_HTTP_PEERS_H_
#define TESTS_BENCH_HTTP_PEERS_H_

void serve_with_asio(int listener);
void serve_with_lean_asio(int listener);
void serve_with_epoll(int listener);

#endif  // TESTS_BENCH_HTTP_PEERS_H_
