#ifndef SAMPLES_HTTP_SERVER_SERVER_H_
#define SAMPLES_HTTP_SERVER_SERVER_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <threadimp/io.hpp>

#include "samples/http_server/tls.h"

namespace http_server {

struct Settings {
  std::chrono::duration<double> idle_timeout{60};
  std::chrono::duration<double> request_timeout{10};
  std::shared_ptr<Identity> identity;  // Null for plain HTTP.
  std::atomic<bool> draining = false;  // Set before the workers are cancelled.
};

// Serves until the caller is cancelled, and then finishes the requests that have begun. The
// settings must not be in a swapped thread's frames.
void serve(const threadimp::Socket& listener, const Settings& settings);

}  // namespace http_server

#endif  // SAMPLES_HTTP_SERVER_SERVER_H_
