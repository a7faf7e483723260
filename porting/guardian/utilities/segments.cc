// Extended data segments. Each is a file in memory, so that a selectable one can be mapped at the
// common address, and keep its contents while another is there.

#include <fcntl.h>
#include <guardian.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <mutex>

#include "porting/guardian/calls/arguments.h"

namespace guardian {

namespace {

constexpr int kMaxId = 1023;
constexpr int kNone = -1;
constexpr std::uintptr_t kSelectableBase = 0x80000;
constexpr long long kMaxSelectableBytes = 0x8000000 - kSelectableBase;
constexpr long long kMaxFlatBytes = 1120LL << 20;

// The results of SEGMENT_ALLOCATE_.
enum Allocation : short {
  kAllocated = 0,
  kFileError = 1,
  kBadParameter = 2,
  kBadId = 4,
  kBadSize = 5,
  kNoSpace = 6,
  kNoSuchPin = 9,
  kIdInUse = 13,
  kAddressTaken = 15,
};

struct Segment {
  [[nodiscard]] bool exists() const { return size != 0; }
  [[nodiscard]] bool is_selectable() const { return base == kSelectableBase; }

  int file = 0;  // Kept only for a selectable one.
  std::size_t size = 0;
  std::uintptr_t base = 0;
};

bool map_at(std::uintptr_t address, std::size_t size, int protection, int flags, int file = -1) {
  void* wanted = reinterpret_cast<void*>(address);
  void* mapped = mmap(wanted, size, protection, flags, file, 0);
  // An old kernel takes MAP_FIXED_NOREPLACE for a hint.
  if (mapped != wanted && mapped != MAP_FAILED) munmap(mapped, size);
  return mapped == wanted;
}

bool reserve(std::uintptr_t address, std::size_t size, int placement) {
  return size == 0 || map_at(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | placement);
}

// Returns -1 on failure, and never a standard descriptor that the program has closed.
int new_memory(std::size_t size) {
  // Passing the limit would raise SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return -1;
  const int low = memfd_create("guardian-segment", MFD_CLOEXEC);
  if (low < 0) return -1;
  const int file = ftruncate(low, size) == 0 ? fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
  close(low);
  return file;
}

class Segments {
 public:
  // A base of 0 asks for a flat segment anywhere.
  Allocation allocate(int id, long long size, std::uintptr_t& base) {
    const std::lock_guard lock(mutex_);
    if (segments_[id].exists()) return kIdInUse;
    if (size < 1 || size > (base == kSelectableBase ? kMaxSelectableBytes : kMaxFlatBytes))
      return kBadSize;
    const std::size_t page = getpagesize();
    Segment segment = {.size = (size + page - 1) / page * page, .base = base};
    if ((segment.file = new_memory(segment.size)) < 0) return kNoSpace;
    const Allocation outcome =
        segment.is_selectable() ? make_room(segment.size) : map_flat(segment);
    if (outcome != kAllocated || !segment.is_selectable()) close(segment.file);
    if (outcome == kAllocated) segments_[id] = segment;
    base = segment.base;
    return outcome;
  }

  // Returns the segment's base, which is 0 for none. A flat one leaves the selection as it is.
  std::optional<std::uintptr_t> use(int id, int& old_id) {
    const std::lock_guard lock(mutex_);
    old_id = selected_;
    if (id == kNone) return hide(), 0;
    const Segment& segment = segments_[id];
    if (!segment.exists()) return std::nullopt;
    if (!segment.is_selectable() || id == selected_) return segment.base;
    hide();
    if (!map_at(segment.base, segment.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                segment.file)) {
      return std::nullopt;
    }
    selected_ = id;
    return segment.base;
  }

  bool deallocate(int id) {
    const std::lock_guard lock(mutex_);
    const Segment segment = segments_[id];
    if (id == selected_) hide();
    if (segment.is_selectable()) {
      close(segment.file);
    } else if (segment.exists()) {
      munmap(reinterpret_cast<void*>(segment.base), segment.size);
    }
    segments_[id] = {};
    return segment.exists();
  }

  int selected() {
    const std::lock_guard lock(mutex_);
    return selected_;
  }

 private:
  // The range stays reserved, so that nothing else is mapped there between two selections.
  Allocation make_room(std::size_t size) {
    if (size <= reserved_) return kAllocated;
    if (!reserve(kSelectableBase + reserved_, size - reserved_, MAP_FIXED_NOREPLACE))
      return kNoSpace;
    reserved_ = size;
    return kAllocated;
  }

  void hide() {
    if (selected_ != kNone) reserve(kSelectableBase, segments_[selected_].size, MAP_FIXED);
    selected_ = kNone;
  }

