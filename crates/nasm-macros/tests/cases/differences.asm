;; a call that takes arguments from the line does not stop the expansion of the rest
%define twice(x) x,x
%define other twice
%define five 5
db other(1), five
;= db 1,1, 5

;; %sel passes on what has no value
db %sel(2, eax, ebx)
;= db ebx

;; <=> can be negative
%assign n 1 <=> 2
db n
;= db -1

;; %rmacro recurses
%rmacro down 1
%if %1
down %eval(%1-1)
db %1
%endif
%endmacro
down 2
;= db 1
;= db 2

;; %exitmacro inside %rep
%macro m 0
%rep 3
db 1
%exitmacro
%endrep
%endmacro
m
;= db 1

;; a fault in %elif is a warning, and no branch is taken
%if 0
%elif 1/0
one
%else
two
%endif
;? other

;; %require includes a file once
%require "one.inc"
%require "./one.inc"
;= one

;; the date and the time, from a clock that is an hour ahead
db __DATE__, __TIME__, __DATE_NUM__, __UTC_DATE__, __UTC_TIME_NUM__, __POSIX_TIME__
;= db "2024-03-01", "00:30:05", 20240301, "2024-02-29", 233005, 1709249405
