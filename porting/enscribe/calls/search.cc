// Searching for the names of volumes, subvolumes and files.

#include <algorithm>
#include <deque>

#include "porting/enscribe/calls/common.h"
#include "porting/enscribe/client/catalog.h"
#include "porting/enscribe/client/names.h"
#include "porting/guardian/utilities/file_name.h"

namespace enscribe {

namespace {

using guardian::FileName;

constexpr int kMaxSearches = 16;
constexpr int kSkipStartOption = 1;
constexpr auto kTooManySearches = static_cast<Error>(34);

struct Search {
  std::deque<FileName> names;
  int first_level = FileName::kNode;
};

// Null if the id is none.
std::optional<Search>* search_at(long long id) {
  static auto& searches = *new std::array<std::optional<Search>, kMaxSearches>;
  return id >= 0 && id < kMaxSearches ? &searches[id] : nullptr;
}

Error resolve(Guardian_Address text, Guardian_Value length, FileName& name) {
  std::string_view given_name;
  std::string plain;
  if (const Error error = load_name(text, length, given_name)) return error;
  if (const Error error = undefined(given_name, plain)) return error;
  const std::optional<FileName> defaults = guardian::default_subvolume();
  const std::optional<FileName> parsed = guardian::parse_file_name(
      guardian::ascii::upshifted(plain), {.may_be_pattern = true, .may_be_subvolume = true});
  if (!parsed || !defaults || parsed->last_level() == FileName::kNode) return kBadName;
  name = guardian::resolved(*parsed, *defaults);
  name[FileName::kNode] = guardian::kThisNode;
  return kOk;
}

// A volume or a subvolume is there if it has a file.
Error find_all(FileName pattern, std::deque<FileName>& found) {
  const int level = pattern.last_level();
  for (int below = level + 1; below <= FileName::kFile; ++below) {
    if (!pattern[FileName::kSubvolume].starts_with('#')) pattern[below] = "*";
  }
  std::vector<std::string> names;
  if (const Error error = list_files(pattern.text(), names)) return error;
  for (const std::string& text : names) {
    FileName name = guardian::parse_file_name(with_node(text)).value_or(FileName{});
    if (name.last_level() < level) continue;  // A temporary file.
    for (int below = level + 1; below <= FileName::kFile; ++below) name[below].clear();
    if (found.empty() || found.back() != name) found.push_back(name);
  }
  return kOk;
}

}  // namespace

}  // namespace enscribe

using namespace enscribe;

short Guardian_FILENAME_FINDSTART_(Guardian_Address id, Guardian_Address pattern,
                                   Guardian_Value length, Guardian_Value level,
                                   Guardian_Value device_type, Guardian_Value subtype,
                                   Guardian_Value options, Guardian_Address start,
                                   Guardian_Value start_length) {
  return without_file("FILENAME_FINDSTART_", [&] {
    if (const Error error = check_buffer(id, 1)) return error;
    if (length.value == 0) {
      pattern = {const_cast<char*>("*"), 1};
      length = {1, 1};
    }
    FileName wanted;
    FileName first;
    if (const Error error = resolve(pattern, length, wanted)) return error;
    if (const Error error = start_length.value != 0 ? resolve(start, start_length, first) : kOk) {
      return error;
    }
    if (!within(level, FileName::kNode, wanted.last_level()) || !within(options, 0, 1)) {
      return kBadValue;
    }
    Search search{{}, static_cast<int>(guardian::value_or(level, FileName::kNode))};
    const long long type = guardian::value_or(device_type, -1);
    if ((type == -1 || type == static_cast<int>(guardian::Device::kDisk)) && subtype.value <= 0) {
      if (const Error error = find_all(wanted, search.names)) return error;
    }
    std::erase_if(search.names, [&](const FileName& name) {
      return options.value == kSkipStartOption ? name.parts <= first.parts
                                               : name.parts < first.parts;
    });
    int free = 0;
    while (free < kMaxSearches && search_at(free)->has_value()) ++free;
    if (free == kMaxSearches) return kTooManySearches;
    *search_at(free) = std::move(search);
    set_word(id, free);
    return kOk;
  });
}

short Guardian_FILENAME_FINDNEXT_(Guardian_Value id, Guardian_Address name, Guardian_Value maxlen,
                                  Guardian_Address length, Guardian_Address type_info,
                                  Guardian_Value /*tag*/) {
  return without_file("FILENAME_FINDNEXT_", [&] {
    if (!given(id)) return kMissingParameter;
    std::optional<Search>* search = search_at(id.value);
    if (search == nullptr || !*search) return kNotOpen;
    std::deque<FileName>& names = (*search)->names;
    if (names.empty()) return kEndOfFile;
    const FileName next = names.front();
    if (const Error error =
            guardian::give_text(next.text((*search)->first_level), name, maxlen, length)) {
      return error;
    }
    names.pop_front();
    Description file;
    if (type_info.address != nullptr && describe_file(next.text(), file) == kOk) {
      store_type(type_info, file.attributes);
    } else {
      guardian::store_words(
          type_info,
          std::array<short, 5>{static_cast<short>(guardian::Device::kDisk), 0, -1, -1, -1});
    }
    return kOk;
  });
}

short Guardian_FILENAME_FINDFINISH_(Guardian_Value id) {
  return without_file("FILENAME_FINDFINISH_", [&] {
    if (!given(id)) return kMissingParameter;
    std::optional<Search>* search = search_at(id.value);
    if (search == nullptr || !*search) return kNotOpen;
    search->reset();
    return kOk;
  });
}
