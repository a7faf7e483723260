// Adds disk files and the TFILE to the kinds of file that Guardian opens.

#include "porting/enscribe/client/disk_file.h"
#include "porting/enscribe/client/transactions.h"

namespace {

// Before the program's own constructors, which may open files.
[[gnu::init_priority(101)]] const guardian::FileKind disk_files(enscribe::DiskFile::open);
[[gnu::init_priority(101)]] const guardian::FileKind tfile(enscribe::open_transaction_file);

}  // namespace

// The module's link flags and keep.c name it, to keep the above.
extern "C" void Guardian_Keep_Enscribe_() {}
