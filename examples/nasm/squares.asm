%macro table 2
%1:
%assign n 0
%rep %2
    dw %eval(n * n)
%assign n n + 1
%endrep
%endmacro

table squares, 3
