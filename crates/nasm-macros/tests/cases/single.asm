;; a definition is expanded when it is used, and %xdefine's when it is made
%define base 1
%define late base+1
%xdefine early base+1
%define base 2
db late, early
;= db 2+1, 1+1

;; parameters, and overloading by their count
%define area(side) (side*side)
%define area(w,h) (w*h)
db area(2), area (3, 4), area
;= db (2*2), (3*4), area

;; arguments keep their parentheses, and lose their braces
%define first(a,b) <a>
db first((1,2),3), first({4,5},6), first( 7 , 8 ), first(,)
;= db <(1,2)>, <4,5>, <7>, <>

;; a macro does not expand inside itself
%define a 1+a
%define b c
%define c b
db a, b, c
;= db 1+a, b, c

;; case
%idefine Limit 10
%define exact 1
db LIMIT, limit, exact, EXACT
;= db 10, 10, 1, EXACT

;; an exact name hides one in any case until it is undefined
%idefine n 1
%define N 2
db n, N
%undefalias N
db n, N
;= db 1, 2
;= db n, N
;? pp-macro-def-case-single

;; %assign stores a number in decimal
%assign i 0x10
%assign i i*2+1
%assign below 3-10
%assign huge 1<<63
%iassign Wide 0xfedcba9876543210 >> 4
db i, below, huge, WIDE
;= db 33, -7, -9223372036854775808, 1147797409030816545

;; evaluated, quoted, verbatim and greedy parameters
%define value(=x) x
%define text(&x) x
%define once(&&x) x
%define raw(!x) [x]
%define rest(a,b+) a:b
db value(2*3+1), text(a b), text('s'), once('s'), raw( {y} ), rest(1,2,3), rest(1)
;= db 7, 'a b', "'s'", 's', [ {y} ], 1:2,3, 1:

;; a comma that needs something after it
%define call(f,args+) f(0 %, args)
call(g)
call(g,1,2)
;= g(0 )
;= g(0 , 1,2)

;; a macro's own name
%idefine Self %?,%??
%idefine Star %*?,%*??
db SELF, STAR
;= db SELF,Self, STAR,Star

;; a macro at the end of a body takes its arguments from the line
%define twice(x) x,x
%define other twice
db other(1)
;= db 1,1

;; %xdefine leaves its parameters alone
%define x 5
%define y 6
%xdefine sum(x) x+y
%undef y
db sum(1)
;= db 1+6

;; aliases
%defalias old new
%define old 1
db old, new
%undef old
db old
%undefalias old
db old
%defalias old new
%aliases off
db old
;= db 1, 1
;= db new
;= db old
;= db old

;; pasting
%define reg(n) xmm %+ n
%define xmm3 third
%define nothing
%assign i 2
db reg(1), reg(3), a %+ i %+ b, c %+ nothing, nothing %+ d
;= db xmm1, third, a2b, c,d

;; indirection
%define bits 32
%define size32 4
%define name%[bits] defined
%assign i 2
db size%[bits], name32, size%[3%[i]]
;= db 4, defined, 4

;; what expands to nothing leaves a space
%define nothing
db a%[nothing]b
;= db a b

;; a name with a dollar is a name of its own
%define $eax 1
db $eax, eax
;= db 1, eax

;; strings
%define word 'abc'
%strlen length word
%strcat joined word, "it's" `\n`
%substr one word 2
%substr some 'abcdef' 2,3
%substr tail 'abcdef' 2,-2
%substr none 'abc' 9
%defstr text word + 1
%deftok tokens 'mov ax, word'
db length, joined, one, some, tail, none, text
tokens
;= db 3, `abcit's\n`, 'b', 'bcd', 'bcde', '', "'abc' + 1"
;= mov ax, 'abc'

;; functions
%assign n -5
db %abs(n), %eval(1+1,n*2), %count(a,b,{c,d}), %cond(n,yes,no), %cond(0,yes), %sel(2,1+1,2+3)*2
db %str(n  m), %strcat('a',b,"c"), %strlen('four'), %substr('abcdef',3), %tok('1+1')
db %num(255), %num(255,4,16), %num(5,-8,2), %num(255,1)
db %isdef(n), %isndef(n), %isnum(n), %isidn(a,a), %is(n>0), %isstr('')
;= db 5, 2,-10, 3, yes, , 5*2
;= db '-5 m', 'abc', 4, 'cdef', 1+1
;= db '255', '00ff', '00000101', '5'
;= db 1, 0, 1, 1, 0, 1

;; %clear
%define a 1
%macro m 0
nop
%endmacro
%clear
db a
m
;= db a
;= m

;; operators
%assign a 1<<2+1
%assign b -7/2 >> 60
%assign c -7//2 + -7 %% 2 + 7 % 4
%assign d (1 < 2) + (2 <= 2) + (3 <> 3) + (1 ^^ 1) + (2 && 3) + !0 + (2 <=> 1)
%assign e -16 >>> 2 | 1 ^ 3 & 2
%assign f 0 ? 1 : 2 ? 3 : 4
%assign g 'ab' + 010 + 10q + 11b + $0f + 0fh + 0y11 + 1_000 + 0d10
db a, b, c, d, e, f, g
;= db 8, 7, -1, 5, -1, 3, 26249
