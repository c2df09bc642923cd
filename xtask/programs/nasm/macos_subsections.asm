; -fmacho64
; The linker may move or drop the code between any two global symbols.
        global  _first, _second, _table
        static  _third
early:  jmp     .over
.over:  subsections_via_symbols
_first: dec     edi
        jnz     _first
        jz      _second
        call    .inner
        lea     rax, [rel _second.inner]
.inner: jmp     short .on
.on:    align   16
_second:
        call    early
.inner: jmp     _first.inner
        section .data
_table: dd      _third - $, _second - _table, _first.inner - _first
        section .text
        jmp     _second.inner
_third: jmp     _second
        dd      _first - $, $ - _third
%use smartalign
        align   16
        ret
