; A function for C on Linux, Windows or macOS: int answer(void).
        default rel
        global  answer

        section .text
answer: mov     eax, [half]
        add     eax, eax
        ret

        section .data
half:   dd      21
