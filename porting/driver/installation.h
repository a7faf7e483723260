// The system's compilers, and the headers and libraries installed beside the running command.

#ifndef PORTING_DRIVER_INSTALLATION_H_
#define PORTING_DRIVER_INSTALLATION_H_

#include <filesystem>
#include <vector>

#include "porting/driver/subprocess.h"

namespace driver {

// NONSTOP_CC or "cc", and NONSTOP_CXX or "c++". A value that is not a file's name is split at
// blanks, as in "ccache gcc".
Words c_compiler();
Words cxx_compiler();

// PREFIX, for the running command PREFIX/bin/NAME. Links to the command are followed.
std::filesystem::path prefix();

// The include folders of Pathway, Enscribe, Guardian and the package: those that are installed.
std::vector<std::filesystem::path> include_folders();

// What follows a program's own objects in a link by either compiler: the same modules' static
// libraries, what they need, and a fixed address above the selectable segments. Throws if Guardian
// is not installed.
Words link_arguments();

}  // namespace driver

#endif  // PORTING_DRIVER_INSTALLATION_H_
