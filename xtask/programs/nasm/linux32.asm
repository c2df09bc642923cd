; -felf32 32-bit Linux: int 0x80, the C calling convention and position-independent code.
SECTION .data
prompt  DB 'Enter a number: ', 0h
.length EQU $ - prompt
digits  TIMES 10 DB '0'
table:  DD twice, _start

SEGMENT .bss
input:  RESB 255
total   RESD 1

SECTION .text
GLOBAL _start, twice:function, total:data 4
EXTERN puts, _GLOBAL_OFFSET_TABLE_, errno

_start:
    MOV EAX, 4
    MOV EBX, 1
    MOV ECX, prompt
    MOV EDX, prompt.length
    INT 80h
    mov esi, input
atoi:
    xor ebx, ebx
    mov bl, [esi+ecx]
    cmp bl, 48
    jl .finished
    sub bl, '0'
    lea eax, [eax*5]
    lea eax, [ebx+eax*2]
    inc ecx
    jmp near atoi
.finished:
    mov [total], eax
    mov al, [digits+edx]
    xchg eax, ebx
    cdq
    idiv dword [total]
    aaa
    push dword [total]
    push word 5
    push prompt
    call [table]
    add esp, byte 10
    mov eax, 1
    int 0x80

twice:
    enter 4, 0
    call .here
.here:
    pop ebx
    add ebx, _GLOBAL_OFFSET_TABLE_ + $$ - .here wrt ..gotpc
    lea eax, [ebx + prompt wrt ..gotoff]
    mov ecx, [ebx + total wrt ..got]
    mov edx, [ebx + errno wrt ..got]
    push eax
    call puts wrt ..plt
    shl dword [ebp+8], 1
    leave
    ret 4
