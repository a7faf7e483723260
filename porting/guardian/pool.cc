#include "porting/guardian/pool.h"

#include <cstring>
#include <utility>

namespace guardian {

namespace {

using Address = Pool::Address;

constexpr std::uint32_t kWord = 4;
constexpr std::uint32_t kOverhead = 2 * kWord;
constexpr std::uint32_t kSmallestBlock = 4 * kWord;
constexpr std::uint32_t kLeft = kWord;
constexpr std::uint32_t kRight = 2 * kWord;

// Several times the depth of the largest tree.
constexpr int kMostSteps = 500;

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
  for (const std::uint32_t word : {head.begin, head.end, head.root, head.alignment}) {
    sum = (sum ^ word) * 0x01000193U;
  }
  return sum;
}

std::uint32_t priority_of(Address block) {
  for (int round = 0; round < 2; ++round) block = (block ^ block >> 15) * 0x9E3779B1U;
  return block ^ block >> 15;
}

bool precedes(Address one, Address other) {
  return std::pair(load(one), one) < std::pair(load(other), other);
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
  return pool.insert(begin, size);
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

Address Pool::follow(Address link) const { return link == kRoot ? head_.root : load(link); }

void Pool::point(Address link, Address block) {
  if (link != kRoot) return store(link, block);
  head_.root = block;
  save();
}

bool Pool::may_visit(Address block, int& steps) const {
  return ++steps <= kMostSteps && is_free_block(block);
}

std::optional<Address> Pool::link_to(Address block) const {
  int steps = 0;
  for (Address link = kRoot; may_visit(follow(link), steps);) {
    const Address at = follow(link);
    if (at == block) return link;
    link = at + (precedes(block, at) ? kLeft : kRight);
  }
  return std::nullopt;
}

bool Pool::insert(Address block, std::uint32_t size) {
  write_block(block, size, false);
  int steps = 0;
  Address link = kRoot;
  Address at = follow(link);
  for (; at != 0 && priority_of(at) > priority_of(block); at = follow(link)) {
    if (!may_visit(at, steps)) return false;
    link = at + (precedes(block, at) ? kLeft : kRight);
  }
  point(link, block);
  // What hung there is split between the block's two sides.
  Address sides[] = {block + kLeft, block + kRight};
  while (at != 0) {
    if (!may_visit(at, steps)) return false;
    const bool is_less = precedes(at, block);
    Address& side = sides[is_less ? 0 : 1];
    store(side, at);
    side = at + (is_less ? kRight : kLeft);
    at = load(side);
  }
  for (const Address side : sides) store(side, 0);
  return true;
}

bool Pool::remove(Address block) {
  const std::optional<Address> first_link = link_to(block);
  if (!first_link) return false;
  // Its two sides are merged in its place.
  Address link = *first_link;
  Address left = load(block + kLeft);
  Address right = load(block + kRight);
  for (int steps = 0; left != 0 || right != 0;) {
    const bool takes_left = right == 0 || (left != 0 && priority_of(left) > priority_of(right));
    Address& top = takes_left ? left : right;
    if (!may_visit(top, steps)) return false;
    point(link, top);
    if (left == 0 || right == 0) return true;
    link = top + (takes_left ? kRight : kLeft);
    top = load(link);
  }
  point(link, 0);
  return true;
}

Pool::Outcome Pool::get(std::uint32_t size, Address& result) {
  std::uint64_t needed = round_up(std::uint64_t{size} + kOverhead, head_.alignment);
  if (needed < kSmallestBlock) needed = kSmallestBlock;
  Address best = 0;
  int steps = 0;
  for (Address at = head_.root; at != 0; at = load(at + (at == best ? kLeft : kRight))) {
    if (!may_visit(at, steps)) return Outcome::kDamaged;
    if (load(at) >= needed) best = at;
  }
  if (best == 0) return Outcome::kNoSpace;
  const std::uint32_t available = load(best);
  if (available - needed < kSmallestBlock) needed = available;
  if (!remove(best)) return Outcome::kDamaged;
  write_block(best, needed, true);
  if (needed < available && !insert(best + needed, available - needed)) return Outcome::kDamaged;
  result = best + kWord;
  return Outcome::kOk;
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
  if ((after != 0 && !remove(after)) || (before != 0 && !remove(before))) return Outcome::kDamaged;
  store(begin, 0);  // So that it cannot be returned again from inside a larger block.
  if (after != 0) end += load(after);
  if (before != 0) begin = before;
  return insert(begin, end - begin) ? Outcome::kOk : Outcome::kDamaged;
}

bool Pool::is_sound() const {
  const auto is_child = [&](Address link) {
    return load(link) == 0 || (is_free_block(load(link)) && link_to(load(link)) == link);
  };
  for (Address address = head_.begin; address != head_.end;) {
    const std::optional<Block> block = block_at(address);
    if (!block) return false;
    if (!block->in_use &&
        !(link_to(address) && is_child(address + kLeft) && is_child(address + kRight))) {
      return false;
    }
    address += block->size;
  }
  return true;
}

}  // namespace guardian
