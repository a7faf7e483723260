#include <set>
#include <string>

#include "porting/cc/fieldalign.h"

namespace cc {

namespace {

bool takes_value(const Member& member) { return member.name != 0 || member.width.empty(); }

class Reorderer {
 public:
  explicit Reorderer(Unit& unit) : unit_(unit) {}

  void reorder(const Type& type, Index brace) {
    if (!is_reordered(type.record) || is_all_zeros(brace) || !seen_.insert(brace).second) return;
    std::vector<Range> items = unit_.items(brace);
    if (items.back().empty()) items.pop_back();
    if (type.dimensions == 0) return reorder_members(*type.record, items);
    Type element = type;
    --element.dimensions;
    for (const Range& item : items) reorder_value(element, value_of(item));
  }

 private:
  // Whether two named bit-fields have changed places, in it or in a structure that it holds.
  bool is_reordered(const Record* record, int depth = 0) {
    if (record == nullptr || depth > 64) return false;  // Only a faulty structure holds itself.
    const auto [entry, is_new] = reordered_.try_emplace(record, false);
    int previous = 0;
    for (const Member& member : record->members) {
      if (!is_new || !takes_value(member)) continue;
      entry->second |= (member.word != 0 && member.word == previous) ||
                       is_reordered(member.type.record, depth + 1);
      previous = member.word;
    }
    return entry->second;
  }

  [[nodiscard]] bool is_all_zeros(Index brace) const {
    for (Index i = brace; i < unit_.after(brace); ++i) {
      if (!is_one_of(unit_[i], {"{", "}", ",", "0"})) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_designated(Range item) const {
    return unit_[item.begin] == "[" || (unit_[item.begin] == "." && unit_.is_word(item.begin + 1));
  }

  [[nodiscard]] Range value_of(Range item) const {
    if (!is_designated(item)) return item;
    while (!item.empty() && unit_[item.begin] != "=") item.begin = unit_.after(item.begin);
    return {item.begin + 1, item.end};
  }

  void refuse(Index index) {
    unit_.error(index,
                "cannot tell which values go to the bit-fields of a fieldalign structure: put "
                "braces round each inner structure and array, and name all the members or none");
  }

  void reorder_value(const Type& type, Range value) {
    if (unit_[value.begin] == "{") return reorder(type, value.begin);
    const Token::Kind kind = unit_.token(value.begin).kind;
    // Anything else would be the first of several values with their braces left out.
    const bool is_whole = type.dimensions == 0
                              ? type.record == nullptr || kind == Token::kWord ||
                                    is_one_of(unit_[value.begin], {"*", "("})
                              : type.dimensions == 1 && unit_[value.begin].starts_with('"');
    if (!is_whole) refuse(value.begin);
  }

  void reorder_members(const Record& record, const std::vector<Range>& items) {
    if (std::ranges::any_of(items, [&](Range item) { return is_designated(item); })) {
      for (const Range& item : items) reorder_named(record, item);
      return;
    }
    std::vector<const Member*> members;
    for (const Member& member : record.members) {
      if (takes_value(member)) members.push_back(&member);
    }
    for (std::size_t i = 0; i < std::min(items.size(), members.size());) {
      const int word = members[i]->word;
      if (word == 0) {
        reorder_value(members[i]->type, items[i]);
        ++i;
        continue;
      }
      const std::size_t first = i;
      std::string values;
      for (; i < members.size() && members[i]->word == word; ++i) {
        values.insert(0,
                      (i < items.size() ? unit_.current(items[i]) : "0") + (i > first ? ", " : ""));
      }
      unit_.erase({items[first].begin, items[std::min(i, items.size()) - 1].end});
      unit_.replace(items[first].begin, values);
    }
  }

  // .a.b[2] = VALUE
  void reorder_named(const Record& record, Range item) {
    if (!is_designated(item)) return refuse(item.begin);
    const Range value = value_of(item);
    Type type = {Type::kRecord, &record};
    for (Index i = item.begin; i + 1 < value.begin; i = unit_.after(i)) {
      if (unit_[i] == "[") --type.dimensions;
      if (unit_.is_word(i)) type = type_of(type.record, unit_[i]);
    }
    if (unit_[value.begin] == "{") reorder(type, value.begin);
  }

  Type type_of(const Record* record, std::string_view name) const {
    if (record == nullptr) return {};
    for (const Member& member : record->members) {
      if (member.name != 0 && unit_[member.name] == name) return member.type;
      if (member.name != 0) continue;
      if (const Type type = type_of(member.defined, name); type.record != nullptr) return type;
    }
    return {};
  }

  Unit& unit_;
  std::map<const Record*, bool> reordered_;
  std::set<Index> seen_;
};

}  // namespace

void reorder_initializers(Unit& unit, const Declarations& declarations) {
  Reorderer reorderer(unit);
  for (const auto& [type, brace] : declarations.initializers) reorderer.reorder(type, brace);
}

}  // namespace cc
