.- fields out of their columns
LDA     ADD                     .= 032006
    LOOP    J   LOOP+3          .= 3F2000
NEXT:   JSUB    ADD             .= 4B2000
ADD     ADD     SUB             .= 1B2006
RSUB                            .= 4F0000
**      J       END             .= 3F2003
    SUB RESW    1
END     RSUB                    .= 4F0000
        + LDA   # 1             .= 01100001

.- lower-case mnemonics and registers, but not labels
x       lda     X , x           .= 03A002
        rmo     a,s             .= AC04
X       byte    x'ff'           .= FF

.- labels alone, which may spell mnemonics
        J       end             .= 3F2003
sub

. a comment between
also    J       sub             .= 3F2FFD
end
        J       also            .= 3F2FFA
size
        EQU     3
        LDA     #size           .= 010003

.- line numbers
5       NUM     START   10
10      FIRST   LDA     FIRST   032FFD  .= 032FFD
15      . a comment
20              RSUB            .= 4F0000
25.             END     FIRST
.> HNUM   000010000006
.> T00001006032FFD4F0000
.> E000010

.- comments of every kind
; a comment
// another
* and another
        - and one more
ONE     LDA     ONE;glued       .= 032FFD
        LDA     ONE.glued       .= 032FFA
        LDA     ONE - load it again     .= 032FF7
        LDA     ONE       + 3 more to go  .= 032FF4
        LDA     ONE // slashes  .= 032FF1
        LDA     ONE,X + indexed .= 03AFEE
        FIX     ünï, 言葉       .= C4

.- blanks inside an operand
ONE     WORD    TWO - ONE       .= 000009
        WORD    2 * 3 + 1       . the sum  .= 000007
        LDA     ONE + 3         .= 032FFA
TWO     EQU     *
        WORD    4 * -1          .= FFFFFC

.- blanks inside an operand, and a comment with no dot
ONE     LDA     ONE + 3 MORE    .! part of the operand or of a comment
        LDA     ONE - TWO AT LAST       .! part of the operand or of a comment
TWO     FIX

.- what word processors do
ŠTEV    BYTE    X’4C’           .= 4C
        BYTE    C‘a’            .= 61
        BYTE    C'it’s'         .= 6974E2809973
        LDA     ŠTEV            .= 032FF5

.- notes after END
        FIX
        END
That is all, folks              .? follows END

.- a note after END defines no macro
        RSUB
        END
This macro is a note                .? follows END

.- an index with no comma is a comment
T       LDA     T X             .? read as a comment
        LDA     T X IS KEPT     .= 032FFA
