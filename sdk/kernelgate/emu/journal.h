/* How the emulator, inside a user's program, tells `kernelgate exec` what happened. Both sides come from one
 * release, so this is no stable interface.
 *
 * Each process appends lines to one file, a whole line in each write, so that a crash or a kill loses
 * nothing. A line is a record's letter, the id of a kernel and then the record's fields, with a tab between
 * each two. The id is the same in every process, and is empty for what happens in host code. */
#ifndef KERNELGATE_EMU_JOURNAL_H
#define KERNELGATE_EMU_JOURNAL_H

/* The variables of the environment that hold the device's name and the journal's path. */
#define KG_EMU_DEVICE_VARIABLE "KERNELGATE_EMU_DEVICE"
#define KG_EMU_JOURNAL_VARIABLE "KERNELGATE_EMU_JOURNAL"

enum kg_emu_record {
  KG_EMU_NAME = 'K',        /* name; comes before a process's other records of the kernel */
  KG_EMU_STARTED = 'S',     /* a launch began */
  KG_EMU_ENDED = 'E',       /* a launch ended, with or without a finding */
  KG_EMU_FINDING = 'F',     /* kind, title, place, detail */
  KG_EMU_UNSUPPORTED = 'U', /* place, reason; the emulator could not run something */
  KG_EMU_REFUSED = 'R',     /* place, reason; the runtime refused a launch or a module, as a GPU's would */
  KG_EMU_NOTICED = 'N'      /* the program was given the error of one refusal */
};

#endif
