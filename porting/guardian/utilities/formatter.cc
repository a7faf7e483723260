// FORMATCONVERT and FORMATDATA.

#include <algorithm>
#include <array>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/utilities/format_element.h"

namespace guardian {

namespace {

// ---- The internal form: a mark, a length, and the format's own text ----

constexpr std::string_view kMark = "\xF0M";
constexpr int kHeaderBytes = 4;

void store_format(std::string_view text, char* internal) {
  std::memmove(internal + kHeaderBytes, text.data(), text.size());
  kMark.copy(internal, kMark.size());
  internal[2] = static_cast<char>(text.size() >> 8);
  internal[3] = static_cast<char>(text.size());
}

Format load_format(const char* internal) {
  if (internal[0] != kMark[0] || internal[1] != kMark[1]) return {{}, 1};
  const std::size_t size =
      static_cast<unsigned char>(internal[2]) << 8 | static_cast<unsigned char>(internal[3]);
  return parse_format({internal + kHeaderBytes, size}, true);
}

Guardian_Address offset_by(Guardian_Address array, std::size_t bytes) {
  return {static_cast<char*>(array.address) + bytes, is_big_endian(array) ? -2 : 2};
}

void give_scales(const Format& format, Guardian_Address scales, Guardian_Address count) {
  if (scales.address == nullptr || count.address == nullptr) return set_word(count, 0);
  const std::int64_t room = Result(count, 2).get();
  std::int64_t stored = 0;
  auto give = [&](const EditDescriptor& each) {
    if (stored < room && each.takes_data())
      set_word(offset_by(scales, 2 * stored++), each.decimals);
    return stored < room;
  };
  for (const EditDescriptor& each : format.descriptors) visit_each(each, give);
  set_word(count, stored);
}

// ---- The list ----

class List {
 public:
  enum Addresses { kPointers, kExtended, kStandard };

  List(Guardian_Address entries, int count, Addresses addresses)
      : entries_(entries), entries_left_(count), addresses_(addresses) {}

  // Null after the last.
  const FormatElement* current() {
    while (elements_left_ == 0 && entries_left_ > 0) load_entry();
    return elements_left_ == 0 ? nullptr : &element_;
  }

  void advance() {
    if (--elements_left_ > 0) element_.address += element_.size;
  }

 private:
  // An address, then three words. C's entry is padded to a multiple of its pointer's size.
  void load_entry() {
    const int address_bytes = addresses_ == kPointers   ? sizeof(char*)
                              : addresses_ == kExtended ? 4
                                                        : 2;
    std::array<short, 3> words;
    load_words(offset_by(entries_, address_bytes), words);
    element_ = FormatElement(words[0], words[1], is_big_endian(entries_));
    elements_left_ = static_cast<std::uint16_t>(words[2]);

    const Guardian_Address cell = {entries_.address,
                                   is_big_endian(entries_) ? -address_bytes : address_bytes};
    std::uintptr_t address = Result(cell, address_bytes).get();
    if (addresses_ == kStandard) {
      // The list lies in TAL's data segment, which is aligned to its size. Text is addressed in
      // bytes.
      constexpr std::uintptr_t kSegmentBytes = 0x20000;
      const bool is_in_bytes = element_.kind <= FormatElement::kDigits || element_.size == 1;
      address = (reinterpret_cast<std::uintptr_t>(entries_.address) & -kSegmentBytes) +
                ((address & 0xFFFF) * (is_in_bytes ? 1 : 2));
    }
    element_.address = reinterpret_cast<char*>(address);
    entries_ = offset_by(entries_, addresses_ == kPointers ? 2 * sizeof(char*) : address_bytes + 6);
    --entries_left_;
  }

  Guardian_Address entries_;
  int entries_left_;
  Addresses addresses_;
  FormatElement element_{0, 0, false};
  int elements_left_ = 0;
};

// ---- One call of FORMATDATA ----

struct Buffers {
  char* start;
  int length;
  int count;
  Guardian_Address lengths;
};

class Transfer {
 public:
  Transfer(const Buffers& buffers, const List& list, bool is_input)
      : buffers_(buffers), list_(list), is_input_(is_input) {}

  short run(const Format& format) {
    for (int i = 0; i < buffers_.count; ++i) set_length(i, -1);
    auto visit = [&](const EditDescriptor& each) { return step(each); };
    const std::vector<EditDescriptor>& all = format.descriptors;
    // As in FORTRAN, further data goes to a new buffer, by the format from its last group on.
    const auto last_group = std::find_if(all.rbegin(), all.rend(),
                                         [](const auto& each) { return !each.group.empty(); });
    for (auto from = all.begin(); next_buffer();
         from = last_group == all.rend() ? all.begin() : last_group.base() - 1) {
      has_taken_data_ = false;
      if (!std::all_of(from, all.end(), [&](const auto& each) { return visit_each(each, visit); }))
        break;
      if (list_.current() == nullptr) break;
      if (!has_taken_data_) return kNoDescriptor;
    }
    return error_;
  }

 private:
  bool fail(short error) {
    error_ = error;
    return error == kFormatted;
  }

  void set_length(int buffer, int length) const {
    if (buffers_.lengths.address != nullptr)
      set_word(offset_by(buffers_.lengths, 2 * buffer), length);
  }

  [[nodiscard]] char* buffer() const {
    return buffers_.start + (std::ptrdiff_t{index_} * buffers_.length);
  }

