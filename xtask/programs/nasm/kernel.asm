; -felf32 -felf64 The start of a Multiboot kernel, with its interrupt stubs and long mode.
MBALIGN  equ 1 << 0
MEMINFO  equ 1 << 1
MAGIC    equ 0x1BADB002
CHECKSUM equ -(MAGIC + (MBALIGN | MEMINFO))
HIGH     equ 0xC0000000

struc frame
    .edi:    resd 1
    .esi:    resd 1
    .others: resd 6
    .number: resd 1
    .error:  resd 1
endstruc

section .multiboot
align 4
header: dd MAGIC, MBALIGN | MEMINFO, CHECKSUM
    dd header_end - header
    dd 0x100000000 - (0xe85250d6 + (header_end - header))
header_end:

section .bss
alignb 4096
tables: resb 4096 * 3
stack_bottom:
    resb 16384
stack_top:

section .text
bits 32
global _start:function (_start.end - _start)
global load_gdt, stubs
extern kernel_main, handle, unused
_start:
    mov esp, stack_top - HIGH
    pushfd
    pop eax
    xor eax, 1 << 21
    push eax
    popfd
    mov eax, 0x80000001
    cpuid
    test edx, 1 << 29
    jz .hang
    xor ecx, ecx
.map:
    mov eax, 0x200000
    mul ecx
    or eax, 0b10000011
    mov [tables + 8192 + ecx * 8], eax
    inc ecx
    cmp ecx, 512
    jne .map
    mov ecx, 0xC0000080
    rdmsr
    bts eax, 8
    wrmsr
    invlpg [0]
    push ebx
    call kernel_main
    lgdt [gdt64.pointer]
    jmp gdt64.code:long_mode
.hang:  cli
    hlt
    jmp .hang
.end:

load_gdt:
    mov eax, [esp+4]
    lidt [eax]
    mov ax, 0x2B
    ltr ax
    mov fs, ax
    ret

%macro stub 1
stub_%1:
  %if %1 != 8 && (%1 < 10 || %1 > 14)
    push byte 0
  %endif
    push dword %1
    jmp common_stub
%endmacro
%assign i 0
%rep 48
    stub i
  %assign i i+1
%endrep

common_stub:
    pushad
    push ds
    mov eax, [esp + 4 + frame.number]
    cld
    call handle
    pop ds
    popad
    add esp, frame_size - frame.number
    iret

bits 64
long_mode:
    mov rax, 0x2f592f412f4b2f4f
    mov qword [0xb8000], rax
    mov cr3, rax
    push 8
    retfq
    swapgs
    o64 sysret
    iretq

section .rodata
stubs:
%assign i 0
%rep 48
    dd stub_%+i
  %assign i i+1
%endrep
gdt64: dq 0
.code: equ $ - gdt64
    dq (1<<43) | (1<<44) | (1<<47) | (1<<53)
.pointer:
    dw $ - gdt64 - 1
    dd gdt64
