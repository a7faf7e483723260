#include "threadimp/io/names.h"

#include <threadimp/blocking.h>

#include <cerrno>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "threadimp/offload/helper_pool.h"

namespace threadimp::io {
namespace {

// It owns all that the helper uses, since the caller may leave first.
struct Query {
  std::optional<std::string> node;
  std::optional<std::string> service;
  std::optional<addrinfo> hints;
  addrinfo* found = nullptr;
};

struct Input {
  Query* query;
};

void ask(const void* input, void* status) {
  Query& query = *static_cast<const Input*>(input)->query;
  *static_cast<int*>(status) = getaddrinfo(query.node ? query.node->c_str() : nullptr,
                                           query.service ? query.service->c_str() : nullptr,
                                           query.hints ? &*query.hints : nullptr, &query.found);
}

void discard(const void* input, void* status) {
  const std::unique_ptr<Query> query(static_cast<const Input*>(input)->query);
  if (*static_cast<int*>(status) == 0 && query->found != nullptr) freeaddrinfo(query->found);
}

}  // namespace

int look_up(const char* node, const char* service, const addrinfo* hints, addrinfo** found,
            sched::Deadline deadline) try {
  auto query = std::make_unique<Query>();
  if (node != nullptr) query->node = node;
  if (service != nullptr) query->service = service;
  if (hints != nullptr) query->hints = *hints;
  const Input input{query.release()};
  int status = 0;
  if (const int error = Thread_Helpers_Call(handle_of(&internal::HelperPool::for_names()), ask,
                                            discard, &input, sizeof input, &status, sizeof status,
                                            sched::timeout_until(deadline))) {
    errno = error;
    return EAI_SYSTEM;
  }
  query.reset(input.query);
  if (status == 0) *found = query->found;
  return status;
} catch (const std::bad_alloc&) {
  return EAI_MEMORY;
}

}  // namespace threadimp::io