  bool next_buffer() {
    if (++index_ >= buffers_.count) return fail(kOutOfBuffers);
    if (!is_input_) std::fill_n(buffer(), buffers_.length, ' ');
    position_ = used_ = 0;
    set_length(index_, 0);
    return true;
  }

  std::optional<std::span<char>> take_field(std::size_t width) {
    if (position_ + width > static_cast<std::size_t>(buffers_.length))
      return fail(kPastBuffer), std::nullopt;
    const std::span field(buffer() + position_, width);
    position_ += width;
    used_ = std::max(used_, position_);
    set_length(index_, static_cast<int>(used_));
    return field;
  }

  // False if the call is over.
  bool step(const EditDescriptor& descriptor) {
    if (descriptor.takes_data()) return transfer(descriptor);
    if (descriptor.kind == EditDescriptor::kNextBuffer) return next_buffer();
    if (descriptor.kind == EditDescriptor::kLiteral) {
      const auto field = take_field(descriptor.text.size());
      if (field && !is_input_) std::ranges::copy(descriptor.text, field->begin());
      return field.has_value();
    }
    position_ = descriptor.kind == EditDescriptor::kTab ? descriptor.width - 1
                                                        : position_ + descriptor.width;
    return true;
  }

  bool transfer(const EditDescriptor& descriptor) {
    const FormatElement* element = list_.current();
    if (element == nullptr) return false;
    if (element->kind == FormatElement::kUnknown) return fail(kWrongType);
    // Nothing is mapped below the selectable segments.
    if (reinterpret_cast<std::intptr_t>(element->address) < 0x10000) return fail(kOutOfBounds);
    const auto field = take_field(descriptor.width == 0 ? element->size : descriptor.width);
    if (!field) return false;
    const FormatError error = is_input_ ? element->read(descriptor, {field->data(), field->size()})
                                        : element->write(descriptor, *field);
    list_.advance();
    has_taken_data_ = true;
    return fail(error);
  }

  Buffers buffers_;
  List list_;
  bool is_input_;
  int index_ = -1;
  std::size_t position_ = 0;
  std::size_t used_ = 0;
  bool has_taken_data_ = false;
  short error_ = kFormatted;
};

short format_data(Guardian_Address buffers, Guardian_Value length, Guardian_Value count,
                  Guardian_Address lengths, Guardian_Address internal, Guardian_Address list,
                  Guardian_Value list_count, Guardian_Value flags, List::Addresses tal_addresses) {
  if (!given(length) || !given(count) || !given(list_count)) return kMissingParameter;
  if (!within(length, 0, INT16_MAX) || !within(count, 0, INT16_MAX) ||
      !within(list_count, 0, INT16_MAX) || !within(flags, 0, 1)) {
    return kBadValue;
  }
  for (const Error error : {check_buffer(buffers, 1), check_buffer(internal, 1),
                            check_buffer(list, list_count.value)}) {
    if (error != kOk) return error;
  }
  return guarded(short{kNoResources}, [&]() -> short {
    const Format format = load_format(static_cast<const char*>(internal.address));
    if (format.error_position != 0) return kBadFormat;
    return Transfer(
               {static_cast<char*>(buffers.address), static_cast<int>(length.value),
                static_cast<int>(count.value), lengths},
               List(list, list_count.value, is_big_endian(list) ? tal_addresses : List::kPointers),
               flags.value == 1)
        .run(format);
  });
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_FORMATCONVERTX(Guardian_Address internal, Guardian_Value max,
                              Guardian_Address format, Guardian_Value length,
                              Guardian_Address scales, Guardian_Address scale_count,
                              Guardian_Value conversion) {
  enum { kOnlyCheck, kInFull, kWithoutModifiers };
  const std::optional<std::string_view> text = text_of(format, length);
  if (!text || !within(conversion, kOnlyCheck, kWithoutModifiers)) return -1;
  const long long size = kHeaderBytes + std::ssize(*text);
  if (size > INT16_MAX) return 0;
  return guarded(short{0}, [&]() -> short {
    const Format parsed = parse_format(*text, conversion.value == kWithoutModifiers);
    if (parsed.error_position != 0) return -parsed.error_position;
    if (value_or(conversion, kInFull) != kOnlyCheck) {
      if (internal.address == nullptr || max.value < size) return 0;
      store_format(*text, static_cast<char*>(internal.address));
    }
    give_scales(parsed, scales, scale_count);
    return size;
  });
}

short Guardian_FORMATCONVERT(Guardian_Address internal, Guardian_Value max, Guardian_Address format,
                             Guardian_Value length, Guardian_Address scales,
                             Guardian_Address scale_count, Guardian_Value conversion) {
  return Guardian_FORMATCONVERTX(internal, max, format, length, scales, scale_count, conversion);
}

short Guardian_FORMATDATAX(Guardian_Address buffers, Guardian_Value length, Guardian_Value count,
                           Guardian_Address lengths, Guardian_Address internal,
                           Guardian_Address list, Guardian_Value list_count, Guardian_Value flags) {
  return format_data(buffers, length, count, lengths, internal, list, list_count, flags,
                     List::kExtended);
}

short Guardian_FORMATDATA(Guardian_Address buffers, Guardian_Value length, Guardian_Value count,
                          Guardian_Address lengths, Guardian_Address internal,
                          Guardian_Address list, Guardian_Value list_count, Guardian_Value flags) {
  return format_data(buffers, length, count, lengths, internal, list, list_count, flags,
                     List::kStandard);
}
