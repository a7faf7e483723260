#include "tests/support/emulation.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <boost/test/framework.hpp>
#include <boost/test/tree/traverse.hpp>
#include <boost/test/tree/visitor.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>

extern "C" char __executable_start[], etext[];  // NOLINT(bugprone-reserved-identifier)

namespace support {
namespace {

namespace test = boost::unit_test;

struct Skipper : test::test_tree_visitor {
  void visit(const test::test_case& each) override {
    const auto found = reasons.find(each.p_name);
    if (found == reasons.end()) return;
    std::printf("skipped %s: %s\n", found->first.c_str(), found->second.c_str());
    test::framework::get<test::test_case>(each.p_id).p_default_status.value =
        test::test_unit::RS_DISABLED;
  }

  std::map<std::string, std::string> reasons;
};

}  // namespace

bool skip_if_emulated() {
  const char* path = std::getenv("NOT_EMULATED");
  if (path == nullptr) return true;
  Skipper skipper;
  std::ifstream list(path);
  std::string reason;
  for (std::string line; std::getline(list, line);) {
    if (line.starts_with("# ")) {
      reason = line.substr(2);
    } else {
      skipper.reasons[line] = reason;
    }
  }
  test::traverse_test_tree(test::framework::master_test_suite(), skipper, true);
  return list.eof();
}

void check_branch_targets() {
#ifdef __ARM_FEATURE_BTI_DEFAULT
  if ((getauxval(AT_HWCAP2) & HWCAP2_BTI) == 0) return;
  static constexpr auto protect = [](int extra) {
    // Whole pages only, since data may follow in the last.
    const size_t bytes = (etext - __executable_start) & -getpagesize();
    if (mprotect(__executable_start, bytes, PROT_READ | PROT_EXEC | extra) != 0) std::abort();
  };
  protect(PROT_BTI);
  std::atexit([] { protect(0); });
#endif
}

}  // namespace support
