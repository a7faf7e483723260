// What the sample servers do alike.

#ifndef SAMPLES_SERVING_SERVING_H_
#define SAMPLES_SERVING_SERVING_H_

#include <functional>
#include <optional>
#include <string>
#include <threadimp/io.hpp>

namespace serving {

// The usual soft limit allows only about a thousand connections.
void raise_descriptor_limit();

// For a program whose only options are --listen and --help. After the second it gives nothing.
std::optional<threadimp::Socket> listen_as_told(int argc, char** argv, const std::string& purpose,
                                                const std::string& default_address);

// Prints the address, and then calls `admit` with each newcomer until SIGINT or SIGTERM.
void admit_until_signal(const threadimp::Socket& listener,
                        const std::function<void(const threadimp::Socket&)>& admit);

}  // namespace serving

#endif  // SAMPLES_SERVING_SERVING_H_
