. Fibonacci's numbers by plain recursion, for ever: calls, and a stack by indirection.
fibo    START   0
again   LDA     #stack
        STA     top
        LDA     #22
        JSUB    fib
        STA     result
        J       again
fib     COMP    #2
        JLT     done
        STL     @top
        JSUB    push
        STA     @top
        JSUB    push
        SUB     #1
        JSUB    fib
        JSUB    pop
        LDS     @top
        STA     @top
        JSUB    push
        RMO     S,A
        SUB     #2
        JSUB    fib
        JSUB    pop
        ADD     @top
        JSUB    pop
        LDL     @top
done    RSUB
push    LDT     #3
        LDX     top
        ADDR    T,X
        STX     top
        RSUB
pop     LDT     #3
        LDX     top
        SUBR    T,X
        STX     top
        RSUB
top     RESW    1
result  RESW    1
stack   RESW    200
        END     again
