// Files that are not audited: names, positioning, alternate keys, locks and information.

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "tests/porting/enscribe/scenarios/parts.h"

using namespace parts;
using scenario::await;
using scenario::last_error;

BOOST_AUTO_TEST_SUITE(files)

DISK_SCENARIO(modes_choose_the_subset) {
  const short file = open_parts();
  EXPECT_TEXT(reads(file), "AAA ABA ABB ABC ACA");
  EXPECT_TEXT(reads(file, "AB"), "ABA ABB ABC ACA");
  EXPECT_TEXT(reads(file, "AB", kGeneric), "ABA ABB ABC");
  EXPECT_TEXT(reads(file, "AB", kExact), "");
  EXPECT_TEXT(reads(file, "ABB", kExact), "ABB");
  EXPECT_TEXT(reads(file, "ABB", kSkip), "ABC ACA");
  EXPECT_EQ(position(file, "ABBN"), 21);
  EXPECT_EQ(position(file, "AB", 3), 590);
  EXPECT_EQ(position(file, "AB", 0, 77), 46);
  EXPECT_EQ(KEYPOSITIONX(file, "ABB", , 2 << 8 | 3, kGeneric), CCE);
  EXPECT_TEXT(reads(file), "ABB ABC");
  EXPECT_EQ(FILE_SETKEY_(file, nullptr, 0, , , kSkip), 0);
  EXPECT_TEXT(next(file, 4), "#21");
  EXPECT_TEXT(next(file), "AAANO");
}

DISK_SCENARIO(reverse_reads_descend) {
  const short file = open_parts();
  EXPECT_TEXT(reads(file, "AB", kReverse), "AAA");
  EXPECT_TEXT(reads(file, "ABB", kReverse), "ABB ABA AAA");
  EXPECT_TEXT(reads(file, "ABB", kReverse | kSkip), "ABA AAA");
  EXPECT_TEXT(reads(file, "AB", kReverse | kLast), "ABC ABB ABA AAA");
  EXPECT_TEXT(reads(file, "AB", kReverse | kLast | kGeneric), "ABC ABB ABA");
  EXPECT_TEXT(reads(file, "", kReverse | kLast), "ACA ABC ABB ABA AAA");
  EXPECT_TEXT(reads(file, "", kReverse | kLast, kRegion), "ABB AAA ABC ABA");
}

DISK_SCENARIO(an_alternate_key_gives_its_duplicates) {
  const short file = open_parts();
  EXPECT_TEXT(reads(file, "", 0, kRegion), "ABA ABC AAA ABB");
  EXPECT_EQ(position(file, "NO", kExact, kRegion), 0);
  EXPECT_TEXT(current(file), "#46");
  EXPECT_TEXT(next(file), "AAANO");
  EXPECT_TEXT(current(file), "AAANO");
  EXPECT_TEXT(next(file), "ABBNO");
  EXPECT_TEXT(next(file), "#1");
  EXPECT_TEXT(reads(file, "EAABA", kSkip, kRegion), "ABC AAA ABB");
  EXPECT_EQ(put(file, "XYZN"), 46);
  EXPECT_EQ(put(file, "XYZ"), 0);
  EXPECT_TEXT(next(scenario::open("PARTS0")), "RGEAABA");
}

DISK_SCENARIO(a_missing_record_is_found_out_by_the_read) {
  const short file = open_parts();
  EXPECT_EQ(position(file, "ABD", kExact), 0);
  EXPECT_TEXT(next(file), "#1");
  EXPECT_TEXT(current(file), "#11");
  EXPECT_EQ(update(file, "ABDNO"), 11);
  EXPECT_EQ(put(file, "ABDNO"), 0);
  EXPECT_EQ(put(file, "ABDNO"), 10);
  EXPECT_TEXT(current(file), "ABDNO");
  EXPECT_EQ(put(file, "TOO LONG!"), 21);
}

