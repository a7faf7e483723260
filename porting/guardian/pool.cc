#include "porting/guardian/pool.h"

#include <cstring>

namespace guardian {

namespace {

using Address = Pool::Address;

constexpr std::uint32_t kWord = 4;
constexpr std::uint32_t kOverhead = 2 * kWord;
constexpr std::uint32_t kSmallestBlock = 4 * kWord;
constexpr std::uint32_t kNext = kWord;
constexpr std::uint32_t kPrevious = 2 * kWord;

std::uint32_t load(Address address) {
  std::uint32_t word = 0;
  std::memcpy(&word, reinterpret_cast<void*>(std::uintptr_t{address}), kWord);
  return word;
}

void store(Address address, std::uint32_t word) {
  std::memcpy(reinterpret_cast<void*>(std::uintptr_t{address}), &word, kWord);
}

// Scrambles a word, and back again.
std::uint32_t seal(std::uint32_t word, Address end_of_block) {
  return word ^ (end_of_block * 0x9E3779B1U);
}

void write_block(Address address, std::uint32_t size, bool in_use) {
  const std::uint32_t word = size | (in_use ? 1 : 0);
  store(address, word);
  store(address + size - kWord, seal(word, address + size));
}

std::uint32_t checksum_of(const Pool::Head& head) {
  std::uint32_t sum = 0x506F6F6C;
  for (const std::uint32_t word : {head.begin, head.end, head.first_free, head.alignment}) {
    sum = (sum ^ word) * 0x01000193U;
  }
  return sum;
}

std::uint64_t round_up(std::uint64_t value, std::uint32_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace

bool Pool::define(void* head, Address begin, Address end, std::uint32_t alignment) {
  // It is the caller's bytes that are aligned, one word into the block.
  begin = round_up(begin + kWord, alignment) - kWord;
  if (end < begin + kSmallestBlock) return false;
  const std::uint32_t size = (end - begin) / alignment * alignment;
  Pool pool(head, {begin, begin + size, 0, alignment, 0});
  pool.link(begin, size);
  pool.save();
  return true;
}

std::optional<Pool> Pool::at(void* head) {
  Head copy{};
  std::memcpy(&copy, head, sizeof(copy));
  if (copy.checksum != checksum_of(copy)) return std::nullopt;
  return Pool(head, copy);
}

void Pool::save() {
  head_.checksum = checksum_of(head_);
  std::memcpy(home_, &head_, sizeof(head_));
}

std::optional<Pool::Block> Pool::block_at(Address address) const {
  if (address == 0 || address < head_.begin || address > head_.end - kSmallestBlock ||
      (address - head_.begin) % head_.alignment != 0) {
    return std::nullopt;
  }
  const std::uint32_t word = load(address);
  const std::uint32_t size = word & ~1U;
  if (size < kSmallestBlock || size > head_.end - address ||
      load(address + size - kWord) != seal(word, address + size)) {
    return std::nullopt;
  }
  return Block{address, size, (word & 1) != 0};
}

bool Pool::is_free_block(Address address) const {
  const std::optional<Block> block = block_at(address);
  return block && !block->in_use;
}

// A list in which this holds of every block has no cycle.
bool Pool::is_well_linked(Address address) const {
  if (!is_free_block(address)) return false;
  const Address next = load(address + kNext);
  const Address previous = load(address + kPrevious);
  return (next == 0 || (is_free_block(next) && load(next + kPrevious) == address)) &&
         (address == head_.first_free
              ? previous == 0
              : is_free_block(previous) && load(previous + kNext) == address);
}

void Pool::link(Address address, std::uint32_t size) {
  write_block(address, size, false);
  store(address + kNext, head_.first_free);
  store(address + kPrevious, 0);
  if (head_.first_free != 0) store(head_.first_free + kPrevious, address);
  head_.first_free = address;
}

void Pool::unlink(Address address) {
  const Address next = load(address + kNext);
  const Address previous = load(address + kPrevious);
  if (next != 0) store(next + kPrevious, previous);
  if (previous != 0) {
    store(previous + kNext, next);
  } else {
    head_.first_free = next;
  }
}

Pool::Outcome Pool::get(std::uint32_t size, Address& result) {
  std::uint64_t needed = round_up(std::uint64_t{size} + kOverhead, head_.alignment);
  if (needed < kSmallestBlock) needed = kSmallestBlock;
  for (Address address = head_.first_free; address != 0; address = load(address + kNext)) {
    if (!is_well_linked(address)) return Outcome::kDamaged;
    const std::uint32_t available = load(address);
    if (available < needed) continue;
    unlink(address);
    if (available - needed < kSmallestBlock) {
      needed = available;
    } else {
      link(address + needed, available - needed);
    }
    write_block(address, needed, true);
    save();
    result = address + kWord;
    return Outcome::kOk;
  }
  return Outcome::kNoSpace;
}

Pool::Outcome Pool::put(std::uintptr_t address) {
  if (address < head_.begin + kWord || address >= head_.end) return Outcome::kOutside;
  const std::optional<Block> block = block_at(address - kWord);
  if (!block || !block->in_use) return Outcome::kBadBlock;
  Address begin = block->address;
  Address end = begin + block->size;
  const Address after = end < head_.end && is_free_block(end) ? end : 0;
  Address before = begin > head_.begin ? begin - seal(load(begin - kWord), begin) : 0;
  if (!is_free_block(before) || before + load(before) != begin) before = 0;
  if ((after != 0 && !is_well_linked(after)) || (before != 0 && !is_well_linked(before))) {
    return Outcome::kDamaged;
  }
  store(begin, 0);  // So that it cannot be returned again from inside a larger block.
  if (after != 0) {
    end += load(after);
    unlink(after);
  }
  if (before != 0) {
    begin = before;
    unlink(before);
  }
  link(begin, end - begin);
  save();
  return Outcome::kOk;
}

bool Pool::is_sound() const {
  for (Address address = head_.begin; address != head_.end;) {
    const std::optional<Block> block = block_at(address);
    if (!block || (!block->in_use && !is_well_linked(address))) return false;
    address += block->size;
  }
  return true;
}

}  // namespace guardian
