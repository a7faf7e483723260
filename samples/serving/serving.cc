#include "samples/serving/serving.h"

#include <sys/resource.h>

#include <boost/program_options.hpp>
#include <chrono>
#include <csignal>
#include <iostream>
#include <new>
#include <system_error>
#include <threadimp/select.hpp>

namespace serving {

using threadimp::Socket;

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::optional<Socket> listen_as_told(int argc, char** argv, const std::string& purpose,
                                     const std::string& default_address) {
  namespace po = boost::program_options;
  po::options_description options(purpose + ". Options");
  options.add_options()("help,h", "show this")(
      "listen", po::value<std::string>()->default_value(default_address), "ADDRESS:PORT");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(options).positional({}).run(), given);
  if (given.contains("help")) {
    std::cout << options;
    return std::nullopt;
  }
  raise_descriptor_limit();
  return Socket::listen(given["listen"].as<std::string>());
}

void admit_until_signal(const Socket& listener, const std::function<void(const Socket&)>& admit) {
  const threadimp::Signals stop{SIGINT, SIGTERM};
  std::cout << "listening on " << listener.local_address() << std::endl;
  const auto accept_one = [&] {
    std::error_code error;
    // It waits only while there are no descriptors left.
    if (const auto client = listener.accept(std::chrono::milliseconds(20), error)) admit(*client);
  };
  for (bool stopped = false; !stopped;) {
    // A lack of memory costs the newcomer its connection, and the others go on.
    try {
      threadimp::select(threadimp::on_signal(stop, [&](int /*number*/) { stopped = true; }),
                        threadimp::on_ready(listener, POLLIN, accept_one));
    } catch (const std::bad_alloc&) {
      threadimp::this_thread::yield();
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::not_enough_memory) throw;
      threadimp::this_thread::yield();
    }
  }
}

}  // namespace serving
