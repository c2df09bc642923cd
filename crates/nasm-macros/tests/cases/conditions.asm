;; the first true branch is taken, and others are not looked at
%if 0
%if 1/0
%error never
%else
no
%endif
%elif 1
yes
%elif 1/0
no
%else
no
%endif
;= yes

;; kinds of token
%macro kind 1
%ifnum %1
number
%elifstr %1
string
%elifid %1
name
%elifempty %1
nothing
%else
other
%endif
%ifntoken %1
many
%endif
%endmacro
kind -1
kind 1.5
kind "s"
kind $a+1
kind {}
;= number
;= many
;= other
;= string
;= name
;= many
;= nothing
;= many

;; identity
%macro same 2
%ifidn %1, %2
same
%elifidni %1, %2
alike
%else
different
%endif
%endmacro
same a+b, a + b
same 'a', "a"
same Ax, aX
same 1, 01
same a, a b
;= same
;= same
;= alike
;= different
;= different

;; white space after either side makes %ifidn false
%define nothing
%ifidn a , a
one
%elifidn a, a nothing
two
%else
neither
%endif
;= neither

;; what is defined
%define a(x) x
%defalias b missing
%macro m 1-2
%endmacro
db %isdef(a), %isdef(b), %isdefalias(b), %isdef(z a)
db %ismacro(m), %ismacro(m 2-5), %ismacro(m 3), %ismacro(m 0+), %ismacro(M)
;= db 1, 0, 1, 1
;= db 1, 1, 0, 1, 0

;; packages
db %isusable(fp), %isusable(other), %isusing(fp)
%use fp
db %isusing(fp)
;= db 1, 0, 0
;= db 1

;; a conditional may start in one macro and end in another
%macro unless 1
%if !(%1)
%endmacro
unless 1
no
%else
yes
%endif
;= yes

;; a value is worked out anew when a macro that it used changes
%define has(x) ((flags & flag_ %+ x) != 0)
%assign flag_a 1
%macro try 0
%if has(a)
with
%else
without
%endif
%endmacro
%assign flags 1
try
%assign flags 2
try
%assign flag_a 2
try
%define a b
%assign flag_b 4
try
%define has(x) (1)
try
;= with
;= without
;= with
;= without
;= with

;; a call that is not in parentheses is no value of its own
%define next(x) x+1
%assign n next(2)*2
db n
;= db 4

;; an operand of several tokens
%macro m 1
%assign n 2*%1
%xdefine copy %1
db n, copy
%endmacro
%define sum 1+2
m 3
m -3
m sum
;= db 6, 3
;= db -6, -3
;= db 4, 1+2

;; a branch after %else is never taken
%if 0
%else
yes
%else
no
%endif
;= yes
;? pp-else-else
