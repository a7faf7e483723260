// Extended data segments. Each is a file, usually in memory, so that a selectable one can be mapped
// at the common address, and keep its contents while another is there.

#include <fcntl.h>
#include <guardian.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <mutex>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/messaging/descriptor.h"
#include "porting/guardian/processes/subject.h"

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
  kNotTheirs = 10,
  kIdInUse = 13,
  kAddressTaken = 15,
};

// The bits of a segment's type.
constexpr int kSharedByName = 2;
constexpr int kReadOnly = 4;

struct Segment {
  [[nodiscard]] bool exists() const { return size != 0; }
  [[nodiscard]] bool is_selectable() const { return base == kSelectableBase; }

  Descriptor file{};  // Kept only for a selectable one.
  long long size = 0;
  std::uintptr_t base = kSelectableBase;  // 0 asks for a flat one anywhere.
  bool is_read_only = false;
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

bool show(const Segment& segment) {
  return map_at(segment.base, segment.size, PROT_READ | (segment.is_read_only ? 0 : PROT_WRITE),
                MAP_SHARED | MAP_FIXED, segment.file.get());
}

// With no size asked for, the segment has the file's.
Error open_swap_file(std::string_view name, Segment& segment) {
  const std::optional<DiskName> resolved = resolve_disk_name(name);
  if (!resolved) return kBadName;
  const std::filesystem::path path = path_of(*resolved);
  const bool may_create = !segment.is_read_only && segment.size > 0;
  std::error_code reported_by_open;
  if (may_create) std::filesystem::create_directories(path.parent_path(), reported_by_open);
  const int flags = (segment.is_read_only ? O_RDONLY : O_RDWR) | (may_create ? O_CREAT : 0);
  segment.file = Descriptor(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666));
  if (!segment.file)
    return errno == ENOENT ? kNotFound : errno == EACCES ? kSecurityViolation : kBadFile;
  struct stat status = {};
  if (fstat(segment.file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return kBadFile;
  if (segment.size == 0) segment.size = status.st_size;
  return kOk;
}

std::string memory_name(int id) { return "guardian-segment-" + std::to_string(id); }

// Finds another process's selectable segment among its descriptors.
Allocation open_by_pin(int pin, int id, Segment& segment) {
  namespace fs = std::filesystem;
  const std::vector<Subject> owners = Subject::with_pins(pin, pin);
  for (const Subject& owner : owners) {
    std::error_code error;
    for (fs::directory_iterator entry("/proc/" + std::to_string(owner.pid()) + "/fd", error), end;
         entry != end; entry.increment(error)) {
      if (fs::read_symlink(*entry, error) != "/memfd:" + memory_name(id) + " (deleted)") continue;
      segment.file = Descriptor(open(entry->path().c_str(), O_RDWR | O_CLOEXEC));
      segment.size = lseek(segment.file.get(), 0, SEEK_END);
      if (segment.size > 0) return kAllocated;
    }
  }
  return owners.empty() ? kNoSuchPin : kNotTheirs;
}

// Touching a page beyond the file, or one for which a disk has no room, would raise SIGBUS.
Allocation provide_memory(int id, Segment& segment) {
  if (segment.is_read_only)
    return segment.size <= lseek(segment.file.get(), 0, SEEK_END) ? kAllocated : kBadSize;
  // Passing the limit would raise SIGXFSZ.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(segment.size) > limit.rlim_cur)
    return kNoSpace;
  if (segment.file)
    return posix_fallocate(segment.file.get(), 0, segment.size) == 0 ? kAllocated : kNoSpace;
  segment.file = Descriptor(memfd_create(memory_name(id).c_str(), MFD_CLOEXEC));
  return segment.file && ftruncate(segment.file.get(), segment.size) == 0 ? kAllocated : kNoSpace;
}

class Segments {
 public:
  Allocation allocate(int id, Segment segment, Guardian_Address base) {
    const std::lock_guard lock(mutex_);
    if (segments_[id].exists()) return kIdInUse;
    if (segment.size < 1 ||
        segment.size > (segment.is_selectable() ? kMaxSelectableBytes : kMaxFlatBytes)) {
      return kBadSize;
    }
    if (const Allocation outcome = provide_memory(id, segment)) return outcome;
    const long long page = getpagesize();
    segment.size = (segment.size + page - 1) / page * page;
    if (const Allocation outcome =
            segment.is_selectable() ? make_room(segment.size) : map_flat(segment)) {
      return outcome;
    }
    if (!segment.is_selectable()) segment.file.close();
    Result(base, 4).set(segment.base);
    segments_[id] = std::move(segment);
    return kAllocated;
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
    if (!show(segment)) return std::nullopt;
    selected_ = id;
    return segment.base;
  }

  bool deallocate(int id) {
    const std::lock_guard lock(mutex_);
    if (id == selected_) hide();
    const Segment segment = std::exchange(segments_[id], Segment());
    if (!segment.is_selectable()) munmap(reinterpret_cast<void*>(segment.base), segment.size);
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
    if (show(segment)) return kAllocated;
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
  const auto fail = [&](Allocation outcome, int why) { return set_word(detail, why), outcome; };
  set_word(detail, 0);
  if (!given(id)) return fail(kBadParameter, 1);
  const std::optional<std::string_view> swap_name = text_of(swap, swap_length);
  const bool has_file = (type.value & (kSharedByName | kReadOnly)) != 0;
  if (!swap_name || (has_file && swap_name->empty())) return fail(kBadParameter, 3);
  if (!within(type, 0, 7)) return fail(kBadParameter, 6);
  if (!within(options, 0, 3) || options.value == kBaseIsInput) return fail(kBadParameter, 9);
  if (!within(id, 0, kMaxId)) return kBadId;
  const bool has_pin = value_or(pin, kNone) != kNone;
  if (has_pin && (has_file || options.value != 0 || !is_word(pin))) return fail(kBadParameter, 5);
  if (size.value < 0) return kBadSize;
  if (max_size.value != 0 && max_size.value < size.value) return kBadSize;

  std::uintptr_t address = (options.value & kFlat) != 0 ? 0 : kSelectableBase;
  if ((options.value & kBaseIsInput) != 0) {
    address = base.address == nullptr ? 0 : Result(base, 4).get();
    if (address == 0 || address > INT32_MAX || address % getpagesize() != 0)
      return fail(kBadParameter, 7);
    if (address < kSelectableBase + kMaxSelectableBytes) return kAddressTaken;
  }
  return guarded(kNoSpace, [&] {
    Segment segment = {
        .size = size.value, .base = address, .is_read_only = (type.value & kReadOnly) != 0};
    if (const Error error = has_file ? open_swap_file(*swap_name, segment) : kOk)
      return fail(kFileError, error);
    const Allocation found =
        has_pin ? open_by_pin(static_cast<std::uint16_t>(pin.value), id.value, segment)
                : kAllocated;
    return found != kAllocated ? found : segments().allocate(id.value, std::move(segment), base);
  });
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
  const Allocation outcome =
      guarded(kNoSpace, [&] { return segments().allocate(id.value, {.size = size.value}, {}); });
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