DISK_SCENARIO(reading_goes_on_after_a_delete) {
  const short file = open_parts();
  EXPECT_EQ(position(file, "AB", kGeneric), 0);
  EXPECT_TEXT(next(file), "ABAEA");
  EXPECT_EQ(WRITEUPDATEX(file, nullptr, 0), CCE);
  EXPECT_TEXT(current(file), "#11");
  EXPECT_TEXT(next(file), "ABBNO");
  EXPECT_EQ(update(file, "ZZZNO"), 46);
  EXPECT_EQ(update(file, "ABBEA"), 0);
  EXPECT_TEXT(reads(file, "EA", kExact, kRegion), "ABB ABC");
  EXPECT_EQ(CONTROL(file, 20), CCE);
  EXPECT_TEXT(reads(file, ""), "");
  EXPECT_TEXT(reads(scenario::open("PARTS0")), "");
}

DISK_SCENARIO(a_unique_key_refuses_a_clash) {
  create_parts(0, kUnique, kKeySequenced, 4);
  const short file = scenario::open("PARTS");
  for (const char* record : {"AAANO", "BBBEA", "CCCWE"}) EXPECT_EQ(put(file, record), 0);
  EXPECT_EQ(put(file, "DDDNO"), 10);
  EXPECT_EQ(item(file, 10), kRegion);
  EXPECT_TEXT(find(file, "DDD"), "#11");
  EXPECT_EQ(position(file, "EA", kExact, kRegion), 0);
  EXPECT_EQ(update(file, "BBBNO"), 10);
  EXPECT_TEXT(current(file), "BBBEA");
  EXPECT_TEXT(reads(file, "NO", kSkip, kRegion), "CCC");
  EXPECT_TEXT(reads(file, "NO", kReverse, kRegion), "AAA BBB");
  EXPECT_TEXT(reads(file, "NOAAB", 0, kRegion), "CCC");
}

DISK_SCENARIO(duplicates_may_keep_their_order_of_insertion) {
  create_parts(0, kInsertionOrder);
  const short file = scenario::open("PARTS");
  EXPECT_EQ(put(file, "CCCNO"), 0);
  EXPECT_EQ(put(file, "AAANO"), 551);
  EXPECT_EQ(put(file, "BBBNO"), 551);
  EXPECT_TEXT(find(file, "AAA"), "AAANO");
  EXPECT_EQ(update(file, ""), 0);
  EXPECT_EQ(position(file, "NO", kExact, kRegion), 0);
  EXPECT_TEXT(next(file), "CCCNO#551");
  EXPECT_TEXT(next(file), "BBBNO");
  EXPECT_TEXT(next(file), "#1");
}

DISK_SCENARIO(a_missing_key_file_is_a_warning) {
  create_parts(0, kHasNull, kKeySequenced, 0);
  short file = -1;
  EXPECT_EQ(FILE_OPEN_("PARTS", 5, &file), 4);
  EXPECT_EQ(position(file, "NO", 0, kRegion), 46);
  EXPECT_EQ(put(file, "AAANO"), 46);
  EXPECT_EQ(put(file, "AAA  "), 0);
  EXPECT_EQ(CONTROL(file, 20), CCE);
  EXPECT_EQ(create("PARTS0", kKeySequenced, 0, 16, 16), 0);
  EXPECT_STATUS(CONTROL(file, 20), CCL, file, 46);
}

