. The sieve of Eratosthenes.
SIEVE   START   0
        EXTDEF  SIFT,STRUCK

. Sets the byte of STRUCK for each composite number below T, which is at most 1,000.
. Changes A, S and X.
SIFT    LDS     #2
FACTOR  RMO     S,X
        MULR    S,X                 smaller multiples are struck already
        COMPR   X,T
        JLT     STRIKE
        RSUB
STRIKE  LDA     #1
        STCH    STRUCK,X
        ADDR    S,X
        COMPR   X,T
        JLT     STRIKE
        ADDR    A,S
        J       FACTOR

STRUCK  RESB    1000
        END
