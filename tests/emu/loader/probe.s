// A code object with what hand-written assembly may have: functions with no size, a kernel with no type, labels
// that are symbols, and metadata that names no target.
        .text
        .globl  first
        .p2align 8
        .type   first,@function
first:
        s_nop   0
inside_first:
        s_nop   0
        s_endpgm

        .globl  _ZN3ops6secondIfEEvPT_
        .p2align 8
_ZN3ops6secondIfEEvPT_:
        s_nop   0
        s_endpgm

        .type   helper,@function
helper:
        s_setpc_b64 s[30:31]

        .data
        .p2align 4
        .globl  counts
        .type   counts,@object
        .size   counts, 12
counts: .long   1, 2, 3
        .p2align 4
        .globl  pointers
        .type   pointers,@object
        .size   pointers, 16
pointers:
        .quad   counts + 4, .Lunnamed

        .rodata
        .globl  table
        .type   table,@object
        .size   table, 8
table:  .long   7, 8
.Lunnamed:
        .long   9

        .p2align 6
        .amdhsa_kernel first
          .amdhsa_user_sgpr_kernarg_segment_ptr 1
          .amdhsa_group_segment_fixed_size 1024
          .amdhsa_private_segment_fixed_size 16
          .amdhsa_uses_dynamic_stack 1
          .amdhsa_next_free_vgpr 4
          .amdhsa_next_free_sgpr 8
          .amdhsa_accum_offset 4
        .end_amdhsa_kernel
        .amdhsa_kernel _ZN3ops6secondIfEEvPT_
          .amdhsa_next_free_vgpr 4
          .amdhsa_next_free_sgpr 8
          .amdhsa_accum_offset 4
        .end_amdhsa_kernel

        .amdgpu_metadata
amdhsa.version: [1, 2]
# An author may add anything, even a map whose keys are numbers.
custom.config: {multiples: {3: 32}}
amdhsa.kernels:
  - .name: first
    .symbol: first.kd
    .args:
      - {.offset: 0, .size: 1, .value_kind: by_value}
      - {.offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 16, .size: 4, .value_kind: hidden_block_count_x}
    .kernarg_segment_size: 64
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 1024
    .private_segment_fixed_size: 16
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 4
  - .name: _ZN3ops6secondIfEEvPT_
    .symbol: _ZN3ops6secondIfEEvPT_.kd
    .reqd_workgroup_size: [8, 4, 2]
    .kernarg_segment_size: 0
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 64
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 4
        .end_amdgpu_metadata
