; -fwin32
; A DLL with an exception handler, shared data and an inline function.
        extern  _MessageBoxA@16, __imp__ExitProcess@4, _unused, _their_handler
        common  _shared 12
        global  _greet@0, _table, LIMIT
        export  _greet@0
        export  _table
        export  _greet@0
        safeseh handler
        safeseh _their_handler
LIMIT   equ     -3

        section .text
_greet@0:
        push    dword handler
        push    dword [fs:0]
        mov     [fs:0], esp
.again: push    0
        push    title
        push    message + 2
        push    dword [_shared + 4]
        call    _MessageBoxA@16
        inc     dword [count]
        cmp     dword [count], 3
        jb      .again
        jz      in_another_section
        call    [__imp__ExitProcess@4]
        mov     eax, _their_handler
        align   32
handler:
        mov     eax, [_table + 4 * ecx]
        ret

        section .rdata
title:  db      "tenon", 0
message: dw     __?utf16?__("hello"), 0

        section .data align=2
_table: dd      handler, _MessageBoxA@16 + 8, handler - $, _shared - _table

        section .bss
        resb    100
count:  resd    1

        section .a_section_with_a_long_name
in_another_section:
        jmp     _greet@0.again
        section .tls$ data align=64
        dd      1
        section .scratch bss
        alignb  16
        resb    3
        section .note.GNU-stack noalloc noexec nowrite progbits

        section .xdata$x rdata comdat=5:_square
        dd      inner
        section .text$square code comdat=2:_square
inner:  imul    eax, eax
        ret
        section .text$square code comdat=1:_cube
        global  _cube
_cube:  call    inner
        section .bss$once bss comdat=2:_once
