/* Read-only data, so its pages take memory only once they are read. */
  .section .rodata.levity_hl7_definitions, "a"
  .globl levity_hl7_definitions, levity_hl7_definitions_size
  .hidden levity_hl7_definitions, levity_hl7_definitions_size
levity_hl7_definitions:
  .incbin "definitions.txt"
.Lend:
  .balign 4
levity_hl7_definitions_size:
  .long .Lend - levity_hl7_definitions

  .section .note.GNU-stack, "", %progbits
