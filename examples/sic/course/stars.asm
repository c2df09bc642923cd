. Draws a bar of marks for each number of a list.
STARS   START   0
BAR     MACRO   &WIDTH,&MARK=*
        CLEAR   X
        LDCH    =C'&MARK'
$NEXT   WD      #1
        TIX     #&WIDTH
        JLT     $NEXT
        LDA     #10
        WD      #1
        MEND
CHART   MACRO   &WIDTHS
        WHILE   (&I LT %NITEMS(&WIDTHS))
&I      SET     &I+1
        BAR     &WIDTHS[&I]
        ENDW
        MEND
FIRST   BAR     6,MARK=-
        CHART   (2,5,3)
        RSUB
        END     FIRST