DISK_SCENARIO(each_lock_mode_meets_a_lock_in_its_own_way) {
  const short a = open_parts();
  const short b = scenario::open("PARTS");
  const short nowait = scenario::open("PARTS", 1);
  for (const short file : {a, b, nowait}) EXPECT_EQ(position(file, "ABA", kExact), 0);
  EXPECT_TEXT(current_locked(a), "ABAEA");
  for (const auto& [mode, result] :
       {std::pair{1, "#73"}, {2, "ABAEA"}, {6, "ABAEA#9"}, {7, "ABAEA#9"}}) {
    EXPECT_EQ(SETMODE(b, 4, mode), CCE);
    EXPECT_TEXT(current(b), result);
  }
  EXPECT_TEXT(current_locked(b), "#73");
  EXPECT_EQ(update(b, "ABAXX"), 73);
  EXPECT_STATUS(LOCKFILE(b), CCL, b, 73);
  EXPECT_STATUS(CONTROL(b, 20), CCL, b, 73);

  char record[8] = "";
  EXPECT_EQ(READUPDATEX(nowait, record, 8, , 42), CCE);
  EXPECT_EQ(locks().size(), 2);
  EXPECT(locks()[1].is_waiting && locks()[1].is_read && locks()[1].pid == getpid());
  EXPECT_EQ(await(nowait, 0).error, 40);
  EXPECT_EQ(position(nowait, "AAA"), 27);
  EXPECT_EQ(UNLOCKREC(a), CCE);
  const scenario::Completed done = await(nowait);
  EXPECT(done.error == 0 && done.tag == 42 && done.count == 5);
  EXPECT_TEXT(record, "ABAEA");

  EXPECT_EQ(LOCKFILE(a), CCE);
  EXPECT_EQ(put(b, "NEWNO"), 73);
  EXPECT_EQ(FILE_CLOSE_(a), 0);
  EXPECT_EQ(put(b, "NEWNO"), 0);
}

DISK_SCENARIO(waiters_get_a_lock_in_order_of_arrival) {
  const short holder = open_parts();
  EXPECT_TEXT(next_locked(holder), "AAANO");
  short waiters[4];
  for (short& file : waiters) {
    file = scenario::open("PARTS", 1);
    EXPECT_EQ(position(file, &file == &waiters[3] ? "ABA" : "AAA"), 0);
    // The last wants a record that is free, but comes after a request for the whole file.
    EXPECT_EQ(&file == &waiters[2] ? LOCKFILE(file) : LOCKREC(file), CCE);
  }
  EXPECT_EQ(await(waiters[1], 1).error, 40);  // That cancels it.
  EXPECT_EQ(locks().size(), 4);
  EXPECT_EQ(UNLOCKFILE(holder), CCE);
  for (const short file : {waiters[0], waiters[2], waiters[3]}) {
    const scenario::Completed done = await();
    EXPECT(done.file == file && done.error == 0);
    EXPECT_EQ(FILE_CLOSE_(file), 0);
  }
  EXPECT(locks().empty());
}

DISK_SCENARIO(a_dead_process_leaves_no_lock_or_open) {
  const short file = open_parts();
  const scenario::Gate locked;
  const pid_t child = scenario::spawn(nullptr, [&] {
    EXPECT_TEXT(next_locked(scenario::open("PARTS")), "AAANO");
    locked.open();
    pause();
  });
  locked.pass();
  EXPECT_EQ(locks().at(0).pid, child);
  scenario::kill_and_reap(child);
  EXPECT_TEXT(next_locked(file), "AAANO");
  EXPECT_EQ(FILE_CLOSE_(file), 0);
  EXPECT_EQ(FILE_PURGE_("PARTS", 5), 0);
}

DISK_SCENARIO(a_lock_key_covers_a_prefix) {
  std::string name = "F";
  EXPECT_EQ(enscribe::create_file(name, {.structure = enscribe::Structure::kKeySequenced,
                                         .key_length = 3,
                                         .lock_key_length = 2}),
            0);
  const short a = scenario::open("F");
  const short b = scenario::open("F");
  EXPECT_EQ(put(a, "AB1"), 0);
  EXPECT_TEXT(next_locked(a), "AB1");
  EXPECT_EQ(UNLOCKREC(a), CCE);
  EXPECT_EQ(put(b, "AB2"), 73);
  EXPECT_EQ(put(b, "AC2"), 0);
  EXPECT_EQ(UNLOCKFILE(a), CCE);
  EXPECT_EQ(put(b, "AB2"), 0);
}

