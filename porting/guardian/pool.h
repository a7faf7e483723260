// A best-fit allocator that lives wholly in the caller's memory, below 2 GiB.
//
//   block:  | size, in use | the caller's bytes; if free, two links | seal |
//
// The seal repeats the first word, scrambled with the block's address. It lets a block find the
// one before it, and shows an overrun or a stray pointer. No word is followed until it is checked.
//
// The free blocks form a treap, ordered by size and then address. A block's priority is a hash of
// its address, so the two links are all that it needs.

#ifndef PORTING_GUARDIAN_POOL_H_
#define PORTING_GUARDIAN_POOL_H_

#include <cstdint>
#include <optional>

namespace guardian {

class Pool {
 public:
  using Address = std::uint32_t;

  enum class Outcome { kOk, kNoSpace, kDamaged, kOutside, kBadBlock };

  // What the pool keeps outside its blocks.
  struct Head {
    Address begin;
    Address end;
    Address root;
    std::uint32_t alignment;
    std::uint32_t checksum;
  };

  // Writes a Head at `head`, for the memory from `begin` to `end`. False if no block fits.
  static bool define(void* head, Address begin, Address end, std::uint32_t alignment);

  // Nothing if `head` does not hold a sound Head.
  static std::optional<Pool> at(void* head);

  Outcome get(std::uint32_t size, Address& result);
  Outcome put(std::uintptr_t address);

  // Walks all the blocks.
  [[nodiscard]] bool is_sound() const;

 private:
  struct Block {
    Address address;
    std::uint32_t size;
    bool in_use;
  };

  Pool(void* home, const Head& head) : home_(home), head_(head) {}

  [[nodiscard]] std::optional<Block> block_at(Address address) const;
  [[nodiscard]] bool is_free_block(Address address) const;

  // A link is the address of a word that holds a free block's, or kRoot.
  static constexpr Address kRoot = 0;
  [[nodiscard]] Address follow(Address link) const;
  void point(Address link, Address block);

  // These fail if the tree is damaged. `steps` counts those of one walk, to catch a cycle.
  [[nodiscard]] bool may_visit(Address block, int& steps) const;
  [[nodiscard]] std::optional<Address> link_to(Address block) const;
  [[nodiscard]] bool insert(Address block, std::uint32_t size);
  [[nodiscard]] bool remove(Address block);
  void save();

  void* home_;
  Head head_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_POOL_H_
