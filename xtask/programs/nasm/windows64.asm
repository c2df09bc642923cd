; -fwin64
; A function with tables for unwinding, and a switch by offsets into the image.
        default rel
        extern  printf, __ImageBase, __imp_Sleep
        global  main
        static  helper
        export  main

        section .text
main:   sub     rsp, 40
.body:  lea     rcx, [format]
        mov     rdx, counter
        cmp     dword [counter], 1000
        mov     byte [counter + 1], 7
        call    printf
        call    [__imp_Sleep]
        lea     rbx, [__ImageBase]
        mov     eax, [rbx + 4 * rax + cases wrt ..imagebase]
        mov     eax, [abs counter]
        call    0x1000
        jnz     helper
.done:  add     rsp, 40
        ret
.end:

        section .text$cold
helper: jmp     main.done

        section .drectve info
        db      "/defaultlib:msvcrt "
        section .rdata rdata align=16
format: db      "%d", 10, 0
cases:  dd      main.body wrt ..imagebase, printf + 4 wrt ..imagebase, 5 wrt ..imagebase
        dq      main.done, printf
        dd      main - cases, printf - $
        section .bss
counter: resq   1
        section .pdata
        dd      main, main.end, unwind
        section .xdata
unwind: db      1, main.body - main, 1, 0, main.body - main, 0x42, 0, 0
