#define _GNU_SOURCE

#include "tests/bench/tal/work.h"

#include <string.h>
#include <threadimp.h>

struct Account {
  int16_t kind, length;
  int32_t balance, limit;
  char name[24];
};

static int16_t a[kItems], b[kItems], c[kItems];
static struct Account accounts[kItems];
static char line[40], text[kItems * 16 + 1];

int32_t c_work(int16_t kind, int16_t count) {
  int32_t sum = 0;
  switch (kind) {
    case kSetUp:
      for (int i = 0; i < count; ++i) {
        a[i] = (int16_t)i;
        b[i] = (int16_t)(1000 - 7 * i);
        accounts[i] =
            (struct Account){(int16_t)(i & 3), (int16_t)(8 + (i & 15)), i * 100, 9000, ""};
        memcpy(accounts[i].name, "ABCDEFGHIJKLMNOPQRSTUVWX", 24);
        memcpy(text + i * 16, i & 1 ? "   a long field," : " short,  field ,", 16);
      }
      break;
    case kArrays:
      for (int i = 0; i < count; ++i) {
        c[i] = (int16_t)(a[i] + b[i] * 3);
        if (c[i] > a[i]) sum += c[i];
      }
      break;
    case kRecords:
      for (int i = 0; i < count; ++i) {
        struct Account* account = &accounts[i];
        if (account->kind != 0 && account->balance < account->limit) sum += account->balance;
        account->balance = 20000 - account->balance;
      }
      break;
    case kMoves:
      for (int i = 0; i < count; ++i) {
        const int length = accounts[i].length;
        memcpy(line, "name: ", 6);
        memcpy(line + 6, accounts[i].name, length);
        memset(line + 6 + length, ' ', 34 - length);
        if (memcmp(line + 6, accounts[0].name, 16) == 0) ++sum;
      }
      break;
    default:
      for (const char* next = text; *next != 0;) {
        while (*next == ' ') ++next;
        const char* end = strchrnul(next, ',');
        sum += (int32_t)(end - next);
        next = end + 1;
      }
  }
  return sum;
}

void c_yielder(intptr_t times, intptr_t b_unused, intptr_t c_unused) {
  (void)b_unused, (void)c_unused;
  while (times-- > 0) Thread_Yield();
}
