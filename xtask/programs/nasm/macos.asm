; -fmacho64
; Every kind of relocation, and labels that share their places.
        default rel
        extern  _puts, _errno, _unused, _counter
        common  _shared 24
        global  _main, _zebra, _apple:private_extern, LIMIT
        no_dead_strip _zebra
LIMIT   equ     0x100

        section .data
_zebra:
first:  db      1, 2, 3
_apple:
second:
third:  dq      _main + 1, _puts + 8, message, buffer + 5
        dd      _main - $, _puts - first

        section .text
_main:  push    rbx
        lea     rdi, [message]
        lea     rsi, [first - 8]
        cmp     byte [third + 1], 7
        mov     dword [second], 1000
        call    _puts
        jz      _puts
        jmp     cold
        call    LIMIT + 4
        mov     rax, [_errno wrt ..gotpcrel]
        mov     r9, [_zebra wrt ..gotpcrel]
        push    qword [_shared wrt ..gotpcrel]
        mov     rdi, [_counter wrt ..tlvp]
        mov     rax, first
.done:  pop     rbx
        ret

        section .rodata align=32
message: db     "hello", 0
        section .bss
buffer: resb    13
        section __TEXT,__cold code align=4 live_support
cold:   jmp     _main.done
        section __DATA,__odd
        align   8
        db      0xE8
        dd      cold - $
        section __DATA,__more zerofill
        resb    5
