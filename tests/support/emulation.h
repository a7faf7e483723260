// What the suites do differently on AArch64, and under qemu.

#ifndef TESTS_SUPPORT_EMULATION_H_
#define TESTS_SUPPORT_EMULATION_H_

namespace support {

// If $NOT_EMULATED names a list of cases, disables those and says why. False if it is unreadable.
bool skip_if_emulated();

// If this program was built with landing pads, has the CPU insist on them until it exits. The
// loader would, but that Debian 12's start-up files have none.
void check_branch_targets();

}  // namespace support

#endif  // TESTS_SUPPORT_EMULATION_H_