  static Allocation map_flat(Segment& segment) {
    if (segment.base == 0) {
      segment.base = reinterpret_cast<std::uintptr_t>(Guardian_Allocate_32(segment.size));
      if (segment.base == 0) return kNoSpace;
    } else if (segment.base + segment.size > INT32_MAX ||
               !reserve(segment.base, segment.size, MAP_FIXED_NOREPLACE)) {
      return kAddressTaken;
    }
    if (map_at(segment.base, segment.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
               segment.file)) {
      return kAllocated;
    }
    munmap(reinterpret_cast<void*>(segment.base), segment.size);
    return kNoSpace;
  }

  std::mutex mutex_;
  std::array<Segment, kMaxId + 1> segments_;
  std::size_t reserved_ = 0;
  int selected_ = kNone;
};

Segments& segments() {
  static Segments all;
  return all;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_SEGMENT_ALLOCATE_(Guardian_Value id, Guardian_Value size, Guardian_Address swap,
                                 Guardian_Value swap_length, Guardian_Address detail,
                                 Guardian_Value pin, Guardian_Value type, Guardian_Address base,
                                 Guardian_Value max_size, Guardian_Value options) {
  constexpr int kBaseIsInput = 1;
  constexpr int kFlat = 2;
  constexpr int kExtensible = 1;
  const auto fail = [&](Allocation outcome, int why) { return set_word(detail, why), outcome; };
  set_word(detail, 0);
  if (!given(id)) return fail(kBadParameter, 1);
  if (!text_of(swap, swap_length)) return fail(kBadParameter, 3);
  if (!within(type, 0, 7)) return fail(kBadParameter, 6);
  if (!within(options, 0, 3) || options.value == kBaseIsInput) return fail(kBadParameter, 9);
  if (!within(id, 0, kMaxId)) return kBadId;
  if (value_or(pin, kNone) != kNone) return kNoSuchPin;
  if (type.value > kExtensible) return fail(kFileError, kNotAllowed);
  if (max_size.value != 0 && max_size.value < size.value) return kBadSize;

  std::uintptr_t address = (options.value & kFlat) != 0 ? 0 : kSelectableBase;
  if ((options.value & kBaseIsInput) != 0) {
    address = base.address == nullptr ? 0 : Result(base, 4).get();
    if (address == 0 || address > INT32_MAX || address % getpagesize() != 0)
      return fail(kBadParameter, 7);
    if (address < kSelectableBase + kMaxSelectableBytes) return kAddressTaken;
  }
  const Allocation outcome = segments().allocate(id.value, size.value, address);
  if (outcome == kAllocated) Result(base, 4).set(address);
  return outcome;
}

short Guardian_SEGMENT_USE_(Guardian_Value id, Guardian_Address old_id, Guardian_Address base,
                            Guardian_Address detail) {
  constexpr short kNotAllocated = 4;
  constexpr short kOutOfRange = 5;
  set_word(detail, given(id) ? 0 : 1);
  if (!given(id)) return kBadParameter;
  if (!within(id, kNone, kMaxId)) return kOutOfRange;
  int old = kNone;
  const std::optional<std::uintptr_t> address = segments().use(id.value, old);
  set_word(old_id, old);
  if (address) Result(base, 4).set(*address);
  return address ? 0 : kNotAllocated;
}

short Guardian_SEGMENT_DEALLOCATE_(Guardian_Value id, Guardian_Value /*flags*/,
                                   Guardian_Address detail) {
  const int why = !given(id) || !within(id, 0, kMaxId) ? 1
                  : segments().deallocate(id.value)    ? 0
                                                       : 2;
  set_word(detail, why);
  return why == 0 ? kAllocated : given(id) ? kBadId : kBadParameter;
}

short Guardian_ALLOCATESEGMENT(Guardian_Value id, Guardian_Value size, Guardian_Address /*swap*/,
                               Guardian_Value pin_and_flags) {
  if (!given(id) || !within(id, 0, kMaxId)) return -1;
  // With no size, the low byte is a PIN to share with.
  if (!given(size) && given(pin_and_flags)) return kNotAllowed;
  std::uintptr_t address = kSelectableBase;
  const Allocation outcome = segments().allocate(id.value, size.value, address);
  return outcome == kAllocated ? 0 : outcome == kIdInUse ? -1 : outcome == kBadSize ? -2 : -5;
}

Guardian_Value_And_Status Guardian_USESEGMENT(Guardian_Value id) {
  int old = segments().selected();
  const bool is_done = !given(id) || (within(id, kNone, kMaxId) && segments().use(id.value, old));
  return {old, is_done ? CCE : CCL};
}

_cc_status Guardian_DEALLOCATESEGMENT(Guardian_Value id, Guardian_Value flags) {
  return Guardian_SEGMENT_DEALLOCATE_(id, flags, {}) == 0 ? CCE : CCL;
}