DISK_SCENARIO(the_64_forms_return_their_errors) {
  open_parts();
  const short file = scenario::open("PARTS", 1);
  const auto finish = [&](short started) {
    short any = -1;
    long long tag = 0;
    EXPECT_EQ(started, 0);
    const short error = FILE_AWAITIO64_(&any, , , &tag);
    EXPECT(any == file && tag == 1LL << 40);
    return error;
  };
  char record[8] = "";
  EXPECT_EQ(finish(FILE_READLOCK64_(file, record, 8, , 1LL << 40)), 0);
  EXPECT_EQ(finish(FILE_WRITEUPDATEUNLOCK64_(file, "AAAWE", 5, , 1LL << 40)), 0);
  EXPECT(locks().empty());
  EXPECT_EQ(finish(FILE_READUPDATELOCK64_(file, record, 8, , 1LL << 40)), 0);
  EXPECT_TEXT(record, "AAAWE");
  EXPECT_EQ(finish(FILE_UNLOCKREC64_(file, 1LL << 40)), 0);
  EXPECT_EQ(finish(FILE_LOCKFILE64_(file, 1LL << 40)), 0);
  EXPECT(locks().at(0).is_file_lock);
  EXPECT_EQ(finish(FILE_WRITEUPDATE64_(file, "", 0, , 1LL << 40)), 0);
  EXPECT_EQ(finish(FILE_UNLOCKFILE64_(file, 1LL << 40)), 0);
  EXPECT_EQ(finish(FILE_LOCKREC64_(file, 1LL << 40)), 11);
}

DISK_SCENARIO(a_relative_file_has_slots) {
  create_parts(0, kHasNull, kRelative);
  const short file = scenario::open("PARTS");
  EXPECT_EQ(put(file, "r0 NO"), 0);
  EXPECT_EQ(put(file, "r1 EA"), 0);
  EXPECT_EQ(POSITION(file, 5), CCE);
  EXPECT_EQ(put(file, "r5 EA"), 0);
  EXPECT_EQ(POSITION(file, -1), CCE);
  EXPECT_EQ(put(file, "r6 "), 0);
  EXPECT_EQ(item<int>(file, 12), 6);
  EXPECT_EQ(FILE_SETPOSITION_(file, 3), 0);
  EXPECT_TEXT(current(file), "#11");
  EXPECT_TEXT(next(file), "r5 EA");
  EXPECT_EQ(POSITION(file, 1), CCE);
  EXPECT_EQ(put(file, "r1 "), 10);
  EXPECT_TEXT(reads(file, "", 0, kRegion), "r1  r5  r0 ");
  EXPECT_EQ(put(file, "r9 "), 46);
  const int slot = 5;
  const std::string number(reinterpret_cast<const char*>(&slot), sizeof(slot));
  EXPECT_TEXT(reads(file, number, kReverse), "r5  r1  r0 ");
  EXPECT_TEXT(reads(file, std::string("EA") + number, kSkip, kRegion), "r0 ");
  EXPECT_EQ(position(file, "EA1", 0, kRegion), 21);
  EXPECT_EQ(POSITION(file, 2'000'000), CCE);
  EXPECT_EQ(put(file, "far"), 45);
}

DISK_SCENARIO(an_entry_sequenced_file_only_grows) {
  EXPECT_EQ(create("LOG", kEntrySequenced, 0, 3000), 0);
  const short file = scenario::open("LOG");
  EXPECT_EQ(put(file, "one"), 0);
  EXPECT_EQ(put(file, "three"), 0);
  EXPECT_EQ(item<int>(file, 12), 1);
  EXPECT_EQ(POSITION(file, 0), CCE);
  EXPECT_TEXT(next(file), "one");
  EXPECT_EQ(update(file, "two"), 0);
  EXPECT_EQ(update(file, "four"), 21);
  EXPECT_EQ(update(file, ""), 21);
  EXPECT_EQ(put(file, std::string(3000, 'a')), 0);
  EXPECT_EQ(put(file, std::string(3000, 'b')), 0);
  EXPECT_EQ(item<long long>(file, 202), 4096);
  EXPECT_TEXT(reads(file, ""), "two thr aaa bbb");
}

