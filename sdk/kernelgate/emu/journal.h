/* How the emulator, inside a user's program, tells `kernelgate exec` what happened. Both sides come from one
 * release, so this is no stable interface.
 *
 * Each process appends lines to one file, a whole line in each write, so that a crash or a kill loses
 * nothing. A line is a record's letter, an id and then the record's fields, with a tab between each two.
 * The id stands for a kernel, or for the host's code, in one test or outside any. It is the same in every
 * process. */
#ifndef KERNELGATE_EMU_JOURNAL_H
#define KERNELGATE_EMU_JOURNAL_H

/* The variables of the environment that hold the device's name and the journal's path. */
#define KG_EMU_DEVICE_VARIABLE "KERNELGATE_EMU_DEVICE"
#define KG_EMU_JOURNAL_VARIABLE "KERNELGATE_EMU_JOURNAL"
/* The test that started this process, if one did. */
#define KG_EMU_TEST_VARIABLE "KERNELGATE_EMU_TEST"
/* This one has a line for each waiver: a kind of finding, a tab, and a pattern on the names of kernels. */
#define KG_EMU_WAIVERS_VARIABLE "KERNELGATE_EMU_WAIVERS"

/* Of the finding for a refusal that is never noticed. */
#define KG_EMU_UNNOTICED_TITLE "launch refused, and the program never read the error"

enum kg_emu_record {
  KG_EMU_NAME = 'K', /* kernel, test; either may be empty. It precedes a process's other records of the id */
  KG_EMU_STARTED = 'S',     /* a launch began */
  KG_EMU_ENDED = 'E',       /* a launch ended, with or without a finding */
  KG_EMU_FINDING = 'F',     /* kind, title, place, callers, detail */
  KG_EMU_UNSUPPORTED = 'U', /* place, reason; the emulator could not run something */
  KG_EMU_REFUSED = 'R',     /* place, reason; the runtime refused a launch or a module, as a GPU's would */
  KG_EMU_WAIVED = 'W',      /* the number of the waiver that excused a finding */
  KG_EMU_TOO_LARGE = 'L',   /* place, reason; the test would exceed its budget */
  KG_EMU_TESTED = 'T',      /* the test's own outcome, which is pass, fail, crash or skipped; reason */
  KG_EMU_DEFINED = 'D',     /* the name of a kernel that the program has */
  KG_EMU_SOURCE = 'C',      /* the path of a source file whose kernels the program has */
  KG_EMU_TEST_FILE = 'P',   /* the path of a file of the tests, or of their helpers */
  KG_EMU_NOTICED = 'N'      /* the program was given the error of one refusal */
};

#endif
