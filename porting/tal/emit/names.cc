#include "porting/tal/emit/names.h"

#include <algorithm>
#include <sstream>

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

constexpr const char* kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if import inline int long module mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct"
    " switch template this thread_local throw true try typedef typeid typename typeof union "
    "unsigned"
    " using virtual void volatile wchar_t while xor xor_eq main std tal";

// Of the compilers, and of the headers that the kit includes.
constexpr const char* kMacros =
    "BUFSIZ EOF FILENAME_MAX FOPEN_MAX L_ctermid L_cuserid L_tmpnam NULL P_tmpdir TMP_MAX errno "
    "i386"
    " linux offsetof stderr stdin stdout unix va_arg va_copy va_end va_start SEEK_CUR SEEK_DATA"
    " SEEK_END SEEK_HOLE SEEK_SET RENAME_EXCHANGE RENAME_NOREPLACE RENAME_WHITEOUT fread_unlocked"
    " fwrite_unlocked GTHREAD_CONTEXT_WORDS_ GTHREAD_CPU_H_ GTHREAD_CPU_NAME_ GTHREAD_TRAP_";

// All of the kit, since an argument's type can bring any of its functions into a call.
constexpr const char* kKit =
    "Array AsSigned AsUnsigned BigEndian BigEndianReal BitField BytePointer Comparison "
    "ConditionCode"
    " Copy CopyDown Count Extent ExtendedPointer FirstBlock Fixed Flagged Frame Given Indirect Int"
    " Int32 Integer Move OnOverflow PackedBits Place Procedure Quantity RawArray Scan StoredPointer"
    " String Subproc SystemReference SystemResult SystemValue Unsigned Untrapped WithCondition"
    " WordPointer address32 address_of also any_count as as_unsigned assigned at at_byte "
    "at_extended"
    " at_offset at_word bit bits byte_address byte_element byte_number byte_parameter bytes"
    " bytes_between checked checked_count compare compare_group copy_to data_segment elements"
    " exclusive_or extended_parameter fill_with find_until find_while finite for_bytes for_elements"
    " for_even_bytes for_words fresh in_segment indexed_procedure initialized internal "
    "kSegmentBytes"
    " kWrap literals move_down move_to note_carry note_class note_returned note_sign note_status "
    "order"
    " overlay plus_bytes plus_words pointer procedure procedure_address procedure_at "
    "procedure_index"
    " rescale returned_cc rfind_until rfind_while rounded rscan_until rscan_while run_program"
    " save_data_stack scan_until scan_while segment_block shift_keeping_sign size_of stop_process"
    " trap_here unscaled untrapped with_cc with_sign word_address word_element word_holding"
    " word_number word_parameter words words_between zero";

// Those that the output declares for itself.
constexpr const char* kOwn =
    "carry cc entry escape escaped frame given local overflow sub_given sublocal";

bool is_reserved(const std::string& name) {
  static const std::unordered_set<std::string> kWords = [] {
    std::unordered_set<std::string> words;
    std::istringstream all(join(kKeywords, ' ', kMacros, ' ', kKit, ' ', kOwn));
    for (std::string word; all >> word;) words.insert(word);
    return words;
  }();
  const auto starts = [&](auto... prefixes) { return (name.starts_with(prefixes) || ...); };
  const auto ends = [&](auto... suffixes) { return (name.ends_with(suffixes) || ...); };
  const bool is_limit =
      starts("INT", "UINT", "SIZE_", "PTRDIFF_", "SIG_ATOMIC_", "WCHAR_", "WINT_") &&
      ends("_MIN", "_MAX", "_WIDTH", "_C");
  return kWords.contains(name) || is_limit || (starts("TAL_") && ends("_H_", "_NAME", "_LENGTH"));
}

}  // namespace

std::string Names::claim(std::string_view spelling, const Names* others) {
  std::string base(spelling);
  std::ranges::replace_if(base, [](char c) { return c == '^' || !continues_name(c); }, '_');
  if (base.empty() || !is_letter(base[0])) base.insert(base.begin(), 'x');
  if (is_reserved(base)) base += '_';
  std::string name = base;
  while (taken_.contains(name) || (others != nullptr && others->taken_.contains(name))) {
    int& suffix = suffixes_.try_emplace(base, 1).first->second;
    name = join(base, base.ends_with('_') ? "" : "_", ++suffix);
  }
  taken_.insert(name);
  return name;
}

}  // namespace talc
