/* For a partial link: gathers all of a program's variables in one section, between two symbols.
 * Constants that hold addresses and data marked far stay outside it. */
SECTIONS {
  .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
  resident_far 0 : ALIGN(8) {
    resident_far_start = .;
    *(resident_far)
    resident_far_end = .;
  }
  .data.resident 0 : ALIGN(64) {
    resident_data_start = .;
    *(.data .data.* .bss .bss.* COMMON)
    resident_data_end = .;
  }
}
