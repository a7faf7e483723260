// The names that are visible: global, local and sublocal.

#ifndef PORTING_TAL_PARSE_SCOPES_H_
#define PORTING_TAL_PARSE_SCOPES_H_

#include <deque>
#include <string>
#include <unordered_map>
#include <variant>

#include "porting/tal/source/token_stream.h"
#include "porting/tal/tree/tree.h"

namespace talc {

// A name whose mistake has been reported. Its uses then fail in silence.
struct Broken {};

struct Symbol {
  std::variant<Broken, Variable*, const Literal*, const Define*, const Layout*, Routine*, Label*>
      meaning;
  Location where;

  template <class T>
  [[nodiscard]] T* as() const {
    const auto* found = std::get_if<T*>(&meaning);
    return found == nullptr ? nullptr : *found;
  }
  [[nodiscard]] bool is_broken() const { return std::holds_alternative<Broken>(meaning); }
};

class Scopes {
 public:
  using Level = std::unordered_map<std::string, Symbol>;

  // One more level, while it lives.
  class Opened {
   public:
    explicit Opened(Scopes& scopes) : levels_(scopes.levels_) { levels_.emplace_back(); }
    Opened(const Opened&) = delete;
    Opened& operator=(const Opened&) = delete;
    ~Opened() { levels_.pop_back(); }

   private:
    std::deque<Level>& levels_;
  };

  Level& global() { return levels_.front(); }
  Level& innermost() { return levels_.back(); }
  Level& enclosing() { return levels_[levels_.size() - 2]; }

  static Symbol* find_in(Level& level, const std::string& key) {
    const auto found = level.find(key);
    return found == level.end() ? nullptr : &found->second;
  }

  Symbol* find(const std::string& key) {
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
      if (Symbol* symbol = find_in(*level, key)) return symbol;
    }
    return nullptr;
  }

 private:
  std::deque<Level> levels_{1};
};

}  // namespace talc

#endif  // PORTING_TAL_PARSE_SCOPES_H_