DISK_SCENARIO(an_unstructured_file_is_bytes) {
  EXPECT_EQ(create("EVEN", kUnstructured), 0);
  const short file = scenario::open("EVEN");
  EXPECT_EQ(put(file, "abc"), 0);
  EXPECT_EQ(item<int>(file, 142), 4);
  EXPECT_EQ(POSITION(file, 0), CCE);
  EXPECT_TEXT(next(file, 10), std::string("abc\0", 4));
  EXPECT_TEXT(next(file, 10), "#1");
  EXPECT_EQ(position(file, "a"), 2);
  EXPECT_EQ(POSITION(file, 2), CCE);
  EXPECT_EQ(CONTROL(file, 2), CCE);
  int eof = 0;
  EXPECT_EQ(FILEINFO(file, , , , , , &eof), CCE);
  EXPECT_EQ(eof, 2);
  EXPECT_EQ(POSITION(file, 4), CCE);
  EXPECT_EQ(put(file, std::string(4096, 'x')), 0);
  EXPECT_EQ(update(file, "yy"), 0);
  EXPECT_EQ(put(file, std::string(4097, 'x')), 21);
  EXPECT_EQ(POSITION(file, 0), CCE);
  EXPECT_TEXT(next(file), std::string("ab\0\0yy", 6) + std::string(4090, 'x'));

  EXPECT_EQ(create("ODD", kUnstructured, 1), 0);
  const short odd = scenario::open("ODD");
  EXPECT(put(odd, "abc") == 0 && put(odd, "d") == 0 && POSITION(odd, 1) == CCE);
  EXPECT_TEXT(next(odd), "bcd");
}

DISK_SCENARIO(a_file_ends_with_its_extents) {
  char name[] = "SMALL";
  short length = 5;
  EXPECT_EQ(FILE_CREATE_(name, 5, &length, , , , , 3, , 1024, , 1, 0), 0);
  const short file = scenario::open("SMALL");
  for (int i = 0; i < 32; ++i) EXPECT_EQ(put(file, std::string(1024, static_cast<char>(i))), 0);
  EXPECT_EQ(put(file, "z"), 45);
  EXPECT(!next(file).empty() && update(file, "") == 0);
  EXPECT_EQ(put(file, "z"), 0);
}

DISK_SCENARIO(creation_checks_its_arguments) {
  EXPECT_EQ(scenario::open("NONE"), -11);
  EXPECT_EQ(FILE_PURGE_("NONE", 4), 11);
  EXPECT(!std::filesystem::exists(root()));
  EXPECT_EQ(create("A.B.C.D", kRelative), 13);
  EXPECT_EQ(create("=NONE", kRelative), 198);
  EXPECT_EQ(create("F", kKeySequenced, 0, 4063), 21);
  EXPECT_EQ(create("F", kKeySequenced, 0, 8, 9), 46);
  EXPECT_EQ(create("F", kKeySequenced, 64), 2);
  char name[] = "F";
  short length = 1;
  EXPECT_EQ(FILE_CREATE_(name, 1, &length, , , , , 3, , , , 4), 46);
  const short items[] = {41, 999};
  short culprit = -1;
  EXPECT_EQ(FILE_CREATELIST_(name, 1, &length, items, 2, items, 4, &culprit), 561);
  EXPECT_EQ(culprit, 1);
  EXPECT_EQ(create("f", kRelative), 0);
  EXPECT_EQ(create("\\LINUX.$data.work.F", kRelative), 10);
  EXPECT_EQ(scenario::open("F", 2), -28);

  // Format 2, with the longest key and record.
  EXPECT_EQ(FILE_PURGE_("F", 1), 0);
  EXPECT_EQ(FILE_CREATE_(name, 1, &length, , , , , 3, , 27648, 32768, 2048, 5), 0);
  const short file = scenario::open("F");
  const std::string record = std::string(5, 'a') + std::string(27643, '\xFF');
  std::string back(record.size(), ' ');
  EXPECT_EQ(put(file, record), 0);
  EXPECT_EQ(FILE_SETKEY_(file, nullptr, 0, , , kReverse | kLast), 0);
  EXPECT(READX(file, back.data(), back.size()) == CCE && back == record);
}

