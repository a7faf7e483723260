// A key-value server that Redis's clients can use. This file starts and stops it, client.cc has the
// threads, and commands.cc what they do.

#include <iostream>
#include <threadimp/threadimp.hpp>

#include "samples/kv_server/client.h"
#include "samples/serving/serving.h"

int main(int argc, char** argv) try {
  const auto listener = serving::listen_as_told(
      argc, argv, "Keeps keys and values in memory, for Redis's clients", "127.0.0.1:6379");
  if (!listener) return 0;
  kv_server::Database database;
  threadimp::Scope scope;
  scope.spawn([&database] { database.store.sweep(); });
  serving::admit_until_signal(*listener, [&](const threadimp::Socket& client) {
    scope.spawn(kv_server::serve, &database, client);
  });
  scope.cancel();
} catch (const std::exception& error) {
  std::cerr << "kv_server: " << error.what() << '\n';
  return 1;
}
