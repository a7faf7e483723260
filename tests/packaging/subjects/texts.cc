// Swapped threads whose locals point into their own frames, for a debugger to tell apart.

#include <threadimp.h>

#include <cstdlib>
#include <list>
#include <string>
#include <string_view>

namespace {

void pause_with(const std::string& lent, bool is_last) {
  if (is_last) std::abort();
  Thread_Suspend();
  static_cast<void>(lent);
}

void speak(intptr_t number, intptr_t /*p2*/, intptr_t /*p3*/) {
  const std::string text = number == 1 ? "waiting" : "running";
  [[maybe_unused]] const std::string_view view = text;
  [[maybe_unused]] const char* pointer = text.c_str();
  const std::list<std::string> words{text, text};
  pause_with(text, number == 2);
}

}  // namespace

int main() {
  Thread_Module_Init(nullptr);
  Thread_Create(speak, 1, 0, 0);
  Thread_Create(speak, 2, 0, 0);
  return Thread_Run();
}
