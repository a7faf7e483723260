// What AddressSanitizer must be told. It is found at run time, since often only the client was
// built with it. Without it, these calls do nothing.

#ifndef GTHREAD_TOOLS_ASAN_H_
#define GTHREAD_TOOLS_ASAN_H_

#include <cstdint>
#include <span>
#include <vector>

#include "gthread/tools/stack.h"

namespace gthread::tools::asan {

bool is_present();

// The red zones of some frames: one byte for every eight of theirs.
class Shadow {
 public:
  void save(const char* low, const char* high);

  // Drops what the client has poisoned by hand, for frames that other threads can reach meanwhile.
  void keep_only_red_zones();

  void restore(const char* low) const;

 private:
  std::vector<uint8_t> bytes_;
};

void clear_shadow(const char* low, const char* high);

// Which stack a kernel thread is on: at home on its own, or away on any other.
//
// To find uses after return, the sanitizer moves locals to a "fake stack" of a megabyte or more.
// There they would not be swapped with their thread, and no thread could afford its own. So all the
// time away counts as one unfinished fiber switch, during which locals stay on the real stack.
class CurrentStack {
 public:
  CurrentStack();
  CurrentStack(const CurrentStack&) = delete;
  CurrentStack& operator=(const CurrentStack&) = delete;
  ~CurrentStack();

  [[nodiscard]] Stack home() const { return home_; }
  void move_to(Stack stack);

  // The leak checker does not see the fake stack while we are away. This shows it the part that
  // these words, the frames or registers of a context at home, refer to.
  void expose_fake_frames(const void* low, const void* high);

 private:
  void come_home();

  Stack home_;
  bool away_ = false;
  void* fake_stack_ = nullptr;
  std::span<char> exposed_;
};

}  // namespace gthread::tools::asan

#endif  // GTHREAD_TOOLS_ASAN_H_
