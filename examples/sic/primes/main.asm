. Prints the primes below 200, ten to a line, and then how many there are.
. This is the first of three modules, each assembled by itself and then linked.
MAIN    START   0
        EXTREF  SIFT,STRUCK         from sieve.asm
        EXTREF  PUTNUM,PUTSTR       from print.asm
LIMIT   EQU     200
ACROSS  EQU     10
NEWLN   EQU     10

FIRST   STL     RETURN
        LDT     #LIMIT
       +JSUB    SIFT
        LDX     #2
TRY     CLEAR   A
       +LDCH    STRUCK,X
        COMP    #0
        JGT     NEXT
        RMO     X,A                 X is prime
        LDS     #5
       +JSUB    PUTNUM
        LDA     COUNT
        ADD     #1
        STA     COUNT
        DIV     #ACROSS             end the line after every tenth
        MUL     #ACROSS
        COMP    COUNT
        JLT     NEXT
        LDA     #NEWLN
        WD      #1
NEXT    TIX     #LIMIT
        JLT     TRY

        LDA     #NEWLN
        WD      #1
        LDA     COUNT
        LDS     #0
       +JSUB    PUTNUM
        LDA     #PRIMES
       +JSUB    PUTSTR
        J       @RETURN

RETURN  RESW    1
COUNT   WORD    0
PRIMES  BYTE    C' primes',NEWLN,0
        END     FIRST
