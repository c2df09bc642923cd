;; overloading, and a macro that wraps the instruction of its name
%macro push 2
push %1
push %2
%endmacro
%imacro pop 1
before
pop %1
%endmacro
push ax, bx
POP cx
;= push ax
;= push bx
;= before
;= pop cx

;; defaults and counts
%macro m 1-3 second, {th,ird}
db %0: %1 | %2 | %3 | %4
%endmacro
m a
m a, b
m {a, b}, {}, c
;= db 3: a | second | th,ird |
;= db 3: a | b | th,ird |
;= db 3: a, b | | c |

;; a greedy last parameter
%macro m 1-2+ x, y
db %0: %1 | %2
%endmacro
m a
m a, b,  c
;= db 2: a | x, y
;= db 2: a | b, c

;; rotation and ranges
%macro m 1-*
%rotate -1
db %1, %{2:3} | %{-1:-2}
%rep %0
dw %1
%rotate 1
%endrep
%endmacro
m a, b, c
;= db c, a,b | b,a
;= dw c
;= dw a
;= dw b

;; local labels, also where they are pasted
%macro m 1
%%loop: jmp %%loop%1
%endmacro
m 1
m 2
;= ..@0.loop: jmp ..@0.loop1
;= ..@1.loop: jmp ..@1.loop2

;; parameters are pasted to names, and numbers to numbers
%macro m 2
%define reg%1 found
%assign n %1%1 + 0x%1
db reg%1, %2_%1, %{1}1, n
%endmacro
m 12, x
;= db found, x_12, 121, 1230

;; condition codes
%macro m 1
j%+1 a
j%-1 b
%endmacro
m NE
m pe
;= jne a
;= je b
;= jpe a
;= jpo b

;; a label before a call
%macro plain 0
nop
%endmacro
%macro named 0
db %00
%endmacro
one: plain
two plain
three: named
;= one:
;= nop
;= two :
;= nop
;= db three

;; a macro's own name
%imacro Name 0
db %?, %??
%endmacro
NAME
;= db NAME, Name

;; a macro that defines a macro
%macro maker 2
%macro %1 1-2 %2
db %1, %2
%endmacro
%endmacro
maker made, 7
made 1
;= db 1, 7

;; a directive from a parameter
%macro do 1+
%1
%endmacro
do %define x 3
db x
;= db 3

;; %exitmacro closes the conditionals that it is in
%macro m 1
%if %1
%if 1
%exitmacro
%endif
%endif
db %1
%endmacro
m 1
m 0
;= db 0

;; %unmacro needs the same signature
%macro m 0-1
db 1
%endmacro
%unmacro m 0
m
%unmacro m 0-1
m
;= db 1
;= m

;; %exitrep
%assign i 0
%rep 100
%if i == 2
%exitrep
%endif
db i
%assign i i+1
%endrep
%rep 0
never
%endrep
;= db 0
;= db 1

;; repeats inside one another
%assign i 0
%rep 2
%rep i+1
db i
%endrep
%assign i i+1
%endrep
;= db 0
;= db 1
;= db 1

;; an empty last argument is dropped
%macro m 1-3 two, three
db %0: %1 | %2 | %3
%endmacro
m a,
;= db 3: a | two | three
;? pp-macro-params-legacy

;; unless a pragma says otherwise, and then the defaults after it are empty
%pragma preproc sane_empty_expansion true
%macro m 1-3 two, three
db %0: %1 | %2 | %3
%endmacro
m a,
;= db 3: a | |

;; white space alone is an argument
%macro inner 1
db %0
%endmacro
%macro outer 0-1
inner %1
%endmacro
outer
;= db 0
;? pp-macro-params-legacy

;; a call that fits no definition is left alone
%macro m 2
%endmacro
m 1
;= m 1
;? pp-macro-params-multi

;; contexts
%push outer
%define %$name 1
%$label:
%push
db %$$name, %$name, %$$label
%repl inner
%ifctx other INNER
db 2
%endif
%pop inner
%assign field%$name 5
db field1
%pop
;= ..@0.label:
;= db 1, ..@1.name, ..@0.label
;= db 2
;= db 5

;; stack frames
%push
%stacksize flat64
%assign %$localsize 0
%arg first:byte, second:oword, third:dword
%local spare:dword, more:tword
db first, second, third, spare, more, %$localsize
%pop
;= db (rbp+16), (rbp+24), (rbp+40), (rbp-8), (rbp-24), 24
