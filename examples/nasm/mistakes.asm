; Each statement here has a classic mistake.

        section .text
        mov     [rdi], 1
        mov     [rdi], [rsi]
        mvo     eax, 1
        rett
