#ifndef THREADIMP_PERSONALITY_RESIDENT_IMAGE_H_
#define THREADIMP_PERSONALITY_RESIDENT_IMAGE_H_

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "threadimp/personality/resident/linking/interface.h"

namespace threadimp::resident {

// Where one invocation's globals wait while another's are in place.
struct Globals {
  std::unique_ptr<char[]> saved;
  bool fresh = true;
};

// A program's globals. Invocations take turns in them, as swapped threads do on the master stack,
// and as lazily: one's stay in place until another of the same program runs.
class Image {
 public:
  explicit Image(const Resident_Program& program)
      : program_(program), pristine_(program.data_start, program.data_end) {}
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  // The program may be registered again.
  ~Image() { std::ranges::copy(pristine_, program_.data_start); }

  [[nodiscard]] const Resident_Program& program() const { return program_; }

  // Allocated now, because a switch cannot fail. It is not touched unless it is needed.
  [[nodiscard]] Globals new_globals() const {
    return {std::make_unique_for_overwrite<char[]>(pristine_.size())};
  }

  void bring_in(Globals& globals) {
    if (in_place_ == &globals) return;
    if (in_place_ != nullptr) {
      std::copy(program_.data_start, program_.data_end, in_place_->saved.get());
    }
    std::copy_n(globals.fresh ? pristine_.data() : globals.saved.get(), pristine_.size(),
                program_.data_start);
    globals.fresh = false;
    in_place_ = &globals;
  }

  void forget(const Globals& globals) {
    if (in_place_ == &globals) in_place_ = nullptr;
  }

 private:
  const Resident_Program& program_;
  std::vector<char> pristine_;
  Globals* in_place_ = nullptr;
};

}  // namespace threadimp::resident

#endif  // THREADIMP_PERSONALITY_RESIDENT_IMAGE_H_