DISK_SCENARIO(opens_exclude_each_other) {
  enum { kReadWrite, kReadOnly, kWriteOnly, kShared = 0, kExclusive = 1, kProtected = 3 };
  const short first = open_parts();
  EXPECT_EQ(open_as("PARTS", kReadOnly, kExclusive), -12);
  EXPECT_EQ(open_as("PARTS", kReadOnly, kProtected), -12);
  EXPECT_EQ(FILE_PURGE_("PARTS0", 6), 12);
  EXPECT_EQ(FILE_CLOSE_(first), 0);
  const short guard = open_as("PARTS", kReadOnly, kProtected);
  EXPECT_EQ(open_as("PARTS", kWriteOnly, kShared), -12);
  const short reader = open_as("PARTS", kReadOnly, kShared);
  EXPECT_EQ(put(reader, "NEWNO"), 49);
  EXPECT(FILE_CLOSE_(guard) == 0 && FILE_CLOSE_(reader) == 0);
  EXPECT_TEXT(next(open_as("PARTS", kWriteOnly, kExclusive)), "#49");
  EXPECT_EQ(open_as("PARTS", kReadOnly, kShared), -12);
}

DISK_SCENARIO(a_temporary_file_goes_unless_it_is_renamed) {
  for (const bool renames : {false, true}) {
    char name[40] = "$data";
    short length = 5;
    EXPECT_EQ(FILE_CREATE_(name, sizeof(name), &length), 0);
    const std::string temporary(name, length);
    EXPECT(temporary.starts_with("$DATA.#"));
    const short file = scenario::open(temporary);
    EXPECT_EQ(put(file, "kept"), 0);
    EXPECT_EQ(FILE_RENAME_(file, "$OTHER.A.B", 10), 13);
    if (renames) EXPECT_EQ(FILE_RENAME_(file, "KEPT", 4), 0);
    EXPECT_EQ(FILE_CLOSE_(file), 0);
    EXPECT_EQ(scenario::open(temporary), -11);
  }
  const short file = scenario::open("KEPT");
  EXPECT_TEXT(next(file), "kept");
  EXPECT_EQ(FILE_RENAME_(file, "KEPT", 4), 10);
}

DISK_SCENARIO(the_old_calls_create_and_purge) {
  short name[12];
  std::memcpy(name, "$DATA   WORK    OLD     ", 24);
  const short key[] = {3, 0, 0};
  short alternate[17] = {1 << 8 | 1, kRegion, 3, 2, 0};
  std::memcpy(&alternate[5], "$DATA   WORK    OLD0    ", 24);
  EXPECT_EQ(CREATE(name, 4, 1000, , 3, 8, , key, alternate), CCE);
  EXPECT_STATUS(CREATE(name), CCL, -1, 10);
  short file = -1;
  EXPECT_STATUS(OPEN(name, &file), CCG, -1, 4);
  EXPECT(item(file, 42) == 1000 && item(file, 44) == 1024 && item(file, 100) == 1);
  EXPECT_STATUS(PURGE(name), CCL, -1, 12);
  EXPECT(CLOSE(file) == CCE && PURGE(name) == CCE);
  std::memcpy(name, "$SRV    #A              ", 24);
  EXPECT_EQ(PURGE(name), CCG);
}

DISK_SCENARIO(items_describe_a_file) {
  const short file = open_parts();
  EXPECT_EQ(position(file, "NO", kExact, kRegion), 0);
  EXPECT_TEXT(next(file), "AAANO");
  const short items[] = {13, 14, 15, 16, 17, 12, 41, 196, 101};
  short result[20] = {};
  short length = 0;
  short culprit = 0;
  EXPECT_EQ(FILE_GETINFOLIST_(file, items, 9, result, 40, &length, &culprit), 2);
  EXPECT(culprit == 5 && length == 34);
  EXPECT(result[0] == kRegion && result[1] == 2 && std::memcmp(&result[2], "NO", 2) == 0);
  EXPECT(result[3] == 3 && std::memcmp(&result[4], "AAA", 3) == 0);
  EXPECT(result[8] == 3 && result[9] == 8 && result[11] == kRegion && result[15] == ' ');
  EXPECT_EQ(FILE_GETINFOLIST_(file, items, 9, result, 32), 563);
  EXPECT(std::abs(item<long long>(file, 54) - JULIANTIMESTAMP()) < 600'000'000);
  EXPECT_EQ(item<int>(file, 143), 1600 * 2048);

  const short by_name[] = {46, 75, 103, 104};
  EXPECT_EQ(FILE_GETINFOLISTBYNAME_("parts", 5, by_name, 4, result, 40), 0);
  EXPECT(result[0] == 3 && result[1] == 1);
  EXPECT_TEXT(std::string(reinterpret_cast<char*>(&result[3]), result[2]),
              "\\LINUX.$DATA.WORK.PARTS0");
  EXPECT_EQ(FILE_GETINFOBYNAME_("PARTS", 5, result), 0);
  EXPECT(result[0] == 3 && result[3] == 3);
  EXPECT(FILE_GETINFOBYNAME_("$RECEIVE", 8, result) == 0 && result[0] == 2);
  EXPECT_EQ(FILE_GETINFOBYNAME_("$NONE", 5), 14);
  EXPECT_EQ(FILE_GETINFOBYNAME_("NONE", 4), 11);
}

