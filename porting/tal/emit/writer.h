// Collects lines of C++, and prints them with the source's comments, its blank lines and #line.

#ifndef PORTING_TAL_EMIT_WRITER_H_
#define PORTING_TAL_EMIT_WRITER_H_

#include <string>
#include <vector>

#include "porting/tal/source/location.h"

namespace talc {

class Writer {
 public:
  // A line that makes code, and so must count as `where` to a debugger.
  void code(const Location& where, std::string text) { add(where, std::move(text), true); }
  // One that only takes the comments there.
  void declaration(const Location& where, std::string text) { add(where, std::move(text), false); }
  void line(std::string text) { add({}, std::move(text), false); }
  // A blank line, unless there is one or a brace has just opened.
  void gap() { line(""); }

  void indent(int levels) { depth_ += levels; }
  void append(Writer other);

  [[nodiscard]] std::string print(bool line_directives) const;

 private:
  struct Line {
    const SourceFile* file;
    int number;
    int depth;
    bool makes_code;
    std::string text;
  };

  struct Notes {
    std::vector<std::string> above;  // An empty one is a blank line.
    std::string beside;
  };

  void add(const Location& where, std::string text, bool makes_code);
  [[nodiscard]] std::vector<Notes> notes() const;

  std::vector<Line> lines_;
  int depth_ = 0;
};

}  // namespace talc

#endif  // PORTING_TAL_EMIT_WRITER_H_
