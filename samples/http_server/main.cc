// An HTTP/1.1 server. This file starts and stops it, server.cc has the threads, http.cc the
// protocol and the pages, and tls.cc the encryption.

#include <algorithm>
#include <boost/program_options.hpp>
#include <csignal>
#include <iostream>
#include <stdexcept>
#include <string>
#include <threadimp/threadimp.hpp>
#include <vector>

#include "samples/http_server/server.h"
#include "samples/serving/serving.h"

namespace {

namespace po = boost::program_options;
using threadimp::Socket;

http_server::Settings settings;

void run(std::string address, size_t workers) {
  // Each worker has a listener of its own, and the kernel shares the connections among them.
  std::vector<Socket> listeners;
  while (listeners.size() < workers) {
    listeners.push_back(Socket::listen(address, workers > 1 ? THREAD_LISTEN_SHARED : 0));
    address = listeners.back().local_address();
  }

  threadimp::Scope scope;
  // The signals get their default action back when this thread ends, so a second one kills.
  scope.spawn([stop = threadimp::Signals{SIGINT, SIGTERM}, everyone = scope.handle()] {
    stop.wait();
    settings.draining = true;
    everyone.cancel();
  });
  scope.spawn([listeners] {
    const auto work = [listeners](size_t index) { serve(listeners[index], settings); };
    if (listeners.size() == 1) return work(0);
    threadimp::Workers({.count = listeners.size()}, work).join();
  });
  std::cout << "listening on " << address << std::endl;
  scope.join();
}

}  // namespace

int main(int argc, char** argv) try {
  std::string address;
  std::string certificate;
  std::string key;
  int workers = 0;
  double idle_seconds = 0;
  double request_seconds = 0;
  po::options_description options("Serves / and /stats until SIGTERM or SIGINT. Options");
  auto add = options.add_options();
  add("help,h", "show this");
  add("listen", po::value(&address)->default_value("127.0.0.1:8080"), "ADDRESS:PORT");
  add("certificate", po::value(&certificate), "a PEM file with a certificate chain: serve HTTPS");
  add("key", po::value(&key), "a PEM file with its private key, if that is not in the same file");
  add("workers", po::value(&workers)->default_value(1), "kernel threads");
  add("idle-timeout", po::value(&idle_seconds)->default_value(settings.idle_timeout.count()),
      "seconds allowed between requests");
  add("request-timeout",
      po::value(&request_seconds)->default_value(settings.request_timeout.count()),
      "seconds allowed for a request and its response; at most the idle timeout");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(options).positional({}).run(), given);
  po::notify(given);
  if (given.contains("help")) {
    std::cout << options;
    return 0;
  }
  if (workers < 1 || workers > THREAD_WORKERS_MAX) {
    throw std::invalid_argument("--workers must be from 1 to " +
                                std::to_string(THREAD_WORKERS_MAX));
  }
  if (!(idle_seconds > 0 && request_seconds > 0)) {
    throw std::invalid_argument("a timeout must be more than 0");
  }
  settings.idle_timeout = std::chrono::duration<double>(idle_seconds);
  settings.request_timeout = std::chrono::duration<double>(std::min(request_seconds, idle_seconds));
  if (given.contains("certificate")) {
    settings.identity = http_server::load_identity(certificate, key.empty() ? certificate : key);
  } else if (given.contains("key")) {
    throw std::invalid_argument("--key needs --certificate");
  }
  serving::raise_descriptor_limit();
  run(address, workers);
} catch (const std::exception& error) {
  std::cerr << "http_server: " << error.what() << '\n';
  return 1;
}