DISK_SCENARIO(a_search_finds_text_files_too) {
  create_parts(0);
  EXPECT_EQ(create("$AUX.OLD.PARTS", kRelative), 0);
  char text_name[] = "NOTES";
  short text_length = 5;
  EXPECT_EQ(FILE_CREATE_(text_name, 5, &text_length, 101), 0);
  std::ofstream(root() + "/data/work/notes") << "a line\n";
  const auto search = [](std::string_view pattern, int level, std::string_view start = "") {
    short id = -1;
    EXPECT_EQ(FILENAME_FINDSTART_(&id, pattern.data(), pattern.size(), level, , , 1, start.data(),
                                  start.size()),
              0);
    std::string all;
    char name[40];
    short length = 0;
    while (FILENAME_FINDNEXT_(id, name, 40, &length) == 0) all.append(name, length).append(" ");
    EXPECT(last_error(-1) == 1 && FILENAME_FINDFINISH_(id) == 0 && FILENAME_FINDFINISH_(id) == 16);
    return all;
  };
  EXPECT_TEXT(search("*", 2), "NOTES PARTS PARTS0 ");
  EXPECT_TEXT(search("*", 2, "NOTES"), "PARTS PARTS0 ");
  EXPECT_TEXT(search("$*.*.p?rts", 0), "$AUX.OLD.PARTS $DATA.WORK.PARTS ");
  EXPECT_TEXT(search("$DATA.*", -1), "\\LINUX.$DATA.WORK ");
  EXPECT_TEXT(search("$*", 0), "$AUX $DATA ");
  const short text = scenario::open("NOTES");
  EXPECT_TEXT(next(text), "a line");
  EXPECT(item(text, 42) == 101 && item<int>(text, 142) == 7);
  EXPECT_STATUS(LOCKFILE(text), CCL, text, 2);
  EXPECT_EQ(create("NOTES", kRelative), 10);
  EXPECT_EQ(FILE_PURGE_("NOTES", 5), 12);
  EXPECT(FILE_CLOSE_(text) == 0 && FILE_PURGE_("NOTES", 5) == 0);
}

DISK_SCENARIO(the_store_is_its_users_alone) {
  create_parts(0);
  const std::string folder = root() + "/.enscribe";
  struct stat status{};
  for (const char* name : {"", "/store", "/store-wal", "/DISK", "/log"}) {
    EXPECT(stat((folder + name).c_str(), &status) == 0 && (status.st_mode & 077) == 0);
  }
  const auto open_in_child = [] {
    return scenario::exit_status(scenario::spawn(nullptr, [] { _exit(-scenario::open("PARTS")); }));
  };
  EXPECT_EQ(chmod(folder.c_str(), 0770), 0);
  EXPECT_EQ(open_in_child(), 48);
  EXPECT_EQ(chmod(folder.c_str(), 0700), 0);
  // Only root can give a folder away, and not in every sandbox.
  if (chown(folder.c_str(), geteuid() + 1, -1) == 0) EXPECT_EQ(open_in_child(), 48);
}

BOOST_AUTO_TEST_SUITE_END()
