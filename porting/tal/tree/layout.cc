#include "porting/tal/tree/layout.h"

#include <algorithm>

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/limits.h"

namespace talc {

namespace {

constexpr long round_up(long value, long step) { return (value + step - 1) / step * step; }

int natural_alignment(const Field& field);

int natural_alignment(const Layout& layout) {
  int widest = 1;
  for (const Field& field : layout.fields) widest = std::max(widest, natural_alignment(field));
  return widest;
}

// A SHARED2 substructure that begins with bytes may lie anywhere.
bool begins_with_bytes(const Layout& layout) {
  if (layout.fields.empty()) return true;
  const Field& first = layout.fields.front();
  if (first.substructure != nullptr) return begins_with_bytes(*first.substructure);
  return natural_alignment(first) == 1;
}

int natural_alignment(const Field& field) {
  const Shape& shape = field.shape;
  if (field.name.empty()) return field.filler_bits > 0 ? 2 : 1;
  if (shape.is_pointer()) return shape.pointer_size;
  if (field.substructure != nullptr) {
    const int widest = natural_alignment(*field.substructure);
    return field.substructure->mode == FieldAlign::kShared2 ? std::min(widest, 2) : widest;
  }
  if (shape.type.kind == Kind::kStruct) return shape.type.layout->alignment;
  return shape.type.kind == Kind::kUnsigned ? 2 : static_cast<int>(size_of(shape.type));
}

// Offsets count from an even address while it works, so one that starts odd begins at 1.
class Placer {
 public:
  Placer(Layout& layout, bool starts_odd, std::deque<Layout>& store)
      : layout_(layout), store_(store), start_(starts_odd ? 1 : 0), end_(start_) {}

  // `free_length`: it need not be padded to a word.
  void run(bool free_length) {
    layout_.starts_odd = start_ == 1;
    layout_.alignment = free_length ? 1 : 2;
    for (Field& field : layout_.fields) {
      if (field.redefines >= 0) {
        redefine(field, layout_.fields[field.redefines]);
      } else {
        place(field);
      }
      const long most = layout_.is_area ? limits::kAreaBytes : limits::kStructureBytes;
      if (end_ - start_ > most) {
        fail(field.where, layout_.is_area ? "a block or a routine's data" : "a structure",
             " may have at most ", most, " bytes");
      }
    }
    layout_.length = end_ - start_;
    layout_.size = round_up(layout_.length, layout_.alignment);
    if (layout_.mode == FieldAlign::kShared8 &&
        layout_.size != round_up(layout_.length, free_length ? 1 : 2)) {
      fail(layout_.where, "a SHARED8 structure's length must be a multiple of ", layout_.alignment,
           "; add FILLER ", layout_.size - layout_.length, " at its end");
    }
    layout_.complete = true;
  }

 private:
  [[nodiscard]] int alignment_of(const Field& field) const {
    if (field.substructure != nullptr && is_packed(*field.substructure) &&
        begins_with_bytes(*field.substructure))
      return 1;
    const int natural = std::max(natural_alignment(field), layout_.is_area ? 2 : 1);
    return is_packed(layout_) ? std::min(natural, 2) : natural;
  }

  static bool is_packed(const Layout& layout) { return layout.mode == FieldAlign::kShared2; }

  void place(Field& field) {
    const Shape& shape = field.shape;
    const bool is_bits = field.filler_bits > 0 || shape.type.kind == Kind::kUnsigned;
    if (!is_bits || shape.is_array) bit_ = -1;
    const int alignment = alignment_of(field);
    if (layout_.mode == FieldAlign::kShared8 && end_ % alignment != 0) {
      fail(field.where, "in a SHARED8 structure this must lie at a multiple of ", alignment,
           "; put FILLER ", round_up(end_, alignment) - end_, " before it");
    }
    if (!is_packed(layout_)) layout_.alignment = std::max(layout_.alignment, alignment);
    end_ = round_up(end_, alignment);
    if (is_bits && !shape.is_array) return place_bits(field);
    end_ += put(field, end_);
  }

  // A field stays in the current word if it fits; a wide one may also use the next.
  void place_bits(Field& field) {
    const int width = field.name.empty() ? field.filler_bits : field.shape.type.bits;
    if (bit_ < 0) bit_ = end_ * 8;
    if (width < 32 && bit_ % 16 + width > (width <= 16 ? 16 : 32)) bit_ = round_up(bit_, 16);
    field.bit_offset = bit_ - start_ * 8;
    field.offset = bit_ / 16 * 2 - start_;
    bit_ += width;
    end_ = round_up(bit_, 16) / 8;
  }

  // Gives the field its place, and returns the bytes that it takes.
  long put(Field& field, long at) {
    const Shape& shape = field.shape;
    field.offset = at - start_;
    field.bit_offset = field.offset * 8;
    if (field.name.empty()) return field.filler_bytes;
    if (field.substructure != nullptr) return put_substructure(field, at);
    if (shape.type.kind != Kind::kUnsigned) return shape.size();
    // Element 0 is at the top of a word.
    const long lead = (shape.low * shape.type.bits % 16 + 16) % 16;
    field.bit_offset += lead - shape.low * shape.type.bits;
    return round_up(lead + shape.count() * shape.type.bits, 16) / 8;
  }

  long put_substructure(Field& field, long at) {
    Layout& inner = *field.substructure;
    const bool is_free = alignment_of(field) == 1;
    Placer(inner, at % 2 == 1, store_).run(is_free);
    if (inner.size % 2 == 0 || field.shape.count() < 2 || natural_alignment(inner) == 1)
      return field.shape.size();

    // The next occurrence starts on the other kind of byte, and all after it do as that one does.
    if (has_substructure_with_words(inner)) {
      fail(field.where,
           "an array of substructures that differ in padding may not hold a substructure with "
           "words; add a FILLER to make its length even");
    }
    const Layout& first = store_.emplace_back(inner);
    Placer(inner, at % 2 == 0, store_).run(true);
    field.first_layout = &first;
    field.first_shift = inner.size - first.size;
    field.offset -= field.first_shift;
    return field.shape.size() - field.first_shift;
  }

  static bool has_substructure_with_words(const Layout& layout) {
    return std::ranges::any_of(layout.fields, [](const Field& field) {
      return field.substructure != nullptr && natural_alignment(field) > 1;
    });
  }

  void redefine(Field& field, const Field& old) {
    const Shape& shape = old.shape;
    const bool steps = !shape.is_pointer() && shape.type.kind != Kind::kUnsigned;
    const long at =
        start_ + old.offset + old.first_shift - (steps ? shape.low * size_of(shape.type) : 0);
    if (at % 2 != 0 && alignment_of(field) > 1) {
      fail(field.where, field.name, " is made of words, and may not redefine ", old.name,
           ", which lies at an odd byte");
    }
    if (field.shape.type.kind == Kind::kUnsigned && shape.type.kind == Kind::kUnsigned) {
      field.offset = old.offset;
      field.bit_offset = old.bit_offset;
      if ((old.bit_offset + start_ * 8) % 16 + field.shape.type.bits >
              (field.shape.type.bits <= 16 ? 16 : 32) ||
          field.shape.is_array) {
        fail(field.where, field.name, " does not fit in the word that holds ", old.name);
      }
      return;
    }
    put(field, at);
  }

  Layout& layout_;
  std::deque<Layout>& store_;
  long start_;
  long end_;
  long bit_ = -1;  // Where a run of UNSIGNED fields has got to.
};

}  // namespace

void lay_out(Layout& layout, std::deque<Layout>& store) { Placer(layout, false, store).run(false); }

}  // namespace talc
