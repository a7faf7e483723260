#include <cextdecs.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <optional>
#include <random>
#include <string>

#include "tests/porting/guardian/utilities/parsers.h"

namespace {

struct Defaults {
  Defaults() { setenv("GUARDIAN_VOLUME", "$vol.sub", 1); }
  ~Defaults() { unsetenv("GUARDIAN_VOLUME"); }
};

// What a call wrote, or its error.
struct Output {
  std::string after(short error) const {
    return error == 0 ? std::string(text, length) : std::to_string(error);
  }

  char text[48] = {};
  short length = -1;
};

std::string scan(const std::string& text, int options = 0) {
  short count = 0;
  short kind = 0;
  short level = 0;
  if (const short error =
          FILENAME_SCAN_(text.data(), text.size(), &count, &kind, &level, options)) {
    return std::to_string(error);
  }
  return text.substr(0, count) + " " + std::to_string(kind) + " " + std::to_string(level);
}

std::string resolve(const std::string& name, int options = 0, const std::string& defaults = "") {
  Output out;
  return out.after(FILENAME_RESOLVE_(name.data(), name.size(), out.text, 47, &out.length, options, ,
                                     , , , defaults.data(), defaults.size()));
}

std::string part(const std::string& name, int level, int options = 0, int subpart = 0) {
  Output out;
  return out.after(FILENAME_DECOMPOSE_(name.data(), name.size(), out.text, 47, &out.length, level,
                                       options, subpart));
}

std::string edit(const std::string& name, const std::string& piece, int level, int options = 0,
                 int subpart = 0) {
  Output out;
  out.length = static_cast<short>(name.copy(out.text, 47));
  return out.after(FILENAME_EDIT_(out.text, 20, &out.length, piece.data(), piece.size(), level,
                                  options, subpart));
}

short compare(const std::string& a, const std::string& b) {
  return FILENAME_COMPARE_(a.data(), a.size(), b.data(), b.size());
}

std::string internal(const std::string& name) {
  std::string old(24, '?');
  const short error = FILENAME_TO_OLDFILENAME_(name.data(), name.size(), old.data());
  return error == 0 ? old : std::to_string(error);
}

std::string expand(const std::string& text) {
  std::string old(24, '?');
  const short used = FNAMEEXPAND(text.c_str(), old.data(), "$D      S       ");
  return old + std::to_string(used);
}

std::string collapse(const std::string& old) {
  char text[34];
  return {text, static_cast<std::size_t>(FNAMECOLLAPSE(old.data(), text))};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(file_names, Defaults)

BOOST_AUTO_TEST_CASE(scanning) {
  BOOST_TEST(scan("\\sys.$vol.sub.f, next") == "\\sys.$vol.sub.f 0 2");
  BOOST_TEST(scan("f.") == "f 0 2");
  BOOST_TEST(scan("$p:4321.#a") == "$p:4321.#a 0 1");
  BOOST_TEST(scan("$:1:23:456") == "$:1:23:456 0 0");
  BOOST_TEST(scan("$0") == "$0 0 0");
  BOOST_TEST(scan("\\sys") == "\\sys 0 -1");
  BOOST_TEST(scan("=my-file x") == "=my-file 2 0");
  BOOST_TEST(scan("*.a?.*", 1) == "*.a?.* 1 2");
  BOOST_TEST(scan("$v.s", 2) == "$v.s 0 1");
  for (const char* bad : {"", " f", "1f", "ninechars", "$eightchr", "$", "=", "a.b.c", "$v.s", "f*",
                          "#a", "$v.s.f.g", "$p:1.s.f", "a.$v", "\\.f", "\xE9"}) {
    BOOST_TEST(scan(bad) == "13", bad);
  }
}

BOOST_AUTO_TEST_CASE(resolving) {
  BOOST_TEST(resolve("f") == "\\LINUX.$VOL.SUB.f");
  BOOST_TEST(resolve("s.f", 1) == "\\LINUX.$VOL.S.F");
  BOOST_TEST(resolve("s", 2) == "\\LINUX.$VOL.s");
  BOOST_TEST(resolve("$p") == "\\LINUX.$p");
  BOOST_TEST(resolve("f", 0, "other") == "\\LINUX.$VOL.other.f");
  BOOST_TEST(resolve("f", 0, "\\n.$v.s") == "\\n.$v.s.f");
  BOOST_TEST(resolve("=d") == "=d");
  BOOST_TEST(resolve("=d", 8) == "198");
  BOOST_TEST(resolve("=d", 32) == "13");
  BOOST_TEST(resolve("f g") == "13");
  BOOST_TEST(compare("F", "\\linux.$vol.sub.f") == 0);
  BOOST_TEST(compare("f", "s.f") == -1);
  BOOST_TEST(compare("$p:1", "$P") == 0);
  BOOST_TEST(compare("$p:1", "$p:2") == -1);
  BOOST_TEST(compare("$:1:2:3", "$") == 13);
  setenv("GUARDIAN_VOLUME", "../x", 1);
  BOOST_TEST(resolve("f") == "13");
}

BOOST_AUTO_TEST_CASE(taking_apart_and_editing) {
  BOOST_TEST(part("f", 0) == "$VOL");
  BOOST_TEST(part("f", 0, 1) == "$VOL.SUB.f");
  BOOST_TEST(part("f", 0, 2) == "\\LINUX.$VOL");
  BOOST_TEST(part("f", 0, 4) == "");
  BOOST_TEST(part("$p:4321.#a", 0) == "$p:4321");
  BOOST_TEST(part("$p:4321.#a", 0, 0, 4) == "$p");
  BOOST_TEST(part("$p:4321.#a", 0, 0, 3) == "4321");
  BOOST_TEST(part("$:1:23:456", 0, 0, 2) == "23");
  BOOST_TEST(part("f", 3) == "590");
  BOOST_TEST(part("f", 1, 0, 1) == "590");
  BOOST_TEST(edit("f", "x", 1) == "x.f");
  BOOST_TEST(edit("f", "$x", 0) == "$x.SUB.f");
  BOOST_TEST(edit("$p", "#q", 1) == "$p.#q");
  BOOST_TEST(edit("\\n.$v.s.f", "", -1) == "$v.s.f");
  BOOST_TEST(edit("s.f", "", 2) == "$VOL.s");
  BOOST_TEST(edit("$v.s.f", "a.b", 1, 1) == "$v.a.b");
  BOOST_TEST(edit("\\n.$v.s.f", "a", 1, 2) == "a.f");
  BOOST_TEST(edit("$p:1.#a", "", 0, 0, 3) == "$p.#a");
  BOOST_TEST(edit("$v.s.f", "$x", 2) == "13");
  BOOST_TEST(edit("$volume.subvol.f", "filename", 2) == "563");
}

BOOST_AUTO_TEST_CASE(the_internal_form) {
  BOOST_TEST(internal("f") == "$VOL    SUB     F       ");
  BOOST_TEST(internal("\\linux.$p.#a") == "\\\1P     #A              ");
  BOOST_TEST(internal("\\linux.$longest.s.f") == "$LONGESTS       F       ");
  BOOST_TEST(internal("\\other.$p") == "18");
  BOOST_TEST(internal("\\other.$longest") == "20");
  BOOST_TEST(expand("f rest") == "$D      S       F       1");
  BOOST_TEST(expand("a.f,") == "$D      A       F       3");
  BOOST_TEST(expand("$p") == "$P                      2");
  BOOST_TEST(expand("ninechars") == "????????????????????????0");
  BOOST_TEST(collapse("$D      A       F       ") == "$D.A.F");
  BOOST_TEST(collapse("\\\1D     A       F       ") == "\\LINUX.$D.A.F");
  BOOST_TEST(collapse("$SRV  \1A                ") == "$SRV");
  BOOST_TEST(collapse("$D              F       ") == "");
  Output out;
  BOOST_TEST(out.after(OLDFILENAME_TO_FILENAME_("$RECEIVE                ", out.text, 47,
                                                &out.length)) == "\\LINUX.$RECEIVE");
  BOOST_TEST(OLDFILENAME_TO_FILENAME_("\\\7D     A       F       ", out.text, 47, &out.length) ==
             18);
}

BOOST_AUTO_TEST_CASE(wrong_arguments) {
  Output out;
  BOOST_TEST(FILENAME_RESOLVE_("f", 1, out.text, 16, &out.length) == 563);
  BOOST_TEST(FILENAME_RESOLVE_("f", 1, out.text, 0, &out.length) == 563);
  BOOST_TEST(FILENAME_RESOLVE_("f", 1) == 29);
  BOOST_TEST(FILENAME_RESOLVE_("f", -1, out.text, 47, &out.length) == 590);
  BOOST_TEST(FILENAME_RESOLVE_(nullptr, 1, out.text, 47, &out.length) == 22);
  BOOST_TEST(FILENAME_EDIT_(out.text, 47, , "x", 1, 1) == 29);
  BOOST_TEST(FILENAME_TO_OLDFILENAME_("f", 1) == 29);
  BOOST_TEST(FNAMEEXPAND() + FNAMECOLLAPSE() == 0);
  BOOST_TEST(STRING_UPSHIFT_("abc", 3, out.text, 2) == 563);
  BOOST_TEST(out.text[0] == '\0');
  BOOST_TEST(STRING_UPSHIFT_("a\xE9z", 3, out.text, 3) == 0);
  BOOST_TEST(out.text == "A\xE9Z");
}

BOOST_AUTO_TEST_CASE(random_names_survive_every_conversion) {
  std::mt19937 random(1);
  const auto word = [&](unsigned most) {
    std::string text(1, static_cast<char>('A' + (random() % 26)));
    for (auto more = random() % most; more > 0; --more) text += "AZQ09"[random() % 5];
    return text;
  };
  for (int i = 0; i < 300; ++i) {
    std::string name = '$' + word(7);
    name += '.' + word(8);
    name += '.' + word(8);
    BOOST_TEST(collapse(expand(name)) == name);
    BOOST_TEST(try_as_file_name("\\LINUX." + name));
    name[random() % name.size()] = "$\\.#:*=0 "[random() % 9];
    try_as_file_name(name.substr(random() % 4));
  }
}

BOOST_AUTO_TEST_SUITE_END()
