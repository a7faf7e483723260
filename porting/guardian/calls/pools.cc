// The two families of pool calls.

#include <cextdecs.h>
#include <guardian.h>
#include <zsysc.h>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/pool.h"

namespace guardian {

namespace {

constexpr std::uintptr_t kLowLimit = 0x80000000;
constexpr std::uintptr_t kHeadBytes = 19 * sizeof(short);
static_assert(sizeof(Pool::Head) <= kHeadBytes);

thread_local _cc_status getpool_status = CCE;

std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

bool is_low(std::uintptr_t begin, long long size) {
  return begin != 0 && begin < kLowLimit && size <= static_cast<long long>(kLowLimit - begin);
}

std::optional<Pool> pool_at(void* head) { return head != nullptr ? Pool::at(head) : std::nullopt; }

short pool_code(Pool::Outcome outcome) {
  switch (outcome) {
    case Pool::Outcome::kOk:
      return ZSYS_VAL_POOL_OK;
    case Pool::Outcome::kNoSpace:
      return ZSYS_VAL_POOL_NOSPACE;
    case Pool::Outcome::kOutside:
      return ZSYS_VAL_POOL_BOUNDS;
    case Pool::Outcome::kBadBlock:
      return ZSYS_VAL_POOL_BADSPACE;
    case Pool::Outcome::kDamaged:
      break;
  }
  return ZSYS_VAL_POOL_BADHEADER;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short DEFINEPOOL(void* pool_head, void* pool, int32_t pool_size) {
  enum : short { kDefined, kHeadBounds, kPoolBounds, kBadSize, kOverlap, kOddHead, kOddPool };
  const std::uintptr_t head = address_of(pool_head);
  const std::uintptr_t begin = address_of(pool);
  if (head == 0) return kHeadBounds;
  if (pool_size < 32 || pool_size > 133'693'440 || pool_size % 4 != 0) return kBadSize;
  if (!is_low(begin, pool_size)) return kPoolBounds;
  if (head < begin + pool_size && begin < head + kHeadBytes) return kOverlap;
  if (head % 2 != 0) return kOddHead;
  if (begin % 2 != 0) return kOddPool;
  Pool::define(pool_head, begin, begin + pool_size, 8);
  return kDefined;
}

int32_t GETPOOL(void* pool_head, int32_t block_size) {
  constexpr int32_t kLargestBlock = 131'064;
  std::optional<Pool> pool = pool_at(pool_head);
  getpool_status = CCL;
  if (!pool || block_size < 0 || block_size > kLargestBlock) return -1;
  if (block_size == 0) {
    if (pool->is_sound()) getpool_status = CCE;
    return -1;
  }
  Pool::Address block = 0;
  const Pool::Outcome outcome = pool->get(block_size, block);
  if (outcome == Pool::Outcome::kNoSpace) getpool_status = CCG;
  if (outcome != Pool::Outcome::kOk) return -1;
  getpool_status = CCE;
  return static_cast<int32_t>(block);
}

_cc_status Guardian_Getpool_Status() { return getpool_status; }

_cc_status PUTPOOL(void* pool_head, void* block) {
  std::optional<Pool> pool = pool_at(pool_head);
  return pool && pool->put(address_of(block)) == Pool::Outcome::kOk ? CCE : CCL;
}

short Guardian_POOL_DEFINE_(Guardian_Address pool, Guardian_Value pool_size,
                            Guardian_Value alignment, Guardian_Value /*priv_only*/) {
  if (!given(pool) || !given(pool_size)) return ZSYS_VAL_POOL_PARAMETER;
  const long long bytes = !given(alignment) ? 16 : alignment.value == 0 ? 8 : alignment.value;
  if (bytes != 4 && bytes != 8 && bytes != 16) return ZSYS_VAL_POOL_INVALIDALIGN;
  const std::uintptr_t begin = address_of(pool.address);
  if (!is_low(begin, pool_size.value)) return ZSYS_VAL_POOL_BOUNDS;
  if (begin % bytes != 0) return ZSYS_VAL_POOL_POINTERALIGN;
  const bool fits = pool_size.value > 0 && Pool::define(pool.address, begin + sizeof(Pool::Head),
                                                        begin + pool_size.value, bytes);
  return fits ? ZSYS_VAL_POOL_OK : ZSYS_VAL_POOL_INVALIDSIZE;
}

int32_t Guardian_POOL_GETSPACE_(Guardian_Address pool, Guardian_Value block_size,
                                Guardian_Address error) {
  Pool::Address block = ZSYS_VAL_NIL_ADDRESS;
  std::optional<Pool> found = pool_at(pool.address);
  if (!given(pool) || !given(block_size)) {
    set_word(error, ZSYS_VAL_POOL_PARAMETER);
  } else if (!found) {
    set_word(error, ZSYS_VAL_POOL_BADHEADER);
  } else if (!within(block_size, 1, INT32_MAX)) {
    set_word(error, ZSYS_VAL_POOL_INVALIDSIZE);
  } else {
    set_word(error, pool_code(found->get(block_size.value, block)));
  }
  return static_cast<int32_t>(block);
}

short Guardian_POOL_PUTSPACE_(Guardian_Address pool, Guardian_Address block) {
  if (!given(pool) || !given(block)) return ZSYS_VAL_POOL_PARAMETER;
  std::optional<Pool> found = pool_at(pool.address);
  return pool_code(found ? found->put(address_of(block.address)) : Pool::Outcome::kDamaged);
}

// ---- The entries of the plain functions above ----

short Guardian_DEFINEPOOL(Guardian_Address pool_head, Guardian_Address pool,
                          Guardian_Value pool_size) {
  return DEFINEPOOL(pool_head.address, pool.address, static_cast<int32_t>(pool_size.value));
}

Guardian_Value_And_Status Guardian_GETPOOL(Guardian_Address pool_head, Guardian_Value block_size) {
  const int32_t block = GETPOOL(pool_head.address, static_cast<int32_t>(value_or(block_size, -1)));
  return {block, getpool_status};
}

_cc_status Guardian_PUTPOOL(Guardian_Address pool_head, Guardian_Address pool_block) {
  return PUTPOOL(pool_head.address, pool_block.address);
}
