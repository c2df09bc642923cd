;; the user's own
%define n 3
%error too many: n
%warning "careful"
%fatal 'stop'
never
;! too many: 3
;! stop
;? user

;; a conditional without its end
%if 1
;! this %if has no %endif

;; ends without their starts
%endif
%elif 1
%endrep
%endmacro
%exitrep
%exitmacro
%rotate 1
%pop
;! %endif has no %if before it
;! %elif has no %if before it
;! %endrep has no %rep before it
;! %endmacro has no %macro before it
;! %exitrep is not inside a %rep
;! %exitmacro is not inside a macro
;! %rotate is not inside a macro
;! there is no context: %push makes one

;; a macro without its end
%macro m 0
;! this %macro has no %endmacro

;; a macro without a count, whose body is passed over
%macro m
never
%endmacro
;! the macro's name must be followed by a count of parameters

;; after a fault in a test no branch is taken
%if 1 +
one
%else
two
%endif
%ifidn a
%endif
%ifdfe a
%endif
;! expected a value at the end of the expression
;! expected two things to compare, with a comma between
;! unknown directive %ifdfe

;; expressions
%assign a 1/0
%assign a (1
%assign a 1.5
%assign a 09q
%assign a __ilog2e__(3)
%assign a 1 2
%assign a 0x10000000000000000
;! division by zero
;! expected ) at the end of the expression
;! expected a value, found 1.5
;! 09q is not a number
;! 3 is not a power of two
;? pp-trailing
;? number-overflow

;; definitions
%define 1 2
%define f(a b) 1
%define f(a+,b) 1
%strlen n 5
%defalias a b
%defalias b a
%define a 1
;! expected the name of a macro, found 1
;! expected a parameter's name, a comma or ), found b
;! only the last parameter can be greedy
;! expected a string, found 5
;! these aliases lead to one another in a circle

;; calls
%define f(a) a
%macro m 1
db %{1:2}
j%-1
%endmacro
db f(1
m {1
m {1}2
m rcxz
db %1
db f(1,2)
;= db f(1,2)
;! the call of f lacks its )
;! an argument lacks its closing }
;! an argument that starts with { must end with }
;! %{1:2} is outside the 1 parameters
;! rcxz has no opposite
;! %1 is not inside a macro
;? pp-macro-params-single

;; contexts
%push a
db %$$x
%pop b
;! %$$x needs 2 contexts, and the stack holds 1
;! the context is a, not b

;; a missing file ends the run
%include "missing.inc"
never
;! cannot find missing.inc to include

;; a file that includes itself
%include "self.inc"
;! files are included more than 200 deep

;; a macro that calls itself for ever
%rmacro m 0
m
%endmacro
m
;! macros and repeats are nested more than 10,000 deep

;; repeats that would never end
%rep 1000000
%rep 1000000
%endrep
%rep 1000
%null
%endrep
%endrep
;! one line of the source expands to more than 500,000,000 tokens

;; a definition that doubles
%define a 1
%rep 64
%xdefine a a a
%endrep
;! the macros in this line expand to more than 8,388,608 tokens

;; an argument that doubles
%rmacro m 1
m %1 %1
%endmacro
m 1
;! a line grows to more than 4,194,304 tokens

;; a string that doubles
%define s 'x'
%rep 64
%strcat s s, s
%endrep
;! a macro makes a token of over 4 MiB

;; a chain of definitions that is too long
%assign i 0
%rep 2000
%assign j i+1
%define link%[i] link%[j]+1
%assign i j
%endrep
db link0
;! single-line macros are nested more than 1000 deep
