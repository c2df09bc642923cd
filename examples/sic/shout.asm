. Copies device F1 to standard output in capitals, and counts the letters that it changes.
SHOUT   START   0
NEXT    RD      #241
        COMP    #0
        JEQ     DONE
        COMP    #C'a'
        JLT     PUT
        COMP    #C'z'
        JGT     PUT
        SUB     #32
        TIX     #0
PUT     WD      #1
        J       NEXT
DONE    STX     RAISED
        RSUB
RAISED  RESW    1
        END     NEXT
