// Runs scripted actors on a real instance.

#ifndef TESTS_THREADIMP_PERSONALITY_SYNCRUN_PLAY_H_
#define TESTS_THREADIMP_PERSONALITY_SYNCRUN_PLAY_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/threadimp/personality/syncrun/actor.h"

using Script = std::vector<Step>;

class Play : public Stage {
 public:
  explicit Play(std::vector<Script> scripts) : Stage{}, scripts_(std::move(scripts)) {
    for (const Script& script : scripts_) {
      cast.push_back({this, script.data(), script.data() + script.size(), false, false});
    }
    actors = cast.data();
    note = [](Stage* stage, Call call) { static_cast<Play*>(stage)->calls.push_back(call); };
  }
  Play(const Play&) = delete;
  Play& operator=(const Play&) = delete;
  ~Play() { free_syncrun(&srun); }

  std::vector<Actor> cast;
  std::vector<Call> calls;

 private:
  std::vector<Script> scripts_;
};

// A play in text. Actors are named by letters, and "p:sc c x7" gives p a script of Actions: start
// c, await that child, exit with 7. Calls read "p:I c:I p:W(7)".
class Scene : public Play {
 public:
  Scene(std::string_view started, std::initializer_list<std::string_view> scripts)
      : Play(parse(scripts)) {
    for (const char name : started) perform(this, {kStart, name - 'a'});
  }

  // The calls of `count` passes, with a slash between passes.
  std::string passes(int count = 1) {
    std::string text = calls_of(runall_syncrun);
    while (--count > 0) text += " / " + calls_of(runall_syncrun);
    return text;
  }

  std::string calls_of(int (&function)(syncrun_t*)) {
    if (const int error = function(&srun)) return "error " + std::to_string(error);
    std::string text;
    for (const Call& call : std::exchange(calls, {})) {
      if (!text.empty()) text += ' ';
      text += {static_cast<char>('a' + call.actor), ':', "RWIA"[call.signal]};
      if (call.retcode != 0) text += '(' + std::to_string(call.retcode) + ')';
    }
    return text;
  }

 private:
  static std::vector<Script> parse(std::initializer_list<std::string_view> texts) {
    std::vector<Script> scripts('z' - 'a' + 1);
    for (const std::string_view text : texts) {
      Script& script = scripts[text[0] - 'a'];
      for (size_t at = 2; at < text.size(); ++at) {
        if (text[at - 1] == ':' || text[at - 1] == ' ') {
          script.push_back({text[at], 0});
        } else if (text[at] != ' ') {
          script.back().operand = text[at] - (script.back().action == kStart ? 'a' : '0');
        }
      }
    }
    return scripts;
  }
};

#endif  // TESTS_THREADIMP_PERSONALITY_SYNCRUN_PLAY_H_
