#ifndef THREADIMP_DEBUG_LABEL_H_
#define THREADIMP_DEBUG_LABEL_H_

#include <threadimp.h>

#include <array>
#include <cstdio>

#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread_data.h"

namespace threadimp::debug {

// How a crash report names a thread, without the heap: `thread 7 "reader"`.
class Label {
 public:
  Label(const internal::Scheduler& scheduler, const ThreadImp* thread) {
    const char* name = internal::name_of(thread);
    const int length = thread == scheduler.master
                           ? std::snprintf(text_.data(), text_.size(), "the master")
                           : std::snprintf(text_.data(), text_.size(), "thread %u", thread->id);
    if (*name != '\0') std::snprintf(&text_[length], text_.size() - length, " \"%s\"", name);
  }

  [[nodiscard]] const char* c_str() const { return text_.data(); }

 private:
  std::array<char, THREAD_NAME_MAX + 32> text_{};
};

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_LABEL_H_
