// The FILENAME_ calls, and their C-series forerunners.

#include <algorithm>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/devices/defines.h"
#include "porting/guardian/utilities/file_name.h"

namespace guardian {

using namespace ascii;

namespace {

constexpr NameSyntax kAnySyntax = {.may_be_pattern = true, .may_be_subvolume = true};

// The options of FILENAME_RESOLVE_.
constexpr int kUpshift = 1;
constexpr int kLoneSubvolume = 2;
constexpr int kReplaceDefine = 8 | 16;
constexpr int kRejectDefine = 32;

// Those of FILENAME_DECOMPOSE_ and FILENAME_EDIT_.
constexpr int kWhatFollows = 1;
constexpr int kWhatPrecedes = 2;
constexpr int kNoDefaults = 4;

enum Subpart { kWhole, kProcessor, kPin, kSequence, kBareName };

Error read_name(Guardian_Address text, Guardian_Value length, FileName& name,
                NameSyntax syntax = kAnySyntax, decltype(parse_file_name) parse = parse_file_name) {
  if (!given(text) || !given(length)) return kMissingParameter;
  const std::optional<std::string_view> view = text_of(text, length);
  if (!view) return text.address == nullptr ? kOutOfBounds : kBadValue;
  const std::optional<FileName> parsed = parse(*view, syntax);
  if (!parsed) return kBadName;
  name = *parsed;
  return kOk;
}

Error apply_defaults(FileName& name) {
  const std::optional<FileName> defaults = default_subvolume();
  if (!defaults) return kBadName;
  name = resolved(name, *defaults);
  return kOk;
}

// Leaves the name alone unless it is a DEFINE that exists.
bool replace_define(FileName& name) {
  const std::optional<FileName> file = parse_file_name(find_define(name.text()).value_or(""));
  if (file) name = *file;
  return file.has_value();
}

// By Subpart. `$:cpu:pin:sequence` has no name, and `$name:sequence` no processor or PIN.
std::array<std::string, 5> subparts_of(const std::string& device) {
  std::array<std::string, 5> subparts = {device};
  const bool is_unnamed = device.starts_with("$:");
  int next = is_unnamed ? kProcessor : kBareName;
  for (const char c : std::string_view(device).substr(is_unnamed ? 2 : 0)) {
    if (c != ':') subparts.at(next) += c;
    if (c == ':') next = is_unnamed ? next + 1 : kSequence;
  }
  return subparts;
}

std::string with_subpart(const std::string& device, int subpart, std::string_view piece) {
  std::array<std::string, 5> parts = subparts_of(device);
  parts.at(subpart) = piece;
  std::string text = parts[kBareName].empty() ? "$" : parts[kBareName];
  // A processor or PIN on a named process makes a malformed name, as it should.
  for (const int each : {kProcessor, kPin, kSequence}) {
    if (!parts.at(each).empty()) text += ':' + parts.at(each);
  }
  return text;
}

Error check_selection(Guardian_Value level, Guardian_Value options, Guardian_Value subpart) {
  if (!given(level)) return kMissingParameter;
  const bool is_part_of_device =
      level.value == FileName::kDevice && (options.value & (kWhatFollows | kWhatPrecedes)) == 0;
  return within(level, FileName::kNode, FileName::kFile) && within(options, 0, 7) &&
                 within(subpart, kWhole, is_part_of_device ? kBareName : kWhole)
             ? kOk
             : kBadValue;
}

Error edit(FileName& name, std::string_view piece, int level, int options) {
  if (level > name.last_level() + 1) return kBadValue;
  for (int each = FileName::kNode; each <= FileName::kFile; ++each) {
    if ((options & (each < level ? kWhatPrecedes : kWhatFollows)) != 0) name[each].clear();
  }
  // A piece of several parts fills the levels that were dropped.
  const int dots = static_cast<int>(std::ranges::count(piece, '.'));
  int each = (options & kWhatFollows) != 0 ? level : level - dots;
  if (dots > 0 && (options & kWhatPrecedes) != 0 && piece.find_first_of("\\$") == 0) {
    each = piece[0] == '$' ? FileName::kDevice : FileName::kNode;
  }
  if ((dots > 0 && options == 0) || each < FileName::kNode || each + dots > FileName::kFile)
    return kBadName;
  name[each].clear();
  for (const char c : piece) c == '.' ? name[++each].clear() : name[each].push_back(c);

  // Without these defaults, a part would be read as another.
  FileName full = name;
  if (const Error error = apply_defaults(full)) return error;
  if (name.last_level() == FileName::kSubvolume) name[FileName::kDevice] = full[FileName::kDevice];
  if (!name[FileName::kDevice].empty()) name[FileName::kSubvolume] = full[FileName::kSubvolume];
  const std::optional<FileName> read_back = parse_file_name(name.text(), kAnySyntax);
  return name.text().empty() || (read_back && read_back->parts == name.parts) ? kOk : kBadName;
}

// What the calls return if memory runs out.
template <class Body>
short error_of(Body body) {
  return guarded(kNoResources, body);
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_FILENAME_SCAN_(Guardian_Address text, Guardian_Value length, Guardian_Address count,
                              Guardian_Address kind, Guardian_Address level,
                              Guardian_Value options) {
  return error_of([&] {
    if (!within(options, 0, 3)) return kBadValue;
    FileName name;
    const NameSyntax syntax = {(options.value & 1) != 0, (options.value & 2) != 0};
    if (const Error error = read_name(text, length, name, syntax, scan_file_name)) return error;
    set_word(count, std::ssize(name.text()));
    set_word(kind, name.kind);
    set_word(level, name.last_level());
    return kOk;
  });
}

short Guardian_FILENAME_RESOLVE_(Guardian_Address partial, Guardian_Value length,
                                 Guardian_Address full, Guardian_Value max,
                                 Guardian_Address full_length, Guardian_Value options,
                                 Guardian_Address override_name, Guardian_Value override_length,
                                 Guardian_Address search, Guardian_Value search_length,
                                 Guardian_Address defaults, Guardian_Value defaults_length) {
  return error_of([&] {
    const auto has = [&](int option) { return (options.value & option) != 0; };
    FileName name;
    if (const Error error = read_name(partial, length, name, kAnySyntax,
                                      has(kLoneSubvolume) ? parse_subvolume : parse_file_name)) {
      return error;
    }
    FileName define;
    if (search_length.value != 0) {
      if (const Error error = read_name(search, search_length, define)) return error;
      if (define.kind != FileName::kDefine) return kBadName;
    }
    if (override_length.value != 0) {
      if (const Error error = read_name(override_name, override_length, define)) return error;
      if (define.kind != FileName::kDefine) return kBadName;
      if (replace_define(define)) name = define;
    }
    if (name.kind == FileName::kDefine && has(kReplaceDefine) && !replace_define(name))
      return kNoSuchDefine;
    if (name.kind == FileName::kDefine && has(kRejectDefine)) return kBadName;
    if (defaults_length.value != 0) {
      FileName chosen;
      if (const Error error = read_name(defaults, defaults_length, chosen, {}, parse_subvolume))
        return error;
      if (chosen.kind == FileName::kDefine || chosen.last_level() == FileName::kFile)
        return kBadName;
      name = resolved(name, chosen);
    }
    if (const Error error = apply_defaults(name)) return error;
    return give_name(has(kUpshift) ? upshifted(name.text()) : name.text(), full, max, full_length);
  });
}

short Guardian_FILENAME_DECOMPOSE_(Guardian_Address text, Guardian_Value length,
                                   Guardian_Address piece, Guardian_Value max,
                                   Guardian_Address piece_length, Guardian_Value level,
                                   Guardian_Value options, Guardian_Value subpart) {
  return error_of([&] {
    FileName name;
    if (const Error error = check_selection(level, options, subpart)) return error;
    if (const Error error = read_name(text, length, name)) return error;
    if (name.kind == FileName::kDefine && !replace_define(name)) return kNoSuchDefine;
    if (const Error error = (options.value & kNoDefaults) != 0 ? kOk : apply_defaults(name))
      return error;
    const int wanted = static_cast<int>(level.value);
    const std::string found =
        subpart.value != kWhole
            ? subparts_of(name[FileName::kDevice]).at(subpart.value)
            : name.text((options.value & kWhatPrecedes) != 0 ? FileName::kNode : wanted,
                        (options.value & kWhatFollows) != 0 ? FileName::kFile : wanted);
    return give_name(found, piece, max, piece_length);
  });
}

short Guardian_FILENAME_EDIT_(Guardian_Address text, Guardian_Value max, Guardian_Address length,
                              Guardian_Address piece, Guardian_Value piece_length,
                              Guardian_Value level, Guardian_Value options,
                              Guardian_Value subpart) {
  return error_of([&] {
    if (const Error error = check_buffer(length, 2)) return error;
    if (!given(max) || !given(piece_length)) return kMissingParameter;
    if (const Error error = check_selection(level, options, subpart)) return error;
    const Guardian_Value old_length = {Result(length, 2).get(), 2};
    const std::optional<std::string_view> replacement = text_of(piece, piece_length);
    if (!replacement || old_length.value > max.value) return kBadValue;
    FileName name;
    if (const Error error = read_name(text, old_length, name)) return error;
    if (name.kind == FileName::kDefine && !replace_define(name)) return kNoSuchDefine;
    const std::string part = subpart.value == kWhole ? std::string(*replacement)
                                                     : with_subpart(name[FileName::kDevice],
                                                                    subpart.value, *replacement);
    if (const Error error = edit(name, part, level.value, options.value & ~kNoDefaults))
      return error;
    return give_name(name.text(), text, max, length);
  });
}

short Guardian_FILENAME_COMPARE_(Guardian_Address first, Guardian_Value first_length,
                                 Guardian_Address second, Guardian_Value second_length) {
  return guarded(short{kNoResources}, [&]() -> short {
    std::array<FileName, 2> names;
    if (const Error error = read_name(first, first_length, names[0])) return error;
    if (const Error error = read_name(second, second_length, names[1])) return error;
    for (FileName& name : names) {
      if (name.kind == FileName::kDefine) replace_define(name);
      if (const Error error = apply_defaults(name)) return error;
    }
    // A name with no sequence number means whichever process has it.
    if (std::ranges::any_of(names, [](const FileName& name) {
          return subparts_of(name[FileName::kDevice])[kSequence].empty();
        })) {
      for (FileName& name : names)
        name[FileName::kDevice] = with_subpart(name[FileName::kDevice], kSequence, "");
    }
    return upshifted(names[0].text()) == upshifted(names[1].text()) ? 0 : -1;
  });
}

short Guardian_FILENAME_TO_OLDFILENAME_(Guardian_Address text, Guardian_Value length,
                                        Guardian_Address internal) {
  return error_of([&] {
    InternalName bytes;
    FileName name;
    if (const Error error = check_buffer(internal, bytes.size())) return error;
    if (const Error error = read_name(text, length, name, {.may_be_subvolume = true})) return error;
    const bool has_node = !name[FileName::kNode].empty();
    if (const Error error = apply_defaults(name)) return error;
    if (!has_node && is_local(name)) name[FileName::kNode].clear();
    if (const Error error = to_internal(name, bytes)) return error;
    if (!is_local(name)) return kNoSuchNode;
    std::memcpy(internal.address, bytes.data(), bytes.size());
    return kOk;
  });
}

short Guardian_OLDFILENAME_TO_FILENAME_(Guardian_Address internal, Guardian_Address text,
                                        Guardian_Value max, Guardian_Address length) {
  return error_of([&] {
    if (const Error error = check_buffer(internal, sizeof(InternalName))) return error;
    std::optional<FileName> name = from_internal(internal_name_at(internal.address));
    if (!name) return kBadName;
    if (!is_local(*name)) return kNoSuchNode;
    if (name->kind != FileName::kDefine) (*name)[FileName::kNode] = kThisNode;
    return give_name(name->text(), text, max, length);
  });
}

short Guardian_FNAMEEXPAND(Guardian_Address external, Guardian_Address internal,
                           Guardian_Address defaults) {
  return guarded(short{0}, [&]() -> short {
    if (external.address == nullptr || internal.address == nullptr) return 0;
    // The text has no length, so nothing is read beyond the first character that ends it.
    constexpr std::size_t kLongerThanAny = 64;
    const auto* text = static_cast<const char*>(external.address);
    const std::string_view marks = text[0] == '=' ? "=-_^" : "\\$#.:";
    std::size_t length = 0;
    while (length < kLongerThanAny &&
           (is_alphanumeric(text[length]) || marks.find(text[length]) != std::string_view::npos)) {
      ++length;
    }
    std::optional<FileName> name = scan_file_name({text, length});
    if (!name) return 0;
    const auto used = static_cast<short>(name->text().size());

    InternalName bytes;
    bytes.fill(' ');
    if (defaults.address != nullptr) std::memcpy(bytes.data(), defaults.address, 16);
    if ((*name)[FileName::kDevice].empty()) {
      const std::optional<FileName> subvolume = from_internal(bytes);
      if (!subvolume || subvolume->kind != FileName::kName) return 0;
      name = resolved(*name, *subvolume);
      if ((*name)[FileName::kSubvolume].empty()) return 0;
    }
    if (to_internal(*name, bytes) != kOk) return 0;
    std::memcpy(internal.address, bytes.data(), bytes.size());
    return used;
  });
}

short Guardian_FNAMECOLLAPSE(Guardian_Address internal, Guardian_Address external) {
  return guarded(short{0}, [&]() -> short {
    if (internal.address == nullptr || external.address == nullptr) return 0;
    const std::string text =
        from_internal(internal_name_at(internal.address)).value_or(FileName()).text();
    return static_cast<short>(text.copy(static_cast<char*>(external.address), text.size()));
  });
}

short Guardian_STRING_UPSHIFT_(Guardian_Address source, Guardian_Value length,
                               Guardian_Address result, Guardian_Value max) {
  return error_of([&] {
    if (!given(source) || !given(length) || !given(result) || !given(max)) return kMissingParameter;
    const std::optional<std::string_view> text = text_of(source, length);
    if (!text) return source.address == nullptr ? kOutOfBounds : kBadValue;
    if (max.value < length.value) return kBufferTooSmall;
    if (const Error error = check_buffer(result, text->size())) return error;
    upshifted(*text).copy(static_cast<char*>(result.address), text->size());
    return kOk;
  });
}
